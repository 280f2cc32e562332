levada_module(mysql_client levada_base mariadb OpenSSL::SSL)
