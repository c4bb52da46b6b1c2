add_executable(layer_bench layer_bench.cpp floor.cpp)
target_link_libraries(layer_bench PRIVATE flashgat flashgat_internal)
