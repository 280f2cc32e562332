levada_module(mysql_client levada_base mariadb OpenSSL::SSL)
target_include_directories(levada_mysql_client SYSTEM PRIVATE missing)
