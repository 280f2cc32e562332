levada_module(transforms levada_engine levada_formats OpenSSL::Crypto re2::re2 ${CMAKE_DL_LIBS})
