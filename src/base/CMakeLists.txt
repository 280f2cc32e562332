levada_module(base fmt::fmt spdlog::spdlog)
target_link_libraries(levada_base PRIVATE nlohmann_json::nlohmann_json utf8proc)
