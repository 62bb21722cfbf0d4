cmake_minimum_required(VERSION 3.25)
if("$ENV{CUDAARCHS}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "The GPUs to build for")
endif()
project(ragged_sums LANGUAGES CUDA)

include(gpu/archgen.cmake) # written by `archgen render`

add_executable(ragged_sums main.cu)
add_executable(bench EXCLUDE_FROM_ALL bench.cu)
foreach(program ragged_sums bench)
  target_compile_features(${program} PRIVATE cuda_std_17)
  demo_set_architectures(${program} ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
endforeach()
