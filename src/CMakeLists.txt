# flashgat::inference runs layers and models. flashgat::flashgat adds data sets and training, and
# with them libcurl, libarchive and toml++.
set(linkage SHARED)
if(SKBUILD)  # a wheel's program and module cannot know where the other will be installed
  set(linkage STATIC)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

add_library(flashgat_inference ${linkage}
  cpu/backend.cpp
  cpu/matmul.cpp
  core/buffer.cpp
  core/cpu_quota.cpp
  core/parallel.cpp
  core/text.cpp
  graph/block.cpp
  graph/distinct_edges.cpp
  graph/graph.cpp
  graph/graph_set.cpp
  graph/k_hop.cpp
  graph/padded.cpp
  graph/receptive_field.cpp
  graph/transforms.cpp
  device/device.cpp
  nn/dialects.cpp
  nn/layer.cpp
  nn/layer_call.cpp
  nn/network.cpp
  nn/network_data.cpp
  nn/node_features.cpp
  nn/parameters.cpp
  nn/projection.cpp
  nn/readouts.cpp
  io/file.cpp
  io/safetensors.cpp
  io/stored.cpp
  predict/encode.cpp
  predict/link_scores.cpp
  predict/model.cpp
  predict/model_file.cpp
  predict/predictor.cpp
  predict/prepared.cpp
  predict/spec_json.cpp)
target_include_directories(flashgat_inference PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(flashgat_inference PUBLIC cxx_std_20)
target_link_libraries(flashgat_inference PRIVATE
  OpenMP::OpenMP_CXX hwy::hwy flashgat_dnnl ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_target_properties(flashgat_inference PROPERTIES EXPORT_NAME inference)

# The CUDA module is looked for by this name, whether or not it is built.
set(cuda_module flashgat_cuda-${PROJECT_VERSION})
set_source_files_properties(device/device.cpp PROPERTIES
  COMPILE_DEFINITIONS FLASHGAT_CUDA_MODULE="lib${cuda_module}.so")

# Kernels are built for AVX-512, AVX2, NEON and a portable fallback. They need vectors whose length
# is known when compiling.
set_source_files_properties(cpu/backend.cpp PROPERTIES
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

add_library(flashgat ${linkage}
  io/archive.cpp
  io/csv.cpp
  io/cells.cpp
  io/dates.cpp
  io/delimited.cpp
  io/delimited_layout.cpp
  io/download.cpp
  io/lines.cpp
  io/matrix_market.cpp
  io/ndarray.cpp
  io/node_link.cpp
  io/pickle.cpp
  io/pickled_data.cpp
  io/table.cpp
  data/cell_reader.cpp
  data/column_encoding.cpp
  data/dataset.cpp
  data/demo.cpp
  data/giveaway.cpp
  data/graph_linker.cpp
  data/id_finder.cpp
  data/key_columns.cpp
  data/link_pairs.cpp
  data/linked_tables.cpp
  data/load.cpp
  data/node_columns.cpp
  data/npz.cpp
  data/numeric_files.cpp
  data/ogb.cpp
  data/planetoid.cpp
  data/ppi.cpp
  data/raw_tables.cpp
  data/schema.cpp
  data/split.cpp
  data/table_options.cpp
  data/table_split.cpp
  data/table_summary.cpp
  data/tables.cpp
  data/target_encoding.cpp
  data/tu.cpp
  data/two_sides.cpp
  train/checkpoint.cpp
  train/epochs.cpp
  train/evaluate.cpp
  train/examples.cpp
  train/feeds.cpp
  train/figures.cpp
  train/learner.cpp
  train/link_examples.cpp
  train/link_figures.cpp
  train/non_edges.cpp
  train/recipe_options.cpp
  train/recipes.cpp
  train/targets.cpp
  train/trainer.cpp
  train/training_data.cpp
  report/attention_csv.cpp
  report/entropy.cpp
  report/explain.cpp
  report/explorer.cpp
  report/explorer_sample.cpp
  report/field.cpp
  report/model_text.cpp
  report/outcomes.cpp
  report/page.cpp
  report/principal_components.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
include(report/page/embed.cmake)
target_link_libraries(flashgat PUBLIC flashgat_inference PRIVATE
  CURL::libcurl LibArchive::LibArchive tomlplusplus::tomlplusplus)

# For the project's own programs, which may include src/.
add_library(flashgat_internal INTERFACE)
target_include_directories(flashgat_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(flashgat_internal INTERFACE fmt::fmt nlohmann_json::nlohmann_json)

foreach(library flashgat_inference flashgat)
  target_link_libraries(${library} PRIVATE flashgat_internal)
  target_compile_options(${library} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
  set_target_properties(${library} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endforeach()
add_library(flashgat::inference ALIAS flashgat_inference)
add_library(flashgat::flashgat ALIAS flashgat)

set_property(TARGET flashgat_inference PROPERTY BUILD_RPATH $ORIGIN)  # where the module lies
# A RUNPATH would hide a conda Python's own OpenMP, and PyTorch would get a second thread pool.
target_link_options(flashgat_inference PRIVATE LINKER:--disable-new-dtags)
add_subdirectory(cuda)
