levada_module(mysql_capture levada_engine levada_mysql_copy re2::re2)
