levada_module(avro levada_model levada_config curl simdutf::simdutf ZLIB::ZLIB)
