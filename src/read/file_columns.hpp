#pragma once

#include "../table/frame_values.hpp"
#include "open_file.hpp"

namespace mensura::detail {

/// An open file of rows, and which of its columns are inputs. The report has those of the labels
/// and the ids.
struct FileColumns : OpenFile {
  bool is_label_named = false;         ///< By the caller.
  std::vector<std::string> columns{};  ///< A table's inputs.
  /// The arguments of `match`, after which a model has settled which column is no input.
  std::optional<std::pair<std::vector<std::string>, Index>> matched{};

  [[nodiscard]] const std::optional<std::string>& label() const { return report.layout.label; }
  [[nodiscard]] Index width() const { return table ? std::ssize(columns) : array->cols(); }

  [[nodiscard]] const TableColumns& named() const {
    if (!table) fail<FileError>(report.name, ": is an array, whose columns have no names");
    return *table;
  }

  void set_label(const std::optional<std::string>& name) {
    columns = table->columns_without(report.layout.label = name);
    std::erase_if(columns, [&](const std::string& column) {
      return column == report.layout.id || std::ranges::count(report.layout.ignore, column) > 0;
    });
  }

  /// As opposed to numbers with a stray word among them.
  [[nodiscard]] bool holds_text(const std::string& column) const {
    const Index position = table->position_of(column);
    const ColumnSurvey& survey = table->surveys[position];
    return survey.is_mostly_words() ||
           (survey.words > 1 && looks_like_classes(table->text, position, rows()));
  }

  /// The column that holds each row's `what`, which the report then shows.
  std::string use_label_column(const char* what) {
    if (!table) fail<OptionError>(report.name, " holds no ", what, "s; give a file of them");
    std::string name = label() ? *label() : table->label_column();
    table->check_is_clear({});
    if (std::ranges::count(columns, name) > 0) {
      if (!is_label_named) fail<FileError>(report.name, ": has no ", what, " column");
      warn(Warning::Kind::label_leak, 1,
           concat("the ", what, "s are from ", quoted_text(name),
                  ", which is also an input of the model"));
    }
    report.layout.label = name;
    return name;
  }

  /// Of the inputs. A LIBSVM file has -1, a column of zeros, for each index that it never gives.
  [[nodiscard]] std::vector<Index> positions() const {
    if (report.layout.format != FileFormat::libsvm) return table->positions_of(columns);
    std::vector<Index> found;
    for (const std::string& name : columns)
      found.push_back(table->has(name) ? table->position_of(name) : -1);
    return found;
  }

  /// The inputs' cells, under these names.
  [[nodiscard]] DataFrame frame_as(const std::vector<std::string>& names) const {
    if (table) return table_frame(*table, positions(), names);
    return frame_of(Rows(ArrayRows<double>(array), report.name), names);
  }

  /// Settles an ambiguous header or decimal mark by the model's training table, which had these
  /// `names` and this `decimal` mark.
  void settle(const std::vector<std::string>& names, const std::optional<std::string>& decimal) {
    if (!table || (table->text.header_doubt.empty() &&
                   std::ranges::none_of(table->surveys, &ColumnSurvey::is_ambiguous)))
      return;
    TableColumns settled = *table;
    const auto is_in_header = [&](const std::string& name) {
      return !is_place(name) && table->has(name);
    };
    if (std::ranges::any_of(names, is_in_header)) settled.text.header_doubt.clear();
    for (ColumnSurvey& column : settled.surveys) {
      if (!column.is_ambiguous || !decimal) continue;
      column.is_ambiguous = false;
      column.decimal = decimal == "," ? ',' : '.';
      column.other_mark_groups = true;
    }
    table = std::make_shared<const TableColumns>(std::move(settled));
  }

  void drop_guessed_label() {
    if (table->is_label_a_guess && !is_label_named) set_label({});
  }

  /// Takes these inputs, and any label column that the model was `trained_on`.
  void take_by_name(const std::vector<std::string>& names, std::optional<std::string> trained_on) {
    drop_guessed_label();
    if (trained_on && !table->has(*trained_on)) trained_on.reset();
    // An input that only happens to be called "class" is not the label.
    const bool is_input = std::ranges::count(names, label()) > 0;
    if (!is_label_named && (!label() || (trained_on && is_input))) set_label(trained_on);
    columns = names;
  }

  /// Takes the inputs of a model that has these `names`, or else so many `inputs`.
  void match(const std::vector<std::string>& names, Index inputs,
             std::optional<std::string> trained_on) {
    if (!table || matched == std::pair(names, inputs)) return;
    matched = {names, inputs};
    drop_guessed_label();
    if (trained_on && !table->has(*trained_on)) trained_on.reset();
    if (report.layout.format == FileFormat::libsvm) {
      match_indices(names, inputs);
    } else if (goes_by_name(names, trained_on.has_value())) {
      take_by_name(names, trained_on);
    } else if (width() == inputs + 1 && !label()) {
      set_label(table->label_column());
      if (!names.empty() && std::ranges::all_of(names, is_place))
        fail<FileError>(report.name,
                        ": has a column more than the model takes, and is not laid out as the "
                        "model's table was; name it in the label option or the ignore option");
    }
  }

  static bool is_place(const std::string& name) { return name.starts_with("column "); }

  /// Whether columns are matched by name. Generated names such as "column 2" stand for positions,
  /// so they only count if the table has the model's layout, label column included. A comment that
  /// has none of the names is no header.
  [[nodiscard]] bool goes_by_name(const std::vector<std::string>& names,
                                  bool has_same_label) const {
    const Index found =
        std::ranges::count_if(names, [&](const std::string& name) { return table->has(name); });
    const bool has_all = found == std::ssize(names);
    if (names.empty()) return false;
    if (table->text.layout.header != true)
      return has_all && has_same_label && columns.size() > names.size();
    return has_all || !(std::ranges::all_of(names, is_place) ||
                        (table->text.is_header_a_comment && found == 0));
  }

  void match_indices(const std::vector<std::string>& names, Index inputs) {
    const bool by_name = !names.empty() && std::ranges::all_of(names, [](const std::string& name) {
      return parse_count(name).has_value();
    });
    Labels wanted(names);
    if (!by_name) {
      wanted = {};
      for (Index j = 0; j < inputs; ++j) wanted.push_back(j + (table->has("0") ? 0 : 1));
    }
    for (const std::string& name : columns) {
      if (wanted.find(name) || !table->surveys[table->position_of(name)].is_filled) continue;
      if (!by_name)
        fail<FileError>(report.name, ": has the index ", name, ", but the model takes ", inputs,
                        " columns");
      warn(Warning::Kind::unseen_values, 1,
           "the index " + name + ", and any other that the model never saw, was left out");
      break;
    }
    columns = wanted.classes();
  }
};

}  // namespace mensura::detail
