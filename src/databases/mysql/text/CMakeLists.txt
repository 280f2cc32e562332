levada_module(mysql_text levada_base simdutf::simdutf zstd::libzstd_shared)
