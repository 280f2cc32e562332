levada_module(transforms levada_engine levada_formats OpenSSL::Crypto ${CMAKE_DL_LIBS})
