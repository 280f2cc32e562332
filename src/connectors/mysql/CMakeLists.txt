# Each folder may use only those above it.
add_subdirectory(client)
add_subdirectory(text)
add_subdirectory(schema)
add_subdirectory(rows)
add_subdirectory(binlog)
add_subdirectory(copy)

levada_module(mysql levada_engine levada_mysql_copy)
