levada_module(engine levada_model levada_config nlohmann_json::nlohmann_json simdutf::simdutf
  zstd::libzstd_shared)
