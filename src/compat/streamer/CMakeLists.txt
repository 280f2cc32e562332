levada_module(compat_streamer levada_compat levada_engine levada_hudi levada_storage pugixml::pugixml)
target_compile_options(levada_compat_streamer PRIVATE -O0)  # It runs once, for less time than optimising takes.
