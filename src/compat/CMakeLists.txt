levada_module(compat levada_config re2::re2 yaml-cpp::yaml-cpp)
add_subdirectory(flink_cdc)
