# The presets `address` and `thread` set LEVADA_SANITIZER, and scripts/sanitize.py runs the tests on what they build.
set(LEVADA_SANITIZER "" CACHE STRING "address (with undefined behaviour), thread, or empty for none; needs GCC")

# The runtimes are linked statically. As a shared library, the one for undefined behaviour would ignore log_path,
# and the one for addresses would refuse to follow a library that a test preloads.
if(LEVADA_SANITIZER STREQUAL address)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined -static-libasan -static-libubsan)
elseif(LEVADA_SANITIZER STREQUAL thread)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread -static-libtsan)
endif()

if(LEVADA_SANITIZER)
  add_compile_options(-w)  # Instrumented code draws false warnings. The release build judges them.
endif()

# These builds have no compiler cache, so they parse the headers that nearly every source includes only once.
function(levada_precompile_if_sanitized library)
  if(NOT LEVADA_SANITIZER)
    return()
  elseif(library STREQUAL levada_base)
    target_precompile_headers(${library} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common.h)
  else()
    target_precompile_headers(${library} REUSE_FROM levada_base)
  endif()
endfunction()
