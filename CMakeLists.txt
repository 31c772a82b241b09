cmake_minimum_required(VERSION 3.22)
project(parallax VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(PARALLAX_TESTS "Build the tests and benchmarks" OFF)
option(PARALLAX_FUZZ "Build the libFuzzer targets; use the preset fuzz" OFF)
option(PARALLAX_RECORDER "Build the recorder; without it Parallax only reads runs" ON)
option(PARALLAX_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# The build tree has the layout of an installation, so both find the recorder the same way.
set(PARALLAX_LIBRARY_DIR lib/parallax)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PARALLAX_LIBRARY_DIR})

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${PARALLAX_WERROR}>:-Werror>)

add_subdirectory(src/format)
add_subdirectory(src/store)
add_subdirectory(src/foreign)
add_subdirectory(src/import)
add_subdirectory(src/export)
add_subdirectory(src/analysis)
add_subdirectory(src/launch)
add_subdirectory(src/present)
add_subdirectory(src/cli)
if(PARALLAX_RECORDER)
  add_subdirectory(src/recorder)
endif()

if(PARALLAX_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(PARALLAX_TESTS OR PARALLAX_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
