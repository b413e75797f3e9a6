mensura_require(Catch2 Catch2::Catch2 https://github.com/catchorg/Catch2.git v3.9.1)

# Test files are compiled a few folders at a time, since they instantiate the same templates.
function(mensura_test_group group)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    target_sources(mensura-tests PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

add_library(mensura-test-main STATIC support/main.cpp)
target_include_directories(mensura-test-main PUBLIC .)
target_link_libraries(mensura-test-main PUBLIC mensura::compiled Catch2::Catch2)
target_compile_options(mensura-test-main PRIVATE -O0 INTERFACE $<$<CONFIG:Release>:-O1>)

add_executable(mensura-tests)
mensura_test_group(models core simd numeric metric search table io)
mensura_test_group(learners evaluate prepare train learn refine)
set_target_properties(mensura-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(mensura-tests PRIVATE mensura-test-main)
target_compile_definitions(mensura-tests PRIVATE MENSURA_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/io")
add_test(NAME unit COMMAND mensura-tests)

if(TARGET mensura-cli)
  # The system's Python comes first, since that is the one that tests/run gives NumPy.
  find_program(MENSURA_PYTHON python3 HINTS /usr/bin REQUIRED)
  add_test(NAME program COMMAND ${MENSURA_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(program PROPERTIES ENVIRONMENT MENSURA=$<TARGET_FILE:mensura-cli>)
  add_test(NAME quickstart COMMAND mensura-quickstart WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(mensura-mpi-tests mpi/ranks.cpp)
  target_link_libraries(mensura-mpi-tests PRIVATE mensura-test-main MPI::MPI_CXX)
  target_compile_definitions(mensura-mpi-tests PRIVATE OMPI_SKIP_MPICXX)
  # For Open MPI: stay on this machine's shared memory, also as root and with more ranks than cores.
  set(local_ranks OMP_NUM_THREADS=1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  foreach(ranks 2 3)
    add_test(NAME mpi-${ranks}-ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:mensura-mpi-tests>)
    set_tests_properties(mpi-${ranks}-ranks PROPERTIES ENVIRONMENT "${local_ranks}" TIMEOUT 300)
  endforeach()
endif()
