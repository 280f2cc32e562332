levada_module(hudi levada_engine levada_storage levada_formats levada_avro levada_hive Parquet::parquet_shared ZLIB::ZLIB
  nlohmann_json::nlohmann_json simdutf::simdutf thrift utf8proc)
