#pragma once

#include <mensura/core/random.hpp>
#include <mensura/read/data_file.hpp>

#include "open_file.hpp"

// Joins by id: every file that goes with a `DataFile` finds its rows here.

namespace mensura::detail {

/// For each id, its row.
class RowFinder {
 public:
  /// `column` is empty if the ids come from elsewhere.
  RowFinder(Labels ids, std::string file, std::string column = "")
      : ids_(std::move(ids)),
        file_(std::move(file)),
        column_(std::move(column)),
        rows_(ids_.class_count(), none) {
    for (Index row = 0; const Index code : ids_.codes()) {
      rows_[code] = rows_[code] == none ? row : several;
      ++row;
    }
  }

  [[nodiscard]] const Labels& ids() const { return ids_; }
  [[nodiscard]] const std::string& column() const { return column_; }
  [[nodiscard]] bool has(std::string_view id) const {
    return ids_.find(std::string(id)).has_value();
  }

  /// How many different ones of `cells` are ids.
  [[nodiscard]] Index count_found(const Labels& cells) const {
    return std::ranges::count_if(cells.spelled_as(ids_).classes(),
                                 [&](const std::string& id) { return has(id); });
  }

  /// The row of each of `cells`, which are from the file `asker`. Throws FileError for an id that
  /// several rows have, or that none has; but that one gives -1 if it `may_lack`.
  [[nodiscard]] std::vector<Index> rows_of(const Labels& cells, const std::string& asker,
                                           bool may_lack = false) const {
    const Labels spelled = cells.spelled_as(ids_);
    std::vector<Index> of_class;
    for (const std::string& id : spelled.classes()) {
      const std::optional<Index> code = ids_.find(id);
      if (code ? rows_[*code] == several : !may_lack)
        fail<FileError>(asker, ": ", code ? "several rows" : "no row", " of ", file_,
                        code ? " have" : " has", " the id ", quoted_text(id));
      of_class.push_back(code ? rows_[*code] : none);
    }
    std::vector<Index> rows;
    for (const Index code : spelled.codes()) rows.push_back(of_class[code]);
    return rows;
  }

 private:
  static constexpr Index none = -1;
  static constexpr Index several = -2;

  Labels ids_;
  std::string file_;
  std::string column_;
  std::vector<Index> rows_;
};

inline bool are_distinct(const Labels& cells) { return cells.class_count() == cells.size(); }

inline bool are_numbers(const Labels& cells) {
  return std::ranges::all_of(
      cells.classes(), [](const std::string& text) { return parse_number(text).has_value(); });
}

/// As "id", "sample_id" and "SampleID" are.
inline bool is_called_id(std::string_view name) {
  return is_word(name.substr(name.find_last_of("_ -.") + 1), "id") || name.ends_with("Id") ||
         name.ends_with("ID");
}

/// The cells of a column that could name the rows: they are distinct, and no fractions.
inline std::optional<Labels> distinct_names(const DataFrame::Column& column) {
  Labels names;
  for (Index row = 0; row < column.size() && are_distinct(names); ++row) {
    const double number = column.number(row).value_or(0);
    if (number != std::floor(number)) return std::nullopt;
    names.push_back(column[row].text());
  }
  return are_distinct(names) ? std::optional(std::move(names)) : std::nullopt;
}

/// The ways to name the rows of `data`: its ids; or else its first columns of distinct names.
inline std::vector<RowFinder> finders_of(const DataFile& data) {
  constexpr std::size_t most_finders = 8;
  const Source& source = data.source();
  if (data.has_ids())
    return {RowFinder(data.ids(), source.name(), data.report().layout.id.value_or(""))};
  std::vector<RowFinder> finders;
  for (const std::string& column : source.open_columns()) {
    if (!source.cells.has_header || source.has_array() || finders.size() == most_finders) break;
    if (std::optional<Labels> names = distinct_names(source.cells.column(column)))
      finders.emplace_back(std::move(*names), source.name(), column);
  }
  return finders;
}

inline bool is_id(std::span<const RowFinder> finders, std::string_view text) {
  return std::ranges::any_of(finders, [&](const RowFinder& finder) { return finder.has(text); });
}

/// A file with an entry for each row of another.
struct JoinedFile : Source {
  std::vector<Index> order{};  ///< See `join_rows`.
};

/// The entry for each row of `data`, by `own` ids if there is a `finder`. Empty if they go in
/// order.
inline std::vector<Index> join_rows(const DataFile& data, const RowFinder* finder,
                                    const Labels& own, Index entries, const std::string& file,
                                    const char* what) {
  if (finder != nullptr && finder->ids().spelled_as(own) != own)
    return RowFinder(own, file).rows_of(finder->ids(), data.report().name);
  if (entries != data.size())
    fail<FileError>(file, ": ", what, ": has ", entries, " entries for ", data.size(), " rows of ",
                    data.report().name);
  return {};
}

template <OneOf<Labels, Tags, Targets> Entries>
Entries in_order(Entries entries, const std::vector<Index>& order) {
  return order.empty() ? std::move(entries) : entries.select(order);
}

/// Whether the `cells` of a column are the ids of `finder`. Numbers could match by chance. So
/// unless the column is called as ids are, all of them must be found, and they must not be an
/// index.
inline bool holds_ids(const Source& file, const std::string& name, const Labels& cells,
                      const RowFinder& finder) {
  const Index found = finder.count_found(cells);
  if (file.cells.has_header && name == finder.column()) return found > 0;
  if (!are_numbers(cells) || is_called_id(name))
    return 2 * found > std::min(finder.ids().class_count(), cells.size()) && are_distinct(cells);
  return found == finder.ids().size() && are_distinct(cells) &&
         (!is_among(file.named().ignore, name) || cells != Labels(first_indices(cells.size())));
}

/// Opens a file of `what`, and finds its column of ids, if it has one: that of the option, the
/// first, or one that is called as ids are. Throws FileError if both files have ids that do not
/// agree.
inline JoinedFile open_joined(const InputFile& file, const DataFile& data, CsvOptions options,
                              Expectation expected, const char* what) {
  const std::vector<RowFinder> finders = finders_of(data);
  expected.rows = data.size();
  expected.prepare = [&, then = expected.prepare](TextTable& text) {
    std::string_view line = TextCursor(text.body).take_line();
    const std::string_view first = take_word(line);
    const bool has_blanks = !take_word(line).empty() && is_id(finders, first);
    if (has_blanks && !text.layout.separator && first.data()[first.size()] == ' ')
      text.layout.separator = ' ';
    const std::string_view cell = first.substr(0, first.find_first_of(",;|"));
    if (is_id(finders, cell) && !parse_number(cell) && !text.layout.header)
      text.layout.header = false;
    if (then) then(text);
  };
  JoinedFile opened{open_file(file, options, expected)};
  const RowFinder* finder = nullptr;
  Labels own;
  const std::vector<std::string> columns = opened.cells.names();
  for (const std::string& name : columns) {
    const auto has_name = [&](const RowFinder& each) { return each.column() == name; };
    const bool is_given = name == options.id;
    const bool is_first = name == columns[0];
    const bool is_named_so =
        name != options.label && (is_called_id(name) || std::ranges::any_of(finders, has_name));
    if (finder != nullptr || columns.size() < 2 ||
        (opened.named().id ? !is_given : !is_first && !is_named_so))
      continue;
    Labels cells = names_in(opened.cells.column(name), true);
    for (const RowFinder& each : finders) {
      if (finder == nullptr && (is_given ? data.has_ids() : holds_ids(opened, name, cells, each)))
        finder = &each;
    }
    const bool are_names =
        is_named_so || (opened.cells.has_header && name != options.label && !are_numbers(cells) &&
                        !is_among(opened.named().ignore, name));
    const bool is_unmatched = finder == nullptr && is_first && are_names && are_distinct(cells);
    if (is_unmatched && data.has_ids())
      finder = finders.data();  // Which names an id that is not there.
    if (finder != nullptr || is_unmatched) opened = {std::move(opened).with_roles({.id = name})};
    if (finder != nullptr) own = std::move(cells);
  }
  opened.order = join_rows(data, finder, own, opened.rows(), opened.report.name, what);
  return opened;
}

}  // namespace mensura::detail
