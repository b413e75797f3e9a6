#include "../table/label_choice.hpp"
#include "../text/words.hpp"
#include "source.hpp"
#include "tag_lists.hpp"

// The members of `Source` that give its labels and its tags.

namespace mensura::detail {
namespace {

/// A column that was pasted together may have 1 beside 1.0, or an accent that is a character of its
/// own beside one that is not. Letter case still counts.
Labels in_one_spelling(const Labels& labels) {
  const auto has_loose_accent = [](std::string_view text) {
    bool is_found = false;
    while (!text.empty() && !is_found) is_found = combining_class(take_code_point(text)) > 0;
    return is_found;
  };
  std::vector<std::string> names = labels.classes();
  std::multimap<std::string, std::string> composed;
  if (std::ranges::any_of(names, has_loose_accent)) {
    for (const std::string& name : names) {
      if (!has_loose_accent(name)) composed.emplace(folded(name), name);
    }
  }
  for (std::string& name : names) {
    const std::string whole = name.substr(0, name.size() - 2);
    if (name.ends_with(".0") && parse_number(whole) && labels.find(whole)) name = whole;
    if (has_loose_accent(name) && composed.count(folded(name)) == 1)
      name = composed.find(folded(name))->second;
  }
  return names == labels.classes() ? labels : labels.renamed(names);
}

struct LabelColumn {
  Labels labels;              ///< Empty for a gap, unless the option `unlabelled` names its mark.
  std::vector<Index> gaps{};  ///< The rows of those that it does not name.

  explicit LabelColumn(Labels all) : labels(std::move(all)) {
    for (Index row = 0; row < labels.size(); ++row) {
      if (labels[row].empty()) gaps.push_back(row);
    }
  }

  LabelColumn(const DataFrame::Column& column, const std::vector<std::string>& unlabelled,
              bool marks_are_classes = false) {
    const Labels names = names_in(column, marks_are_classes || is_among(unlabelled, ""));
    for (Index row = 0; row < names.size(); ++row) {
      const bool is_gap = names[row].empty();
      const bool is_named = is_gap && is_among(unlabelled, column.written(row));
      labels.push_back(is_named ? column.written(row) : names[row]);
      if (is_gap && !is_named) gaps.push_back(row);
    }
    labels = in_one_spelling(labels);
  }
};

/// Two classes that differ only in letter case, or in how a whole number is written.
std::optional<std::pair<std::string, std::string>> alike_classes(const Labels& labels) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : labels.classes()) {
    const std::optional<double> value = whole_value(name);
    if (!value && name.size() < 3) continue;  // Single letters differ by their case.
    const std::string& first =
        spellings.emplace(value ? Value(*value).text() : folded(name), name).first->second;
    if (first != name) return std::pair(first, name);
  }
  return std::nullopt;
}

}  // namespace

std::string Source::label_column() const {
  if (named().label) return *named().label;
  const std::vector<std::string> open = open_columns();
  if (usual_label && is_among(open, *usual_label)) return *usual_label;
  if (open.empty() || (!is_file() && !cells.has_header))
    fail<OptionError>(name(), ": holds no labels; give them apart from the rows");
  return column_called_label(open).value_or(open.back());
}

std::optional<std::string> Source::likely_label() const {
  if (named().label || !tag_columns.empty()) return named().label;
  const std::vector<std::string> open = open_columns();
  if (usual_label && is_among(open, *usual_label)) return usual_label;
  return detail::likely_label(cells, open);
}

void Source::check_label(const std::string& column) const {
  if (named().label) return;
  if (may_end_in_tags && !column_called_label({column}))
    refuse(
        "its last attributes may be tags; if so, put Mulan's XML file beside it or MEKA's -C in "
        "its relation, and if not, set the label option");
  if (column != usual_label) reading([&] { check_label_choice(cells, open_columns(), column); });
}

Labels Source::labels(const std::optional<std::string>& column, FileReport& findings,
                      bool marks_are_classes) const {
  const std::vector<std::string>& unlabelled = named().unlabelled;
  const auto warn_of = [&](Warning::Kind kind, Index count, const auto&... parts) {
    findings.warnings.push_back({kind, count, concat(name(), ": ", parts...)});
  };
  const DataFrame table = column ? with_columns({*column}) : DataFrame();
  const auto [labels, gaps] =
      column ? LabelColumn(table.column(*column), unlabelled, marks_are_classes)
             : LabelColumn(array->labels(true));
  for (const std::string& value : Labels(unlabelled).classes()) {
    if (value.empty() || std::ssize(labels.rows_except({value})) < labels.size()) {
      findings.layout.unlabelled.push_back(value);
    } else {
      warn_of(Warning::Kind::unknown_name, 1, "has no label ", quoted_text(value),
              ", which the unlabelled option names");
    }
  }
  if (!gaps.empty()) {
    const std::string_view mark = column ? cells.column(*column).written(gaps[0]) : "";
    warn_of(Warning::Kind::unlabelled_rows, std::ssize(gaps),
            "rows whose label is missing, and that have no class: ", gaps.size(),
            mark.empty() ? ""
                         : concat("; if ", quoted_text(mark),
                                  " is a class, give the unlabelled option an empty value"));
  }
  if (const auto alike = alike_classes(labels))
    warn_of(Warning::Kind::doubtful_labels, 2, quoted_text(alike->first), " and ",
            quoted_text(alike->second), " are two classes");
  return without_classes(labels, unlabelled);
}

Labels Source::complete_labels(const std::string& column) const {
  const DataFrame table = with_columns({column});
  const auto [labels, gaps] = LabelColumn(table.column(column), named().unlabelled);
  if (gaps.empty()) return without_classes(labels, named().unlabelled);
  const std::string_view mark = table.column(column).written(gaps[0]);
  fail<FileError>(
      table.place(gaps[0]), ", column ", quoted_text(column), ": ",
      mark.empty() ? "an empty cell" : quoted_text(mark),
      " is not a label; name it in the unlabelled option to allow rows without a class");
}

Tags Source::tags() const {
  if (named().format == FileFormat::libsvm) return tags_from_lists(names_in(cells.column("label")));
  if (tag_columns.empty()) refuse("has no tags");
  return Tags(reading([&] { return numbers_in<float>(cells, tag_columns); }), tag_columns);
}

}  // namespace mensura::detail
