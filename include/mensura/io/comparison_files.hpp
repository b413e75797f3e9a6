#pragma once

#include <array>

#include <mensura/core/comparisons.hpp>
#include <mensura/io/supervision_files.hpp>

namespace mensura {
namespace detail {

/// Reads pairs, triplets or quadruplets. Each has some roles that it must have, and then a weight.
template <OneOf<Pair, Triplet, Quadruplet> Item>
class ComparisonReader {
 public:
  ComparisonReader(const InputFile& file, const DataFile& data, CsvOptions options)
      : finder_(data.ids(), data.report().name), data_rows_(data.size()) {
    options.id.reset();
    options.format = recognise_binary(file, options).value_or(FileFormat::csv);
    file_ = open_file(file, options, {.prepare = [&](TextTable& text) { settle_header(text); }});
  }

  FromFile<Comparisons<Item>> read() {
    ByRole values;
    if (file_.table) {
      const std::vector<std::string> columns = assign_roles();
      read_row_columns(columns, values);
      for (std::size_t role = row_roles; role < columns.size(); ++role)
        values[role] = numbers_of(columns[role]);
    } else {
      const Matrix<double> cells = numbers_in<double>(file_);
      check_width(cells.cols());
      for (Index j = 0; j < cells.cols(); ++j)
        values[j].assign(cells.col(j).begin(), cells.col(j).end());
    }
    Comparisons<Item> items;
    for (Index i = 0; i < file_.rows(); ++i) {
      const auto whole = [&](std::size_t role, Index least, Index greatest) {
        const double value = values[role][i];
        if (value >= least && value <= greatest && value == std::floor(value))
          return static_cast<Index>(value);
        fail<FileError>(file_.report.name, ": row ", i, ": ", roles[role], " is ", value,
                        "; it must be a whole number from ", least, " to ", greatest);
      };
      const auto row = [&](std::size_t role) { return whole(role, 0, data_rows_ - 1); };
      const double weight = values[required].empty() ? 1 : values[required][i];
      if constexpr (are_pairs) {
        items.push_back({row(0), row(1), whole(2, -1, 1) == 1, weight});
      } else if constexpr (required == 4) {
        items.push_back({row(0), row(1), row(2), row(3), weight});
      } else {
        items.push_back({row(0), row(1), row(2), weight});
      }
    }
    return {std::move(items), file_.report};
  }

 private:
  static constexpr bool are_pairs = std::same_as<Item, Pair>;
  static constexpr std::size_t row_roles = std::tuple_size_v<decltype(rows_of(Item{}))>;
  static constexpr Index required = std::max<Index>(row_roles, 3);
  static constexpr std::array<const char*, required + 1> roles = [] {
    if constexpr (required == 4) {
      return std::array{"near_first", "near_second", "far_first", "far_second", "weight"};
    } else {
      return are_pairs ? std::array{"first", "second", "similar", "weight"}
                       : std::array{"anchor", "positive", "negative", "weight"};
    }
  }();
  using ByRole = std::array<std::vector<double>, required + 1>;

  static std::string required_roles() {
    std::string list = roles[0];
    for (Index role = 1; role < required; ++role) list += concat(", ", roles[role]);
    return list;
  }

  /// A first line is a row if it begins with two ids or is all numbers, and a header if it has a
  /// role.
  void settle_header(TextTable& text) const {
    std::optional<bool>& header = text.layout.header;
    const CsvSample sample = sample_of_names(text);
    if (header || sample.size == 0) return;
    const SampledRecord& first = sample.records[0];
    if (first.width() != sample.width) return;
    const auto is_id = [&](Index j) {
      return finder_.ids().find(std::string(first[j])).has_value();
    };
    if (first.numbers == first.width() || (is_id(0) && is_id(1))) header = false;
    for (const Cell& cell : first.cells) {
      for (const char* const role : roles)
        header = is_word(cell.text, role) && !header ? true : header;
    }
    if (first[0] != "0" || first[1] != "1" || first[2] != "2" || (required == 4 && first[3] != "3"))
      return;
    header = are_pairs;  // As pandas names columns; no pair has a 2 there.
    if (!are_pairs)
      text.doubt(first.line,
                 concat(required == 4 ? "0, 1, 2, 3" : "0, 1, 2", " was taken as a ", name_of<Item>,
                        "; if it is a header, write ", required_roles()));
  }

  void check_width(Index columns) const {
    if (columns == required || columns == required + 1) return;
    fail<FileError>(file_.report.name, ": has ", columns, " columns; it must have ",
                    required_roles(), " and perhaps weight");
  }

  /// The column of each role: the one of that name, else the next that has no role's name.
  std::vector<std::string> assign_roles() {
    std::vector<std::string> others = file_.table->columns_without({});
    const Index width = std::ssize(others);
    std::vector<std::string> columns(roles.size());
    for (std::size_t role = 0; role < roles.size(); ++role) {
      const auto named = std::ranges::find_if(
          others, [&](const std::string& name) { return is_word(name, roles[role]); });
      if (named == others.end()) continue;
      columns[role] = *named;
      others.erase(named);
    }
    const bool has_all_names = std::count(columns.begin(), columns.begin() + required, "") == 0;
    if (!has_all_names)
      check_width(width - (columns[required].empty() || width > required ? 0 : 1));
    for (std::size_t role = 0; role < roles.size() && !others.empty(); ++role) {
      if (!columns[role].empty()) continue;
      const ColumnSurvey& next = file_.table->surveys[file_.table->position_of(others[0])];
      if (role == required && (width > required + 1 || next.has_text)) break;
      if (role == required && file_.report.layout.header == true)
        file_.warn(Warning::Kind::doubtful_layout, 1,
                   quoted_text(others[0]) +
                       " was taken as the weight; if it is none, name it in the ignore option");
      columns[role] = others[0];
      others.erase(others.begin());
    }
    file_.report.layout.ignore.insert(file_.report.layout.ignore.end(), others.begin(),
                                      others.end());
    if (columns[required].empty()) columns.pop_back();
    return columns;
  }

  [[nodiscard]] std::vector<double> numbers_of(const std::string& column) const {
    const Matrix<double> values =
        table_numbers<double>(*file_.table, {file_.table->position_of(column)}, file_.rows());
    return {values.data(), values.data() + values.size()};
  }

  /// The cells are ids, unless none of them is one and all are numbers.
  void read_row_columns(const std::vector<std::string>& columns, ByRole& values) const {
    std::array<Labels, row_roles> cells;
    bool are_ids = false;
    for (std::size_t role = 0; role < row_roles && finder_.ids().size() > 0; ++role) {
      cells[role] = file_.table->texts(columns[role]).spelled_as(finder_.ids());
      are_ids = are_ids || finder_.are_ids(cells[role]);
    }
    for (std::size_t role = 0; role < row_roles; ++role) {
      if (!are_ids) values[role] = numbers_of(columns[role]);
      for (Index i = 0; are_ids && i < file_.rows(); ++i)
        values[role].push_back(finder_.row_of(cells[role][i], file_.report.name));
    }
  }

  RowFinder finder_;
  Index data_rows_;
  OpenFile file_;
};

}  // namespace detail

/// Pairs of the rows of `data`, from the columns first, second, similar (1 or true; 0, -1 or false)
/// and perhaps weight. Columns go by those names, and otherwise in that order. Rows go by their
/// number from 0, or by their id if `data` has ids. Throws FileError.
template <std::same_as<Pair> Item = Pair>
FromFile<Pairs> read_pairs(const InputFile& file, const DataFile& data,
                           const CsvOptions& options = {}) {
  return detail::ComparisonReader<Item>(file, data, options).read();
}

/// The same from the columns anchor, positive, negative and perhaps weight.
template <std::same_as<Triplet> Item = Triplet>
FromFile<Triplets> read_triplets(const InputFile& file, const DataFile& data,
                                 const CsvOptions& options = {}) {
  return detail::ComparisonReader<Item>(file, data, options).read();
}

/// The same from the columns near_first, near_second, far_first, far_second and perhaps weight.
template <std::same_as<Quadruplet> Item = Quadruplet>
FromFile<Quadruplets> read_quadruplets(const InputFile& file, const DataFile& data,
                                       const CsvOptions& options = {}) {
  return detail::ComparisonReader<Item>(file, data, options).read();
}

}  // namespace mensura
