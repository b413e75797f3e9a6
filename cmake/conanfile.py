"""The Conan 2 recipe. From a checkout, `conan create cmake` puts Mensura into your cache."""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy


class Mensura(ConanFile):  # type: ignore[misc]
    name = "mensura"
    description = "Learns distances from examples"
    license = "MIT"
    topics = ("metric-learning", "nearest-neighbours", "eigen", "header-only")
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeToolchain", "CMakeDeps"

    def set_version(self) -> None:
        project = (Path(self.recipe_folder).parent / "CMakeLists.txt").read_text(encoding="utf-8")
        self.version = re.findall(r"project\(mensura VERSION (\S+)", project)[0]

    def export_sources(self) -> None:
        root = Path(self.recipe_folder).parent
        for pattern in (
            "CMakeLists.txt",
            "LICENSE",
            "*.md",
            "cmake/*",
            "docs/*",
            "include/*",
            "src/*",
        ):
            copy(self, pattern, root, self.export_sources_folder, excludes="build*")

    def requirements(self) -> None:
        self.requires("eigen/[>=3.4.0]")

    def layout(self) -> None:
        cmake_layout(self)

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def package_id(self) -> None:
        self.info.clear()

    def build(self) -> None:
        CMake(self).configure({"MENSURA_BUILD_EXAMPLES": "OFF"})

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder) / "licenses")

    def package_info(self) -> None:
        # Our own mensura-config.cmake is used, since only it can give mensura::compiled.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/mensura"]
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
