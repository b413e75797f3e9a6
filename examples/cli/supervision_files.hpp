#pragma once

#include <iterator>
#include <sstream>

#include <mensura/core/comparisons.hpp>
#include <mensura/core/tags.hpp>

#include "data_file.hpp"

namespace cli {

/// From rows x tags in a .npy file or a table, whose header names the tags; or from a .txt file
/// with each row's tags on a line, between blanks.
inline mensura::Tags read_tags(const std::string& path) {
  if (is_npy(path)) {
    const mensura::NpyRows<float> file(path);
    mensura::Tags tags(file.cols());
    std::vector<mensura::Tags::Entry> entries;
    mensura::detail::Rows(file, path).in_blocks([&](const Matrix<float>& block, Index) {
      for (Index i = 0; i < block.rows(); ++i) {
        entries.clear();
        for (std::int32_t j = 0; j < block.cols(); ++j) {
          if (block(i, j) != 0) entries.push_back({j, block(i, j)});
        }
        tags.push_back(entries);
      }
    });
    return tags;
  }
  if (!path.ends_with(".txt")) {
    const mensura::Table table(path);
    return mensura::Tags(table.numbers<float>(table.columns()),
                         table.has_header() ? table.columns() : std::vector<std::string>{});
  }
  std::istringstream text(
      mensura::detail::decode_text(mensura::detail::read_file(path, 0x1p32), path));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line);
    rows.emplace_back(std::istream_iterator<std::string>(words),
                      std::istream_iterator<std::string>());
  }
  return mensura::Tags::from_names(rows);
}

/// Pairs or triplets from three columns, and perhaps a fourth of weights.
template <class Item>
mensura::Comparisons<Item> read_comparisons(const std::string& path) {
  const Matrix<double> cells = read_numbers<double>(path);
  if (cells.cols() != 3 && cells.cols() != 4) {
    fail<mensura::FileError>(path, ": has ", cells.cols(),
                             " columns; it must have 3, or 4 with weights");
  }
  mensura::Comparisons<Item> items;
  for (Index i = 0; i < cells.rows(); ++i) {
    const auto whole = [&](Index j) {
      if (std::abs(cells(i, j)) < 0x1p53 && cells(i, j) == std::floor(cells(i, j)))
        return static_cast<Index>(cells(i, j));
      fail<mensura::FileError>(path, ": row ", i, ", column ", j, " is ", cells(i, j),
                               "; it must be a whole number");
    };
    const double weight = cells.cols() == 4 ? cells(i, 3) : 1;
    if constexpr (std::same_as<Item, mensura::Pair>) {
      if (std::abs(whole(2)) > 1)
        fail<mensura::FileError>(path, ": row ", i, ": similar must be 1, 0 or -1");
      items.push_back({whole(0), whole(1), whole(2) == 1, weight});
    } else {
      items.push_back({whole(0), whole(1), whole(2), weight});
    }
  }
  return items;
}

}  // namespace cli
