levada_module(formats levada_model levada_config simdutf::simdutf)
