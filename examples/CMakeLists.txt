mensura_require(CLI11 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git v2.4.2)
mensura_require(nlohmann_json nlohmann_json::nlohmann_json https://github.com/nlohmann/json.git v3.11.3)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(mensura-cli ${cli_sources})
set_target_properties(mensura-cli PROPERTIES OUTPUT_NAME mensura UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(cli/arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
target_compile_definitions(mensura-cli PRIVATE MENSURA_VERSION="${PROJECT_VERSION}")
target_link_libraries(mensura-cli PRIVATE mensura-prebuilt CLI11::CLI11 nlohmann_json::nlohmann_json)

foreach(example quickstart refine_layer tagging)
  add_executable(mensura-${example} ${example}.cpp)
  target_link_libraries(mensura-${example} PRIVATE mensura-prebuilt)
endforeach()
