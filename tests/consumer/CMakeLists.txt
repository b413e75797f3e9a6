# A user's project. tests/package builds it against each way of getting Mensura, with the README's quickstart.cpp.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(MENSURA_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(mensura GIT_REPOSITORY ${MENSURA_GIT_URL} GIT_TAG ${MENSURA_GIT_TAG})
  FetchContent_MakeAvailable(mensura)
else()
  find_package(mensura 1.0 QUIET)
  if(mensura_FOUND)
    message(FATAL_ERROR "Another major version was taken for 1.0")
  endif()
  find_package(mensura 2.0 REQUIRED)
endif()

add_executable(consumer main.cpp refusal.cpp)
target_link_libraries(consumer PRIVATE mensura::mensura)

add_executable(consumer-compiled quickstart.cpp refusal.cpp)
target_link_libraries(consumer-compiled PRIVATE mensura::compiled)

# Its Eigen allocates otherwise than the library's does, so it must not link.
add_executable(consumer-mismatched EXCLUDE_FROM_ALL quickstart.cpp)
target_link_libraries(consumer-mismatched PRIVATE mensura::compiled)
target_compile_definitions(consumer-mismatched PRIVATE EIGEN_MAX_ALIGN_BYTES=128)

# A user's own library can be installed and exported, however it got Mensura.
add_library(wrapper STATIC EXCLUDE_FROM_ALL refusal.cpp)
target_link_libraries(wrapper PUBLIC mensura::mensura PRIVATE mensura::compiled)
install(TARGETS wrapper EXPORT wrapper)
install(EXPORT wrapper DESTINATION lib/cmake/wrapper)
