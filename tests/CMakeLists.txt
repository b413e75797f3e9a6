mensura_require(Catch2 Catch2::Catch2 https://github.com/catchorg/Catch2.git v3.9.1)
find_package(Threads REQUIRED)

# Test files are compiled a few folders at a time, since they instantiate the same templates.
function(mensura_test_group group)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    target_sources(mensura-tests PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

add_executable(mensura-tests support/main.cpp)
mensura_test_group(models core numeric metric search io)
mensura_test_group(learners evaluate train learn refine)
set_target_properties(mensura-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(mensura-tests PRIVATE .)
target_link_libraries(mensura-tests PRIVATE mensura-prebuilt Catch2::Catch2 Threads::Threads)
target_compile_options(mensura-tests PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME unit COMMAND mensura-tests)

if(TARGET mensura-cli)
  # The system's Python comes first, since that is the one that tests/run gives NumPy.
  find_program(MENSURA_PYTHON python3 HINTS /usr/bin REQUIRED)
  add_test(NAME program COMMAND ${MENSURA_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(program PROPERTIES ENVIRONMENT MENSURA=$<TARGET_FILE:mensura-cli>)
  add_test(NAME quickstart COMMAND mensura-quickstart WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
