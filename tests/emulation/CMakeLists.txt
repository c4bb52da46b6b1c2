# A stand-in for the CUDA module, under its name. A process that preloads it, after
# AddressSanitizer's runtime, sees one GPU.
add_library(flashgat_emulation SHARED driver.cpp kernels.cpp warps.cpp)
target_link_libraries(flashgat_emulation PRIVATE flashgat_cuda_host Boost::context)
target_include_directories(flashgat_emulation PRIVATE ..)
target_compile_options(flashgat_emulation PRIVATE -O1)
set_source_files_properties(driver.cpp kernels.cpp PROPERTIES COMPILE_OPTIONS
  "-fsanitize=address,alignment;-fsanitize-undefined-trap-on-error;-g1")
# The sanitizer must start first: from within p11-kit's call of newlocale, it would break a lock.
target_link_options(flashgat_emulation PRIVATE -fsanitize=address LINKER:-z,initfirst)
get_directory_property(cuda_module DIRECTORY ${PROJECT_SOURCE_DIR}/src DEFINITION cuda_module)
set_target_properties(flashgat_emulation PROPERTIES
  OUTPUT_NAME ${cuda_module} CXX_VISIBILITY_PRESET hidden)
