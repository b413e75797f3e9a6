# What a fetched and an installed Mensura share. Their targets are made in the user's build, and not
# exported, so that they follow the user's compiler and not the one that made the package.

# Makes Eigen3::Eigen from the variables of an older FindEigen3.cmake, and says if Eigen is too old.
function(mensura_adopt_eigen fault)
  if(NOT TARGET Eigen3::Eigen AND EIGEN3_INCLUDE_DIR)
    add_library(Eigen3::Eigen INTERFACE IMPORTED)
    target_include_directories(Eigen3::Eigen INTERFACE "${EIGEN3_INCLUDE_DIR}")
  endif()
  set(${fault} "" PARENT_SCOPE)
  foreach(version ${Eigen3_VERSION} ${EIGEN3_VERSION})
    if(version VERSION_LESS 3.4)
      set(${fault} "Mensura needs Eigen 3.4 or later, and found ${version}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Gives the target of the headers all that its users need.
function(mensura_set_requirements target)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE Eigen3::Eigen Threads::Threads)
  if(NOT DEFINED MENSURA_OPENMP OR MENSURA_OPENMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      target_link_libraries(${target} INTERFACE OpenMP::OpenMP_CXX)
    endif()
  endif()
  if(MSVC)
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:/bigobj>)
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

# mensura::compiled: the slow templates, compiled once, with the flags of the project that links it.
# Nothing is built unless it is linked.
function(mensura_add_compiled)
  add_library(mensura-compiled STATIC EXCLUDE_FROM_ALL)
  foreach(source linear auto cdml adapter kernel files models search simd) # The slowest first.
    target_sources(mensura-compiled PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compiled/${source}.cpp)
  endforeach()
  target_link_libraries(mensura-compiled PUBLIC mensura::mensura)
  target_compile_definitions(mensura-compiled PUBLIC MENSURA_USE_COMPILED)
  target_compile_options(mensura-compiled PUBLIC $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:preprocessor>)
  set_target_properties(mensura-compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
  mensura_add_public_name(mensura::compiled mensura-compiled)
endfunction()
