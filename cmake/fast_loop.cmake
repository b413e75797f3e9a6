# What makes a build with tests quick to bring up to date: ccache, a precompiled header, and a library
# for each folder of the toolkit, so that a folder's tests wait only for the folders before it.

target_compile_definitions(mensura-program INTERFACE MENSURA_SIMD_SCALAR)

find_program(MENSURA_CCACHE ccache)
if(MENSURA_CCACHE) # With the settings that it needs for precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${MENSURA_CCACHE})
  target_compile_options(mensura-program INTERFACE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Nearly every file includes these anyway, so an edit rebuilds no more than it would without them.
set(precompiled_headers <mensura/data/labels.hpp> <mensura/data/rows.hpp> <mensura/numeric/product.hpp>
  ${PROJECT_SOURCE_DIR}/src/instances/kernels.hpp)

set(below mensura-program)
foreach(folder instances learners text table match read plot model)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  add_library(mensura-${folder} STATIC EXCLUDE_FROM_ALL ${sources})
  mensura_set_toolkit_requirements(mensura-${folder})
  target_link_libraries(mensura-${folder} PUBLIC ${below})
  if(folder STREQUAL instances)
    target_precompile_headers(mensura-instances PRIVATE ${precompiled_headers})
  else()
    target_precompile_headers(mensura-${folder} REUSE_FROM mensura-instances)
  endif()
  set(below mensura-${folder})
endforeach()
# The other folders are compiled file by file, so that an edit costs seconds.
set_target_properties(mensura-model PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_target_properties(mensura::compiled PROPERTIES INTERFACE_LINK_LIBRARIES ${below})

# The kernels keep their vectors in registers only from -O2 on.
set_source_files_properties(src/instances/kernels.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
