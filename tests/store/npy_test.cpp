#include <mensura/store/npy.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

using namespace std::string_literals;

/// A .npy file put together by the format's description, apart from the library's writer.
std::string npy_bytes(const std::string& type, const std::string& shape, const std::string& data,
                      bool fortran = false, char version = 1) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

}  // namespace

TEST_CASE(".npy files of every numeric type, byte order and version are read") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& bytes) {
    return read_npy<double>(folder.write("a.npy", bytes));
  };
  const Matrix<double> expected{{1, -2}};
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(read(npy_bytes("<f4", "(1, 2)", "\0\0\x80\x3F\0\0\0\xC0"s, false, version)) == expected);
  }
  CHECK(read(npy_bytes(">f4", "(1, 2)", "\x3F\x80\0\0\xC0\0\0\0"s)) == expected);
  CHECK(read(npy_bytes(">f8", "(1, 2)", "\x3F\xF0\0\0\0\0\0\0\xC0\0\0\0\0\0\0\0"s)) == expected);
  CHECK(read(npy_bytes("<f2", "(1, 2)", "\0\x3C\0\xC0"s)) == expected);
  CHECK(read(npy_bytes("|i1", "(1, 2)", "\1\xFE"s)) == expected);
  CHECK(read(npy_bytes(">i2", "(1L, 2L)", "\0\1\xFF\xFE"s)) == expected);
  CHECK(read(npy_bytes("<u2", "(2,)", "\1\0\xFE\xFF"s)) == Matrix<double>{{1}, {65534}});
  CHECK(read(npy_bytes("|b1", "(1, 2)", "\1\0"s)) == Matrix<double>{{1, 0}});
  const std::string fortran = npy_bytes("|u1", "(2, 3)", "\1\2\3\4\5\6", true);
  CHECK(read(fortran) == Matrix<double>{{1, 3, 5}, {2, 4, 6}});
  CHECK(detail::decode_npy(fortran, "a") ==
        Array{{2, 3}, std::vector<std::int64_t>{1, 3, 5, 2, 4, 6}});
}

TEST_CASE("Labels are read from integers, whole floats and strings") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& bytes) {
    return read_npy_labels(folder.write("a.npy", bytes));
  };
  CHECK(read(npy_bytes("<i4", "(2,)", "\1\0\0\1\xFF\xFF\xFF\xFF"s)) == Labels{(1 << 24) + 1, -1});
  CHECK(read(npy_bytes("<f2", "(2, 1)", "\0\x3C\0\xC0"s)) == Labels{1, -2});
  CHECK(read(npy_bytes("<U2", "(2,)", "a\0\0\0\0\0\0\0\xE9\0\0\0b\0\0\0"s)) == Labels{"a", "éb"});
  CHECK(read(npy_bytes("|S2", "(2,)", "x\0yz"s)) == Labels{"x", "yz"});
  CHECK_ERROR(FileError, read(npy_bytes("<f2", "(1,)", "\0\x38"s)), "row 0", "0.5");
  CHECK_ERROR(FileError, read(npy_bytes("|u1", "(1, 2)", "\1\2")), "one column");
}

TEST_CASE("A bad .npy file is refused with its cause") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& bytes) {
    return read_npy<float>(folder.write("a.npy", bytes));
  };
  CHECK_ERROR(FileError, read(npy_bytes("|O", "(1,)", "pickle")), "a.npy", "objects");
  CHECK_ERROR(FileError, read(npy_bytes("<c8", "(1,)", "12345678")), "<c8");
  CHECK_ERROR(FileError, read(npy_bytes("<f4", "(2, 2)", "1234")), "cut short");
  CHECK_ERROR(FileError, read(npy_bytes("<f4", "(4294967296, 4294967296)", "")), "claims");
  CHECK_ERROR(FileError, read(npy_bytes("<f4", "(-1, 2)", "")), "shape");
  CHECK_ERROR(FileError, read(npy_bytes("|u1", "(1, 1, 1)", "1")), "3 axes");
  CHECK_ERROR(FileError, read(npy_bytes("|u1", "(1,)", "1", false, 4)), "version 4");
  CHECK_ERROR(FileError, read("a,b\n1,2\n3,4\n5,6\n"), "not a .npy file");
}

TEMPLATE_TEST_CASE("A written .npy file reads back, whole or by rows", "", float, double) {
  const TemporaryFolder folder;
  const Matrix<TestType> x = random_matrix<TestType>(4000, 3);
  write_npy(folder / "a.npy", Eigen::MatrixX<TestType>(x));
  CHECK(same_bits(read_npy<TestType>(folder / "a.npy"), x));
  const std::vector<Index> some{3999, 0, 17};
  CHECK(same_bits(select_rows(NpyRows<TestType>(folder / "a.npy"), some), select_rows(x, some)));
}

TEST_CASE("A .npy file that is rewritten is not read on, but one that is replaced is") {
  const TemporaryFolder folder;
  const Matrix<float> rows = random_matrix<float>(5, 2);
  const std::filesystem::path path = folder / "x.npy";
  write_npy(path, rows);
  const NpyRows<float> replaced(path);
#ifdef _WIN32
  CHECK_ERROR(FileError, write_npy(path, Matrix<float>(2 * rows)), "x.npy", "cannot be written");
  CHECK(same_bits(read_npy<float>(path), rows));
#else
  write_npy(path, Matrix<float>(2 * rows));
#endif
  CHECK(same_bits(select_rows(replaced, detail::first_indices(5)), rows));

  last_write_time(path, last_write_time(path) - std::chrono::seconds(1));
  const NpyRows<float> rewritten(path);
  static_cast<void>(folder.write("x.npy", contents_of(path)));
  CHECK_ERROR(FileError, select_rows(rewritten, detail::first_indices(5)), "x.npy", "was changed");
}

}  // namespace mensura::test
