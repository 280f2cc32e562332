levada_module(sql levada_engine levada_databases levada_formats nlohmann_json::nlohmann_json re2::re2 xxhash)
