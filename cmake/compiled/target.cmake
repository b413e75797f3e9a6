# mensura::compiled: the slow templates, compiled once, with the flags of the project that links it.
# Both a fetched and an installed Mensura include this. Nothing is built unless it is linked.
add_library(mensura-compiled STATIC EXCLUDE_FROM_ALL)
add_library(mensura::compiled ALIAS mensura-compiled)
foreach(mensura_source linear auto cdml adapter kernel files models search simd) # The slowest first.
  target_sources(mensura-compiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/${mensura_source}.cpp)
endforeach()
target_link_libraries(mensura-compiled PUBLIC mensura::mensura)
target_compile_definitions(mensura-compiled PUBLIC MENSURA_USE_COMPILED)
set_target_properties(mensura-compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
