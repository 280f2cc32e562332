# Each folder may use only those above it.
add_subdirectory(mysql/client)
add_subdirectory(mysql/text)
add_subdirectory(mysql/schema)
add_subdirectory(mysql/rows)

levada_module(databases levada_config levada_mysql_rows OpenSSL::SSL pq simdutf::simdutf SQLite3::SQLite3)
