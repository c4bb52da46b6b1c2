cmake_minimum_required(VERSION 3.25)
project(flashgat VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A fast engine for graph attention networks")

option(FLASHGAT_CUDA "Build the CUDA back end if the CUDA toolkit is found" ON)
option(FLASHGAT_TESTS "Build the tests" OFF)
option(FLASHGAT_PYTHON "Build the Python module" OFF)
option(FLASHGAT_BENCHMARKS "Build the benchmark programs" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Designated initialisers leave fields to their defaults on purpose.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(NOT SKBUILD)  # a wheel holds only what python/ installs
  include(cmake/install.cmake)
endif()
if(FLASHGAT_PYTHON)
  add_subdirectory(python)
endif()

if(FLASHGAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FLASHGAT_BENCHMARKS)
  add_subdirectory(bench)
endif()
