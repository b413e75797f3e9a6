# Installation, find_package(mensura), and the archive that cpack makes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_folder ${CMAKE_INSTALL_DATADIR}/cmake/mensura)
install(DIRECTORY include/mensura TYPE INCLUDE)
install(DIRECTORY src DESTINATION ${config_folder})
install(FILES cmake/targets.cmake DESTINATION ${config_folder})
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
configure_package_config_file(cmake/mensura-config.cmake.in mensura-config.cmake
  INSTALL_DESTINATION ${config_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(mensura-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/mensura-config.cmake ${PROJECT_BINARY_DIR}/mensura-config-version.cmake
  DESTINATION ${config_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME mensura-${PROJECT_VERSION})
  include(CPack)
endif()
