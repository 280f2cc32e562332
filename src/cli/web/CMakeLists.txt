levada_module(web levada_engine prometheus-cpp-core OpenSSL::Crypto)
target_compile_definitions(levada_web PRIVATE LEVADA_VERSION="${PROJECT_VERSION}")
set_source_files_properties(http_server.cc PROPERTIES COMPILE_OPTIONS -O1)  # cpp-httplib is slow to optimise.
