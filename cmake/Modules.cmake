include(${CMAKE_CURRENT_LIST_DIR}/Fuzz.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Sanitize.cmake)

# Sources are compiled ten at a time, which halves a cold build: most of the cost is templates that they share.
# So a name in an unnamed namespace must be unique in its module. The preset `lint` lists each source alone.
option(CMAKE_UNITY_BUILD "Compile several sources at a time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)  # So that clones share the compiler cache.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-subobject-linkage)  # It takes an included source for a header.
  # What it finds depends on which sources share a batch, and is false for std::expected and nested aggregates.
  add_compile_options(-Wno-maybe-uninitialized)
endif()

# levada_module(NAME [LIBRARY...]) makes the library levada_NAME from the sources in the current folder and in
# those of its subfolders that are not modules, and the program NAME_test from the *_test.cc files among them.
# No source of a module may be left unoptimised: the linker would take its copies of inline functions for all.
# Programs (main.cc, *_main.cc, *_fuzz.cc) are left out.
function(levada_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc *.h */*.cc */*.h)
  file(GLOB other_modules CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(other IN LISTS other_modules)
    cmake_path(GET other PARENT_PATH folder)
    file(GLOB theirs ${folder}/*)
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzz|[/_]main)\\.cc$")

  add_library(levada_${name} STATIC ${sources})
  set_target_properties(levada_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(levada_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(levada_${name} PUBLIC ${ARGN})
  levada_fuzzers(levada_${name})
  levada_precompile_if_sanitized(levada_${name})

  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_compile_options(${name}_test PRIVATE -O0)  # Tests take longer to optimise than to run.
    target_link_libraries(${name}_test PRIVATE levada_${name} GTest::gmock_main rapidcheck)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
    add_dependencies(test_programs ${name}_test)
  endif()
endfunction()

add_custom_target(test_programs)
