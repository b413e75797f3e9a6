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

/// The ways to name the rows of `data`: its ids; or else each column of distinct values whose name
/// is like an id's.
inline std::vector<RowFinder> finders_of(const DataFile& data) {
  const FileReport& report = data.report();
  if (data.has_ids()) return {RowFinder(data.ids(), report.name, report.layout.id.value_or(""))};
  std::vector<RowFinder> finders;
  constexpr Index most_tried = 8;  // Each takes a pass over the file.
  for (Index tried = 0; const std::string& column : data.columns()) {
    if (!ColumnName(column).may_name_rows() || ++tried > most_tried) continue;
    if (Labels cells = data.texts(column); are_distinct(cells))
      finders.emplace_back(std::move(cells), report.name, column);
  }
  return finders;
}

inline bool is_id(std::span<const RowFinder> finders, std::string_view text) {
  return std::ranges::any_of(finders, [&](const RowFinder& finder) { return finder.has(text); });
}

/// A file with an entry for each row of another.
struct JoinedFile : OpenFile {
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

/// Whether the `cells` of the column at `position` are the ids of `finder`. Numbers could match by
/// chance. So unless the column's name says that it holds ids, all of them must be found, and they
/// must not simply count the rows.
inline bool holds_ids(const TableColumns& table, Index position, const Labels& cells,
                      const RowFinder& finder) {
  const std::string& name = table.text.names[position];
  const Index found = finder.count_found(cells);
  if (!name.empty() && name == finder.column()) return found > 0;
  if (!are_numbers(cells) || ColumnName(name).may_name_rows())
    return 2 * found > std::min(finder.ids().class_count(), cells.size()) && are_distinct(cells);
  return found == finder.ids().size() && are_distinct(cells) &&
         (!name.empty() || table.text.layout.header != true ||
          cells != Labels(first_indices(cells.size())));
}

/// Opens a file of `what`, and finds its column of ids, if it has one: that of the option, the
/// first, or one that is named like an id. Throws FileError if both files have ids that do not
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
  const Index width = opened.table ? std::ssize(opened.table->text.names) : 0;
  for (Index j = 0; j < width && width > 1 && finder == nullptr; ++j) {
    const TableColumns& table = *opened.table;
    const std::string name = table.name_at(j);
    const bool is_given = name == options.id;
    const bool is_named_so =
        ColumnName(table.text.names[j]).may_name_rows() && name != options.label;
    if (opened.report.layout.id ? !is_given : j > 0 && !is_named_so) continue;
    Labels cells = table.texts_at(j);
    for (const RowFinder& each : finders) {
      if (finder == nullptr && (is_given ? data.has_ids() : holds_ids(table, j, cells, each)))
        finder = &each;
    }
    const bool is_unmatched = finder == nullptr && j == 0 && is_named_so && are_distinct(cells);
    if (is_unmatched && data.has_ids())
      finder = finders.data();  // Which names an id that is not there.
    if (finder != nullptr || is_unmatched) options.id = name;
    if (finder != nullptr) own = std::move(cells);
  }
  if (opened.table && options.id && options.id != opened.table->text.layout.id)
    opened = {open_file(file, options, expected)};
  opened.order = join_rows(data, finder, own, opened.rows(), opened.report.name, what);
  return opened;
}

}  // namespace mensura::detail
