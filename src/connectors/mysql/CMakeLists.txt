# Each folder may use only those above it.
add_subdirectory(binlog)
add_subdirectory(copy)
add_subdirectory(capture)

levada_module(mysql levada_formats levada_mysql_capture levada_sql)
# GCC sees uninitialised members in the unwinding of nested aggregates, where there are none.
target_compile_options(levada_mysql PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
