# Settings for this project's own programs. None of them reaches a user's build.
option(MENSURA_NATIVE "Build our programs for this machine's processor" OFF)
option(MENSURA_WERROR "Treat warnings in our programs as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# -O3 compiles longer and runs no faster: the kernels are vectorised by hand.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(mensura-program INTERFACE)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(mensura-program INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wfloat-conversion -Wnon-virtual-dtor
    $<$<BOOL:${MENSURA_WERROR}>:-Werror>)
  if(MENSURA_NATIVE)
    target_compile_options(mensura-program INTERFACE -march=native)
  endif()
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports these inside its own AVX-512 and std::string headers. Clang still checks them.
  target_compile_options(mensura-program INTERFACE -Wno-uninitialized -Wno-maybe-uninitialized -Wno-restrict
    -Wno-array-bounds -Wno-stringop-overflow)
endif()
# g++ otherwise spends a fifth of its time on collecting its own garbage.
target_compile_options(mensura-program INTERFACE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1500000>)

target_link_libraries(mensura-compiled PUBLIC mensura-program)

# The toolkit for a program of ours that also uses the library's templates, and need not compile those again.
add_library(mensura-with-instances INTERFACE)
target_link_libraries(mensura-with-instances INTERFACE mensura::compiled)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(mensura-with-instances INTERFACE "SHELL:-include \"${PROJECT_SOURCE_DIR}/src/learners/all.hpp\"")
endif()

if(MENSURA_BUILD_TESTS)
  include(cmake/fast_loop.cmake)
endif()
