find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE
  native/blocks.cpp native/explain.cpp native/graph.cpp native/layer.cpp native/model.cpp
  native/module.cpp native/tables.cpp native/train.cpp)
target_link_libraries(_core PRIVATE flashgat flashgat_internal)
target_compile_definitions(_core PRIVATE FLASHGAT_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
# A RUNPATH would hide a conda environment's libstdc++ and OpenMP, which its torch needs.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)

# Outside a wheel the module goes beside the sources, so that PYTHONPATH=python finds the package.
set(folder ${CMAKE_CURRENT_SOURCE_DIR}/flashgat)
if(SKBUILD)
  set(folder ${CMAKE_CURRENT_BINARY_DIR})
  install(TARGETS _core DESTINATION flashgat)
  install(FILES ${folder}/_core.pyi DESTINATION flashgat)
  install(TARGETS flashgat_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
  # Both find the CUDA module in the package's folder.
  if(FLASHGAT_HAS_CUDA)
    install(TARGETS flashgat_cuda DESTINATION flashgat)
  endif()
  set(packages lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(flashgat_cli PROPERTIES INSTALL_RPATH $ORIGIN/../${packages}/flashgat)
endif()
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${folder}/_core.pyi PYTHON_PATH ${folder} DEPENDS _core)
