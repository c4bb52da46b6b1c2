# Finds every library, or stops with the one command that installs those that are missing.
set(missing_packages "")

# need(<Debian packages> <find_package arguments>...)
macro(need debian_packages name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    string(APPEND missing_packages " ${debian_packages}")
  endif()
endmacro()

need("libomp-dev" OpenMP COMPONENTS CXX)
need("libhwy-dev" hwy 1.0.3)
need("libfmt-dev" fmt 9.1)
need("nlohmann-json3-dev" nlohmann_json 3.11)
need("zlib1g-dev" ZLIB)
need("libtomlplusplus-dev" tomlplusplus 3.3)
need("libarchive-dev" LibArchive)
need("libcurl4-openssl-dev" CURL 7.85)
need("libcli11-dev" CLI11 2.1)

# Debian's CMake file for oneDNN demands OpenCL, which the CPU products never use.
find_library(DNNL_LIBRARY dnnl)
find_path(DNNL_INCLUDE_DIR dnnl.h)
if(NOT DNNL_LIBRARY OR NOT DNNL_INCLUDE_DIR)
  string(APPEND missing_packages " libdnnl-dev")
endif()

if(FLASHGAT_TESTS)
  need("libgtest-dev libgmock-dev" GTest CONFIG)
  need("libboost-context-dev" Boost CONFIG COMPONENTS context)
  need("librapidcheck-dev" rapidcheck)
endif()

if(missing_packages)
  message(FATAL_ERROR "Some libraries are missing. On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install${missing_packages}")
endif()

add_library(flashgat_dnnl INTERFACE IMPORTED)
target_link_libraries(flashgat_dnnl INTERFACE ${DNNL_LIBRARY})
target_include_directories(flashgat_dnnl INTERFACE ${DNNL_INCLUDE_DIR})
