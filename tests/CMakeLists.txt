set(Catch2_WANTED 2)
mensura_require(Catch2 Catch2::Catch2 https://github.com/catchorg/Catch2.git v2.13.10)

add_library(mensura-test-main STATIC support/main.cpp)
target_link_libraries(mensura-test-main PUBLIC Catch2::Catch2)
target_include_directories(mensura-test-main PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(mensura-test-main INTERFACE MENSURA_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/store")
target_compile_options(mensura-test-main PRIVATE -O0)

add_library(mensura-test-support STATIC support/helpers.cpp)
target_link_libraries(mensura-test-support PUBLIC mensura-test-main mensura-instances)
target_precompile_headers(mensura-test-support PRIVATE ${precompiled_headers} support/catch.hpp)

# Under a sanitizer, optimised code takes three times as long to compile. Only these tests run long enough to repay it.
set(long_tests simd numeric search train metric learn read model)

# The program and the test of each of some folders, which need the toolkit up to the folder `top` of src/.
# A folder's files are compiled together, since they instantiate the same templates.
function(mensura_add_tests top)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(test-${folder} ${sources})
    set_target_properties(test-${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    if(CMAKE_CXX_FLAGS MATCHES -fsanitize AND NOT folder IN_LIST long_tests)
      target_compile_options(test-${folder} PRIVATE -O0)
    else()
      target_precompile_headers(test-${folder} REUSE_FROM mensura-test-support)
    endif()
    target_link_libraries(test-${folder} PRIVATE mensura-test-support mensura-${top})
    add_dependencies(unit-tests test-${folder})
    add_test(NAME ${folder} COMMAND test-${folder})
    set_tests_properties(${folder} PROPERTIES LABELS unit)
  endforeach()
endfunction()

add_custom_target(unit-tests)
mensura_add_tests(instances core system data simd numeric split prepare search evaluate train)
mensura_add_tests(learners metric refine)
mensura_add_tests(text text)
mensura_add_tests(table table)
mensura_add_tests(match match)
mensura_add_tests(read learn read store)
mensura_add_tests(model model)
set_tests_properties(learn PROPERTIES COST 1) # The longest start first.

# tests/races runs this under ThreadSanitizer.
add_executable(mensura-races EXCLUDE_FROM_ALL system/parallel_test.cpp learn/threads_test.cpp model/threads_test.cpp)
target_link_libraries(mensura-races PRIVATE mensura-test-support mensura::compiled)

# tests/fuzz/run runs this. It has the readers' sources, so that only they pay for guiding the fuzzer.
file(GLOB readers ../src/read/*.cpp ../src/table/*.cpp ../src/instances/store.cpp)
add_executable(mensura-fuzz EXCLUDE_FROM_ALL fuzz/readers.cpp ${readers})
target_compile_options(mensura-fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(mensura-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(mensura-fuzz PRIVATE mensura::compiled)

# What depends most on the platform, with no learner, so that it builds quickly. See tests/portable.
add_executable(mensura-platform-tests EXCLUDE_FROM_ALL platforms/exchange.cpp system/parallel_test.cpp
  core/numerals_test.cpp store/saving_test.cpp simd/kernels_test.cpp)
set_target_properties(mensura-platform-tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(mensura-platform-tests PRIVATE mensura-test-support)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(mensura-plugin MODULE system/plugin.cpp)
  set_target_properties(mensura-plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_compile_options(mensura-plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>) # Or it is never unloaded.
  target_link_libraries(mensura-plugin PRIVATE mensura::mensura mensura-program)
  add_executable(mensura-unload system/unload.cpp)
  target_link_libraries(mensura-unload PRIVATE mensura-program ${CMAKE_DL_LIBS})
  add_dependencies(test-system mensura-plugin mensura-unload)
  add_test(NAME system-unload COMMAND mensura-unload $<TARGET_FILE:mensura-plugin>)
endif()

if(TARGET mensura-cli)
  # The system's Python comes first, since that is the one that tests/run gives NumPy.
  find_program(MENSURA_PYTHON python3 HINTS /usr/bin REQUIRED)
  add_custom_target(test-cli)
  add_dependencies(test-cli mensura-examples)
  add_test(NAME cli COMMAND ${MENSURA_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli PROPERTIES ENVIRONMENT MENSURA=$<TARGET_FILE:mensura-cli>)
endif()

find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(test-mpi mpi/ranks_test.cpp)
  target_link_libraries(test-mpi PRIVATE mensura-test-support mensura-table MPI::MPI_CXX)
  target_compile_definitions(test-mpi PRIVATE OMPI_SKIP_MPICXX)
  # For Open MPI: stay on this machine's shared memory, also as root and with more ranks than cores.
  file(STRINGS ${PROJECT_SOURCE_DIR}/cmake/local_ranks.txt local_ranks)
  foreach(ranks 2 3)
    add_test(NAME mpi-${ranks}-ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test-mpi>)
    set_tests_properties(mpi-${ranks}-ranks PROPERTIES ENVIRONMENT "${local_ranks}" TIMEOUT 300)
  endforeach()
  set_property(TEST mpi-3-ranks APPEND PROPERTY ENVIRONMENT MENSURA_TEST_THREAD_SINGLE=1)
endif()

if(TARGET mensura-cli AND TARGET mensura-python AND MPI_CXX_FOUND)
  file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
  set(generator ${PROJECT_SOURCE_DIR}/tools/manual_samples.py)
  add_custom_command(OUTPUT manual.cpp COMMAND ${Python_EXECUTABLE} ${generator} manual.cpp
    DEPENDS ${generator} ${pages} ${PROJECT_SOURCE_DIR}/README.md)
  add_executable(mensura-manual manual.cpp)
  target_link_libraries(mensura-manual PRIVATE mensura-with-instances MPI::MPI_CXX)
  target_compile_definitions(mensura-manual PRIVATE OMPI_SKIP_MPICXX)
  target_compile_options(mensura-manual PRIVATE -O0 -w) # Samples leave their results unused.

  add_custom_target(test-python)
  add_dependencies(test-python mensura-cli mensura-manual mensura-python mensura-python-sources)
  add_test(NAME python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${Python_EXECUTABLE} -B -m pytest --quiet -p no:cacheprovider)
  # The manual shows what AVX2 gives.
  set_property(TEST python PROPERTY ENVIRONMENT ${local_ranks} OMP_NUM_THREADS=2 MENSURA_MAX_INSTRUCTION_SET=avx2
    MENSURA=$<TARGET_FILE:mensura-cli> PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  set_tests_properties(cli python PROPERTIES COST 2)
endif()
