find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(mensura-python NOMINSIZE NB_SUPPRESS_WARNINGS src/module.cpp)
set_target_properties(mensura-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY mensura)
target_compile_definitions(mensura-python PRIVATE MENSURA_VERSION="${PROJECT_VERSION}")
target_include_directories(mensura-python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mensura-python PRIVATE mensura::compiled)

if(SKBUILD) # A wheel: see pyproject.toml.
  set_target_properties(mensura-compiled PROPERTIES CXX_VISIBILITY_PRESET hidden)
  install(TARGETS mensura-python LIBRARY DESTINATION mensura)
  install(TARGETS mensura-cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else() # The package can then be imported from this folder of the build.
  add_custom_target(mensura-python-sources ALL
    ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/mensura mensura)
endif()
