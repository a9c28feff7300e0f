cmake_minimum_required(VERSION 3.16)
project(throng_example CXX)

find_package(throng 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(host host.cpp)
target_compile_features(host PRIVATE cxx_std_20)
target_link_libraries(host PRIVATE throng::throng Threads::Threads)
