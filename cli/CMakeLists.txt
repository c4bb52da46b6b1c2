add_executable(flashgat_cli
  arguments.cpp comparison.cpp data.cpp embeddings.cpp evaluate.cpp explain.cpp info.cpp
  links.cpp main.cpp output.cpp predict.cpp predictions.cpp terminal.cpp train.cpp)
target_link_libraries(flashgat_cli PRIVATE flashgat flashgat_internal CLI11::CLI11)
target_compile_definitions(flashgat_cli PRIVATE FLASHGAT_VERSION="${PROJECT_VERSION}")
# No time is spent here, and CLI11 and JSON take long to optimise.
target_compile_options(flashgat_cli PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(flashgat_cli PROPERTIES
  OUTPUT_NAME flashgat RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
