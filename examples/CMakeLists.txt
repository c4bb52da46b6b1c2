# A project of its own, built against an installed flashgat:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(flashgat_examples LANGUAGES CXX)

find_package(flashgat REQUIRED)
find_package(Threads REQUIRED)

add_executable(one_layer one_layer.cpp)
target_link_libraries(one_layer PRIVATE flashgat::inference)

add_executable(train_and_save train_and_save.cpp)
target_link_libraries(train_and_save PRIVATE flashgat::flashgat)

add_executable(serve serve.cpp)
target_link_libraries(serve PRIVATE flashgat::inference Threads::Threads)

add_executable(suggest_links suggest_links.cpp)
target_link_libraries(suggest_links PRIVATE flashgat::flashgat)
