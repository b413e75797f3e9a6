# An overlay port, which installs the checkout that it lies in:
#   vcpkg install mensura --editable --overlay-ports=cmake/vcpkg
if(NOT _VCPKG_EDITABLE)
  # vcpkg's cache key covers only the files in this folder, and an editable port is never cached.
  message(FATAL_ERROR "Add --editable, or vcpkg's cache could later serve old headers")
endif()
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(VCPKG_BUILD_TYPE release) # Nothing is compiled.

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}" OPTIONS -DMENSURA_BUILD_EXAMPLES=OFF)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/mensura)
file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
