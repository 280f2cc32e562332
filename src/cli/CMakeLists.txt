add_subdirectory(web)
levada_module(cli levada_transforms levada_stdio levada_streams levada_tail levada_files levada_folders levada_kafka levada_canal levada_hudi
  levada_sql levada_mysql levada_compat_canal levada_flink_cdc levada_compat_flume levada_compat_kettle levada_compat_streamer
  levada_web CLI11::CLI11)
set_source_files_properties(arguments.cc PROPERTIES COMPILE_DEFINITIONS LEVADA_VERSION="${PROJECT_VERSION}")

levada_import(sasl2 sasl/sasl.h)
target_link_libraries(levada_cli PRIVATE $<LINK_ONLY:sasl2>)

add_executable(levada main.cc)
# The C library's malloc is slow where one thread takes what another frees, as with each message from Kafka.
# A sanitizer brings its own.
if(NOT LEVADA_SANITIZER)
  levada_import(jemalloc jemalloc/jemalloc.h)
  target_link_libraries(levada PRIVATE jemalloc)
endif()
target_link_libraries(levada PRIVATE levada_cli)
set_target_properties(levada PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
