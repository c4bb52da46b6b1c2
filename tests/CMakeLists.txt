add_executable(flashgat_tests
  main.cpp
  support/helpers.cpp
  support/layer_case.cpp
  support/reference.cpp
  core/threads_test.cpp
  graph/graph_test.cpp
  cpu/compress_test.cpp
  cuda/gpu_test.cpp
  cuda/plan_test.cpp
  ops/dropout_test.cpp
  ops/loss_test.cpp
  nn/dialects_test.cpp
  nn/layer_call_test.cpp
  nn/layer_test.cpp
  nn/network_test.cpp
  nn/norm_test.cpp
  nn/readouts_test.cpp
  io/cells_test.cpp
  io/files_test.cpp
  data/datasets_test.cpp
  predict/model_test.cpp
  train/graph_task_test.cpp
  train/link_task_test.cpp
  train/recipe_test.cpp
  train/trainer_test.cpp
  report/explain_test.cpp)
target_include_directories(flashgat_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(flashgat_tests PRIVATE flashgat flashgat_cuda_host GTest::gmock rapidcheck)
target_compile_definitions(flashgat_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(flashgat_tests PRIVATE $<$<CONFIG:Release>:-O1>)

add_subdirectory(emulation)

include(GoogleTest)
# The instruction sets, and so the tests, are those of the machine that runs them.
gtest_discover_tests(flashgat_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
