cmake_minimum_required(VERSION 3.20)
project(doubling LANGUAGES CXX CUDA)
find_package(CUDAToolkit 12 REQUIRED)
enable_testing()

add_library(kernels STATIC launch.cu twice.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
add_executable(app main.cpp)
target_link_libraries(app kernels CUDA::cudart CUDA::nvml)

add_test(NAME waits COMMAND app wait)
add_test(NAME races COMMAND app)
