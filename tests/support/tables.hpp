#pragma once

#include <mensura/read/data_file.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

inline DataFile table_of(const std::string& text, const CsvOptions& options = {}) {
  return DataFile(InputFile::from_bytes(text, "t.csv"), options);
}

}  // namespace mensura::test
