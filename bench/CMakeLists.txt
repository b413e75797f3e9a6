set(BENCHMARK_ENABLE_TESTING OFF)
mensura_require(benchmark benchmark::benchmark https://github.com/google/benchmark.git v1.9.1)
find_package(ZLIB REQUIRED)

function(mensura_benchmark name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE mensura-with-instances ZLIB::ZLIB)
endfunction()

file(GLOB accuracy_sources CONFIGURE_DEPENDS accuracy/*.cpp)
mensura_benchmark(mensura-accuracy ${accuracy_sources})

mensura_benchmark(mensura-speed speed.cpp)
mensura_benchmark(mensura-jobs jobs.cpp)
mensura_benchmark(mensura-serving serving.cpp)
mensura_benchmark(mensura-tenants tenants.cpp)

find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  mensura_benchmark(mensura-ranks ranks.cpp)
  target_link_libraries(mensura-ranks PRIVATE MPI::MPI_CXX)
  target_compile_definitions(mensura-ranks PRIVATE OMPI_SKIP_MPICXX)
endif()

mensura_benchmark(mensura-kernels kernels.cpp large_jobs.cpp)
target_link_libraries(mensura-kernels PRIVATE benchmark::benchmark)
target_compile_definitions(mensura-kernels PRIVATE MENSURA_LETTER_CSV="${PROJECT_SOURCE_DIR}/examples/data/letter.csv")
