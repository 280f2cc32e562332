levada_module(transforms levada_decode levada_engine levada_formats OpenSSL::Crypto pcre2-8 re2::re2
  simdutf::simdutf utf8proc xxhash ZLIB::ZLIB ${CMAKE_DL_LIBS})
