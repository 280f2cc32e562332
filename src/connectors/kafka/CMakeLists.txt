levada_module(kafka levada_engine levada_formats rdkafka nlohmann_json::nlohmann_json simdutf::simdutf)
