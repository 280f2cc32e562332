levada_module(mysql_rows levada_mysql_schema libdeflate::libdeflate_shared simdutf::simdutf)
