# Sets FLASHGAT_HAS_CUDA. CUDA is used if it is there, and never required.
set(FLASHGAT_HAS_CUDA OFF)
if(FLASHGAT_CUDA)
  find_package(CUDAToolkit 13.0 QUIET)
endif()
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cublas)
  message(STATUS "Building without the CUDA back end")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "The last is also kept as PTX, for newer cards")
enable_language(CUDA)
set(FLASHGAT_HAS_CUDA ON)
