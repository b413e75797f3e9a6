# What a fetched and an installed Mensura share. Their targets are made in the user's build, and not
# exported, so that they follow the user's compiler and not the one that made the package.

# Says if Eigen is too old. find_package cannot: asking it for 3.4 would reject Eigen 5.
function(mensura_check_eigen fault)
  set(${fault} "" PARENT_SCOPE)
  if(Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
    set(${fault} "Mensura needs Eigen 3.4 or later, and found ${Eigen3_VERSION}" PARENT_SCOPE)
  endif()
endfunction()

# Gives the target of the headers all that its users need.
function(mensura_set_requirements target)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE Eigen3::Eigen Threads::Threads)
  if(MSVC)
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:/bigobj>
      $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:preprocessor>)
  elseif(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} INTERFACE -Wa,-mbig-obj)
    include(CheckCXXCompilerFlag) # simd/instruction_set.hpp says what the next flag is for.
    check_cxx_compiler_flag(-Wa,-muse-unaligned-vector-move MENSURA_HAS_UNALIGNED_MOVES)
    if(MENSURA_HAS_UNALIGNED_MOVES)
      target_compile_options(${target} INTERFACE -Wa,-muse-unaligned-vector-move)
      target_compile_definitions(${target} INTERFACE MENSURA_UNALIGNED_VECTOR_MOVES)
    endif()
  endif()
endfunction()

# An imported target and not an alias, so that a user's library that links it can be exported.
function(mensura_add_public_name name target)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${name} INTERFACE ${target})
endfunction()

# Gives a target that holds sources of the toolkit all that it and its users need.
function(mensura_set_toolkit_requirements target)
  target_link_libraries(${target} PUBLIC mensura::mensura)
  target_compile_definitions(${target} PUBLIC MENSURA_LINKS_TOOLKIT)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  find_package(ZLIB QUIET) # For compressed input. CMAKE_DISABLE_FIND_PACKAGE_ZLIB leaves it out.
  if(ZLIB_FOUND)
    target_link_libraries(${target} PRIVATE ZLIB::ZLIB)
    target_compile_definitions(${target} PRIVATE MENSURA_ZLIB)
  endif()
  if(APPLE)
    target_link_libraries(${target} PRIVATE iconv)
  endif()
endfunction()

# mensura::compiled: the toolkit from the folder `src`, with the flags of the project that links it. Nothing is
# built unless it is linked.
function(mensura_add_compiled src)
  file(GLOB sources CONFIGURE_DEPENDS ${src}/*/*.cpp)
  add_library(mensura-compiled STATIC EXCLUDE_FROM_ALL ${sources})
  mensura_set_toolkit_requirements(mensura-compiled)
  mensura_add_public_name(mensura::compiled mensura-compiled)

  # A folder's sources share most of their templates, so compiling them together takes half the time.
  set_target_properties(mensura-compiled PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder model read table match plot)
    file(GLOB sources ${src}/${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set_source_files_properties(${src}/model/fit.cpp ${src}/model/compare.cpp ${src}/model/learners.cpp
    ${src}/model/fit_groups.cpp ${src}/model/problem.cpp
    PROPERTIES UNITY_GROUP fitting) # Only these see the learners.
endfunction()
