cmake_minimum_required(VERSION 3.30)
project(levada VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-march=x86-64-v2)
endif()
add_link_options(-Wl,--as-needed)

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
enable_testing()

# Each folder may use only those above it.
add_subdirectory(src/base)
add_subdirectory(src/model)
add_subdirectory(src/config)
add_subdirectory(src/engine)
add_subdirectory(src/formats)
add_subdirectory(src/connectors/stdio)
add_subdirectory(src/connectors/kafka)
add_subdirectory(src/connectors/mysql)
add_subdirectory(src/cli)
