levada_module(formats levada_model levada_config simdjson::simdjson simdutf::simdutf)
