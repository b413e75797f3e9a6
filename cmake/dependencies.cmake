# Each dependency comes from the system if it is there, else from a pinned release. PACKAGE_WANTED
# may hold the version to look for.
include(FetchContent)

macro(mensura_require package target repository tag)
  if(NOT TARGET ${target})
    find_package(${package} ${${package}_WANTED} QUIET NO_MODULE)
  endif()
  if(NOT TARGET ${target})
    message(STATUS "${package} was not found; fetching ${tag}")
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON ${ARGN})
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

macro(mensura_require_eigen)
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE)
  endif()
  mensura_check_eigen(mensura_eigen_fault)
  if(mensura_eigen_fault)
    message(FATAL_ERROR "${mensura_eigen_fault}")
  endif()
  # SOURCE_SUBDIR names a folder with no CMake project, so that a fetched Eigen brings its headers and
  # not its tests and install rules.
  mensura_require(Eigen3 Eigen3::Eigen https://gitlab.com/libeigen/eigen.git 3.4.0 SOURCE_SUBDIR Eigen)
  if(NOT TARGET Eigen3::Eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
    target_include_directories(Eigen3::Eigen INTERFACE ${eigen3_SOURCE_DIR})
  endif()
endmacro()
