levada_module(decode levada_avro levada_databases levada_engine levada_config levada_hive levada_storage re2::re2)
