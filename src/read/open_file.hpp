#pragma once

#include "arff.hpp"
#include "array_formats.hpp"
#include "json_lines.hpp"
#include "libsvm.hpp"
#include "table_values.hpp"
#include "word_vectors.hpp"

namespace mensura::detail {

inline bool has_extension(const InputFile& file, std::string_view extension) {
  const std::string name = lower_case(file.name());
  return name.ends_with(extension) || name.ends_with(concat(extension, ".gz"));
}

/// By the option, else by a binary format's first bytes or extension, else by a .fvecs-like
/// content. Empty for text.
std::optional<FileFormat> recognise_binary(const InputFile& file, const CsvOptions& options);

/// A file of any format: a table in memory, or an array on disk.
struct OpenFile {
  std::shared_ptr<const TableColumns> table{};
  std::shared_ptr<const ArrayFile> array{};
  FileReport report{};

  [[nodiscard]] Index rows() const { return table ? table->rows : array->rows(); }

  void warn(Warning::Kind kind, Index count, std::string_view message) {
    report.warnings.push_back({kind, count, concat(report.name, ": ", message)});
  }

  /// Empties the labels that stand for no class, and notes those.
  Labels finish_labels(const LabelColumn& column, const std::vector<std::string>& unlabelled) {
    const Labels& labels = column.labels;
    report.layout.unlabelled.clear();
    for (const std::string& value : unlabelled) {
      if (value.empty() || std::ssize(labels.rows_except({value})) < labels.size()) {
        report.layout.unlabelled.push_back(value);
      } else {
        warn(Warning::Kind::unknown_name, 1,
             concat("has no label ", quoted_text(value), ", which the unlabelled option names"));
      }
    }
    const Index missing =
        labels.find("") ? labels.size() - std::ssize(labels.rows_except({""})) : 0;
    if (missing > 0 && std::ranges::count(unlabelled, "") == 0) {
      warn(Warning::Kind::unlabelled_rows, missing,
           concat("rows whose label is missing, and that have no class: ", missing,
                  column.mark.empty()
                      ? ""
                      : concat("; if ", quoted_text(column.mark),
                               " is a class, give the unlabelled option an empty value")));
    }

    std::map<std::string, std::string> spellings;
    for (const std::string& name : labels.classes()) {
      const std::optional<double> value = label_value(name);
      const bool is_whole = value && *value == std::floor(*value);
      if (!is_whole && name.size() < 3) continue;  // Single letters differ by their case.
      const std::string& first =
          spellings.emplace(is_whole ? Value(*value).text() : folded(name), name).first->second;
      if (first == name) continue;
      warn(Warning::Kind::doubtful_labels, 2,
           concat(quoted_text(first), " and ", quoted_text(name), " are two classes"));
      break;
    }
    return without_classes(labels, unlabelled);
  }
};

template <Real S>
Matrix<S> numbers_in(const OpenFile& file) {
  if (!file.table) return Rows(ArrayRows<S>(file.array), file.report.name).read_all();
  return table_numbers<S>(*file.table, file.table->positions_of(file.table->columns_without({})),
                          file.rows());
}

/// What a reader knows of its file beforehand.
struct Expectation {
  std::optional<Index> rows{};  ///< Settles a doubtful header.
  bool one_column = false;      ///< Chooses among the arrays of an archive.
  /// May settle more of a text's layout before the rest is found.
  std::function<void(TextTable&)> prepare{};
};

OpenFile open_file(const InputFile& file, const CsvOptions& options,
                   const Expectation& expected = {});

}  // namespace mensura::detail
