cmake_minimum_required(VERSION 3.25)
project(ragged_sums LANGUAGES CUDA)

include(gpu/archgen.cmake) # written by `archgen render`

set(GPUS "8.0;9.0+PTX" CACHE STRING "The architectures to build for")

add_executable(ragged_sums main.cu)
add_executable(bench EXCLUDE_FROM_ALL bench.cu)
foreach(program ragged_sums bench)
  target_compile_features(${program} PRIVATE cuda_std_17)
  demo_set_architectures(${program} ARCHITECTURES ${GPUS})
endforeach()
