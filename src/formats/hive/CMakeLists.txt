levada_module(hive levada_avro levada_config nlohmann_json::nlohmann_json thrift)
