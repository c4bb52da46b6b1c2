# The back end without a driver. The tests give it one that needs no CUDA.
add_library(flashgat_cuda_host OBJECT EXCLUDE_FROM_ALL
  attention.cpp backend.cpp device_block.cpp device_csr.cpp launcher.cpp normalise.cpp plan.cpp queue.cpp)
target_link_libraries(flashgat_cuda_host PUBLIC flashgat_internal)
target_include_directories(flashgat_cuda_host PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_options(flashgat_cuda_host PRIVATE $<$<CONFIG:Release>:-O2>)
set_target_properties(flashgat_cuda_host PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_custom_target(flashgat_modules)  # whatever this machine can build
if(NOT FLASHGAT_HAS_CUDA)
  return()
endif()

# Nothing links to this, so a program starts as fast with it as without.
add_library(flashgat_cuda SHARED kernels.cu runtime.cpp sorting.cu)
add_dependencies(flashgat_modules flashgat_cuda)
target_link_libraries(flashgat_cuda PRIVATE flashgat_cuda_host CUDA::cublas CUDA::cudart_static)
target_link_options(flashgat_cuda PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
# CMake 3.25.1 does not know that nvcc has C++20. Warning 554 is about MatrixView<const T> converting to itself.
target_compile_options(flashgat_cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20 --ftz=true --expt-relaxed-constexpr --diag-suppress=554>)
# A kernel that spills registers or keeps an array in local memory is a slow one.
set_source_files_properties(kernels.cu PROPERTIES COMPILE_OPTIONS
  "-Xptxas=--warn-on-spills,--warn-on-local-memory-usage$<$<BOOL:${FLASHGAT_TESTS}>:,--warning-as-error>")
set_target_properties(flashgat_cuda PROPERTIES
  OUTPUT_NAME ${cuda_module} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH_USE_LINK_PATH ON)
