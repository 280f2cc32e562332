# Each folder may use only those above it.
add_subdirectory(binlog)
add_subdirectory(copy)
add_subdirectory(capture)

levada_module(mysql levada_formats levada_mysql_capture levada_sql)
