levada_module(config levada_base simdutf::simdutf yaml-cpp::yaml-cpp)
