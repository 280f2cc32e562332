# With LEVADA_FUZZ, which the preset `fuzz` sets, all code is built for libFuzzer under the address and
# undefined-behaviour sanitizers, and with the standard library's own bounds checks.
option(LEVADA_FUZZ "Build the fuzzers; needs Clang" OFF)
if(LEVADA_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(-Wno-error)  # Compiler warnings are GCC's to judge.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  add_custom_target(fuzz_programs)
endif()

# levada_fuzzers(LIBRARY) makes the program fuzzers/NAME_fuzz from each NAME_fuzz.cc in the current folder.
# Other builds only list them in compile_commands.json, for clang-tidy and editors.
function(levada_fuzzers library)
  file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cc)
  foreach(source ${sources})
    cmake_path(GET source STEM fuzzer)
    if(LEVADA_FUZZ)
      add_executable(${fuzzer} ${source})
      set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
      target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
      add_dependencies(fuzz_programs ${fuzzer})
    else()
      add_library(${fuzzer} OBJECT EXCLUDE_FROM_ALL ${source})
    endif()
    target_link_libraries(${fuzzer} PRIVATE ${library})
  endforeach()
endfunction()
