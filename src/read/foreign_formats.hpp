#pragma once

#include <array>

#include <mensura/store/input_file.hpp>

namespace mensura::detail {

/// Throws FileError, with a way to convert it, if the file begins as a format that is not read.
inline void refuse_foreign_format(const InputFile& file) {
  struct Format {
    std::string_view start;
    const char* name;
    const char* conversion;
  };
  constexpr const char* from_excel = "save it as CSV, or use pandas.read_excel(path).to_csv(...)";
  constexpr const char* from_pickle =
      "if you trust it, load it in Python, and write it with numpy.save or to_csv";
  constexpr const char* from_arrow =
      "give it to the Python package, or write it with pyarrow.csv.write_csv";
  constexpr const char* by_unpacking = "unpack it, or compress it with gzip";
  constexpr std::array<Format, 14> formats{{
      {"PAR1\x15", "a Parquet file", from_arrow},
      {"ARROW1", "an Arrow or Feather file", from_arrow},
      {"\x89HDF\r\n", "an HDF5 file", "use numpy.save(..., h5py.File(path)[name][:])"},
      {"MATLAB ", "a MATLAB file", "use numpy.save(..., scipy.io.loadmat(path)[name])"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook", from_excel},
      {"\x80\x02", "a pickle", from_pickle},
      {"\x80\x03", "a pickle", from_pickle},
      {"\x80\x04", "a pickle", from_pickle},
      {"\x80\x05", "a pickle", from_pickle},
      {"BZh91AY", "compressed with bzip2", by_unpacking},
      {"\xFD\x37zXZ", "compressed with xz", by_unpacking},
      {"\x28\xB5\x2F\xFD", "compressed with Zstandard", by_unpacking},
      {"SQLite format 3", "an SQLite database", "use sqlite3 -csv -header"},
      {"PK\3\4", "a zip archive", by_unpacking},
  }};
  const std::string_view start = file.start();
  const auto refuse = [&](const char* name, const char* conversion) {
    file.refuse(concat("is ", name, ", which is not read; ", conversion));
  };
  const auto has_member = [&](std::string_view name) {
    return start.starts_with("PK\3\4") && start.find(name) != std::string_view::npos;
  };
  if (has_member("xl/")) refuse("an Excel workbook", from_excel);
  if (has_member("opendocument.spreadsheet")) refuse("an OpenDocument workbook", from_excel);
  if (has_member("/data.pkl")) refuse("a pickle from PyTorch", from_pickle);
  for (const auto& [magic, name, conversion] : formats) {
    if (start.starts_with(magic)) refuse(name, conversion);
  }
}

}  // namespace mensura::detail
