levada_module(transforms levada_decode levada_engine levada_formats OpenSSL::Crypto pcre2-8 re2::re2
  simdutf::simdutf utf8proc xxhash ZLIB::ZLIB ${CMAKE_DL_LIBS})

# Spark SQL is translated once for each table, which takes far less time than optimising the translator would.
file(GLOB translator spark/*.cc)
list(FILTER translator EXCLUDE REGEX "/(native[a-z_]*|time_pattern)\\.cc$")
set_source_files_properties(${translator} PROPERTIES COMPILE_OPTIONS -O0)
