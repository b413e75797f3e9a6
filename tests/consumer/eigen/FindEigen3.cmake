# A find module of the older kind, which many projects carry: two variables, and no target.
find_path(EIGEN3_INCLUDE_DIR signature_of_eigen3_matrix_library PATH_SUFFIXES eigen3 REQUIRED)
set(EIGEN3_VERSION 3.4.0 CACHE STRING "")
set(Eigen3_FOUND TRUE)
