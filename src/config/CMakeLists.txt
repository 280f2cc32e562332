levada_module(config levada_base yaml-cpp::yaml-cpp)
