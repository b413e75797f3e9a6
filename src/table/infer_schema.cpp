#include "infer_schema.hpp"

#include <mensura/data/tags.hpp>
#include <mensura/split/folds.hpp>

#include "column_evidence.hpp"
#include "find_type.hpp"

namespace mensura::detail {
namespace {

constexpr const char* copy_reason = "it copies the supervision";

Warning left_out(Warning::Kind kind, const std::string& name, const char* cause) {
  return {kind, 1,
          concat("column ", quoted_text(name), ' ', cause,
                 ", and was left out; to keep it, give its type in the types option")};
}

/// One run of the inference. It borrows its arguments.
class SchemaFinder {
 public:
  /// `ballots` are of the known rows, or null.
  SchemaFinder(const DataFrame& table, Schema schema, const EncoderOptions& options,
               const KnownOutcomes& known, const Ballots* ballots, Workers workers)
      : workers_(std::move(workers)),
        table_(&table),
        schema_(std::move(schema)),
        options_(&options),
        known_(&known),
        ballots_(ballots),
        marks_(options.missing),
        outcomes_(ballots != nullptr ? ballots->dense(first_indices(ballots->size()), 8)
                                     : Matrix<double>()) {}

  Schema take() && { return std::move(schema_); }

  void find_types() {
    for (ColumnSchema& column : schema_.columns) {
      if (column.role != ColumnRole::input) continue;
      workers_.check_stop();
      column = find_type(*table_, column.name, *options_);
      if (column.type == ColumnType::id) column.role = ColumnRole::left_out;
      if (ballots_ != nullptr) keep_spellings_apart(column);
    }
    for (ColumnSchema* const column : open_inputs()) judge_counting(*column);
  }

  void leave_out_copies() {
    for (ColumnSchema& column : schema_.columns) {
      if (column.role == ColumnRole::input && !is_given(column) && is_copy(column))
        leave_out(column, copy_reason);
    }
  }

  /// Of several columns, the one with the finest times.
  void find_time() {
    Index most = 0;
    for (const ColumnSchema& column : schema_.columns) {
      const bool is_time = column.type == ColumnType::date || column.type == ColumnType::time ||
                           (column.type == ColumnType::number && is_called_a_time(column.name));
      if (column.role != ColumnRole::input || !is_time) continue;
      const ColumnKeys keys = keys_of(column);
      if (!is_in_order(keys) || keys.distinct() <= most || !latest_can_judge(keys)) continue;
      most = keys.distinct();
      schema_.time_column = column.name;
    }
  }

  /// Of several columns, that of the largest groups is held out. In a group any number that stays
  /// put seems to name it, so numbers count only where no text does, and then only the finest.
  void find_groups() {
    std::vector<std::pair<Index, ColumnSchema*>> texts;
    std::pair<Index, ColumnSchema*> finest{0, nullptr};
    for (ColumnSchema* const column : open_inputs()) {
      if (column->type != ColumnType::category && column->type != ColumnType::number) continue;
      const ColumnKeys keys = keys_of(*column);
      if (keys.are_ordered && !keys.are_whole) continue;
      const Index count = keys.distinct();
      if (!names_groups(*column, keys, count)) continue;
      if (!keys.are_ordered) texts.emplace_back(count, column);
      if (keys.are_ordered && count > finest.first) finest = {count, column};
    }
    if (texts.empty() && finest.second != nullptr) texts.push_back(finest);
    if (texts.empty() || !has_varying_input(texts)) return;
    for (const auto& [count, column] : texts) {
      column->type = ColumnType::category;
      column->names_groups = true;
      column->reason = "its values name groups of rows that share their answer";
    }
    schema_.group_column = std::ranges::min(texts, {}, &decltype(finest)::first).second->name;
  }

  /// Whole numbers whose values say something, and whose order nothing, as with postcodes.
  void find_codes() {
    for (ColumnSchema* const column : open_inputs()) {
      if (column->type != ColumnType::number) continue;
      const ColumnKeys keys = keys_of(*column);
      if (!keys.are_whole || !Agreement(keys.keys, *ballots_).is_unordered()) continue;
      column->type = ColumnType::category;
      column->reason = "the order of its numbers says nothing";
    }
  }

  /// Rows with one id are a group.
  void group_by_id() {
    const std::optional<std::string> id = schema_.name(ColumnRole::id);
    if (!id) return;
    const Index count = keys_of(*schema_.find(*id)).distinct();
    if (count >= 2 && count < std::ssize(known_->rows)) schema_.group_column = *id;
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }

 private:
  [[nodiscard]] bool is_given(const ColumnSchema& column) const {
    return options_->types.contains(column.name);
  }

  [[nodiscard]] ColumnKeys keys_of(const ColumnSchema& column) const {
    workers_.check_stop();
    return {*table_, column, marks_, known_->rows};
  }

  /// The inputs whose type is not given. Wide rows are measurements, with any others at their ends.
  std::vector<ColumnSchema*> open_inputs() {
    constexpr Index widest = 200;
    constexpr Index at_an_end = 3;
    std::vector<ColumnSchema*> open;
    for (Index j = 0, count = std::ssize(schema_.columns); j < count; ++j) {
      ColumnSchema& column = schema_.columns[j];
      const bool is_inside = count > widest && j >= at_an_end && j < count - at_an_end;
      if (column.role == ColumnRole::input && !is_given(column) &&
          (!is_inside || column.type != ColumnType::number))
        open.push_back(&column);
    }
    return open;
  }

  /// Unless it is the only input.
  void leave_out(ColumnSchema& column, const char* reason) {
    if (std::ranges::count(schema_.columns, ColumnRole::input, &ColumnSchema::role) < 2) return;
    column.role = ColumnRole::left_out;
    column.reason = reason;
  }

  void keep_spellings_apart(ColumnSchema& column) const {
    const bool may_name = column.type == ColumnType::category ||
                          (column.type == ColumnType::number && !is_given(column));
    if (!may_name || column.spelling.is_exact ||
        !spellings_differ(table_->column(column.name), known_->rows, outcomes_))
      return;
    column.type = ColumnType::category;
    column.spelling.is_exact = true;
    column.reason = "the supervision shows that its spellings differ";
  }

  /// Whether any other input says something of the supervision by itself.
  bool others_tell(const ColumnSchema& column) {
    return std::ranges::any_of(open_inputs(), [&](const ColumnSchema* other) {
      return other != &column && tells_of(keys_of(*other), outcomes_);
    });
  }

  /// Numbers that rise with the rows may be a serial number, or a year or a dose. They stay if the
  /// supervision follows them. But in a table that is sorted by class, any such numbers give the
  /// class away, so if other columns tell it too, they cannot be trusted.
  void judge_counting(ColumnSchema& column) {
    if (column.type != ColumnType::number) return;
    const Counting counting = counting_of({*table_, column, marks_, first_indices(table_->rows())});
    if (counting == Counting::none) return;
    const ColumnKeys keys = keys_of(column);
    const bool tells =
        ballots_ != nullptr && counting != Counting::row_number && tells_of(keys, outcomes_);
    const bool is_suspect = tells && ballots_->are_classes() &&
                            Agreement(keys.keys, *ballots_).gives_away(false, *ballots_) &&
                            others_tell(column);
    if (counting != Counting::steps && (!tells || is_suspect))
      leave_out(column, "it numbers the rows");
    if (counting == Counting::steps && is_suspect)
      fail<DataError>(table_->source(), ": column ", quoted_text(column.name),
                      " rises from row to row, and the rows are sorted by class; if it numbers the "
                      "rows, name it in the ignore option, and if it is a measurement, give its "
                      "type in the types option");
  }

  /// Labels under other names are a copy too, unless nothing else tells of them.
  bool is_copy(const ColumnSchema& column) {
    const DataFrame::Column& cells = table_->column(column.name);
    const std::vector<Index>& rows = known_->rows;
    const auto equals = [&](const std::function<double(Index)>& value) {
      for (Index i = 0; i < std::ssize(rows); ++i) {
        const double own = cells.number(rows[i]).value_or(0);
        if (std::abs(own - value(i)) > 1e-6 * std::abs(own)) return false;
      }
      return column.type == ColumnType::number;
    };
    if (const auto* const targets = std::get_if<const Targets*>(&known_->supervision)) {
      const Matrix<double>& values = (*targets)->values();
      return std::ranges::any_of(first_indices(values.cols()), [&](Index t) {
        return equals([&](Index i) { return values(i, t); });
      });
    }
    if (const auto* const tags = std::get_if<const Tags*>(&known_->supervision)) {
      const std::vector<std::string>& names = (*tags)->names();
      const Index tag = std::ranges::find(names, column.name) - names.begin();
      return tag < std::ssize(names) && equals([&](Index i) {
               return static_cast<double>(std::ranges::count((**tags)[i], tag, &Tags::Entry::tag));
             });
    }
    const auto* const labels = std::get_if<const Labels*>(&known_->supervision);
    if (labels == nullptr || (*labels)->class_count() < 2) return false;
    Labels texts;
    for (const Index row : rows) {
      texts.push_back(cells[row].text());
      if (texts.codes().back() != (*labels)->codes()[texts.size() - 1]) return false;
    }
    return texts.spelled_as(**labels) == **labels ||
           (2 * texts.class_count() <= texts.size() && others_tell(column));
  }

  /// Where the classes were collected one after another, the latest rows cannot judge a vote.
  [[nodiscard]] bool latest_can_judge(const ColumnKeys& times) const {
    const auto* const given = std::get_if<const Labels*>(&known_->supervision);
    if (given == nullptr) return true;
    const Labels& labels = **given;
    Relations timed;
    timed.set_times(times.times());
    const Split split = make_folds(timed, labels, 5, 0).split(0);
    const Labels earlier = labels.select(split.train);
    const auto is_known = [&](Index row) { return earlier.find(labels[row]).has_value(); };
    return 2 * std::ranges::count_if(split.test, is_known) >= std::ssize(split.test);
  }

  /// Whether the column names the person or the thing that several rows are about: it has many more
  /// values than there are classes, and yet nearly determines the supervision. A few values, words,
  /// or numbers in order are more often a feature, so those must also fix most other numbers.
  bool names_groups(const ColumnSchema& column, ColumnKeys keys, Index count) {
    constexpr Index fewest = 8;
    constexpr Index many = 20;
    constexpr Index most_others = 15;
    const bool are_ordered = std::exchange(keys.are_ordered, false);
    if (count < fewest || (ballots_->are_classes() && 2 * count < 3 * ballots_->columns()) ||
        !fixes(keys, *ballots_))
      return false;
    keys.are_ordered = are_ordered;
    if (count >= many && fixes(keys, *ballots_) &&
        !CellCensus(table_->column(column.name), marks_).has_many_words())
      return true;
    std::vector<ColumnSchema*> others = open_inputs();
    std::erase_if(others, [&](const ColumnSchema* other) {
      return other == &column || other->type != ColumnType::number;
    });
    Random random(0);
    others = thinned(others, most_others, random);
    const auto is_fixed = [&](const ColumnSchema* other) { return fixes(keys, keys_of(*other)); };
    return 2 * std::ranges::count_if(others, is_fixed) > std::ssize(others);
  }

  /// Beside these columns of groups.
  [[nodiscard]] bool has_varying_input(
      const std::vector<std::pair<Index, ColumnSchema*>>& groups) const {
    return std::ranges::any_of(schema_.columns, [&](const ColumnSchema& column) {
      return column.role == ColumnRole::input &&
             std::ranges::count(groups, &column, &std::pair<Index, ColumnSchema*>::second) == 0 &&
             keys_of(column).distinct() > 1;
    });
  }

  Workers workers_;
  const DataFrame* table_;
  Schema schema_;
  const EncoderOptions* options_;
  const KnownOutcomes* known_;
  const Ballots* ballots_;
  GapMarks marks_;
  Matrix<double> outcomes_;
};

/// Its type and its spelling are found, whatever its role. Throws DataError unless it has times.
void type_as_time(ColumnSchema& column, const DataFrame& table, const EncoderOptions& options) {
  const ColumnSchema found = find_type(table, column.name, options);
  if (found.type != ColumnType::number && found.type != ColumnType::date &&
      found.type != ColumnType::time)
    fail<DataError>(table.source(), ", column ", quoted_text(column.name),
                    ": holds no dates, times or numbers, as the time option needs");
  column.type = found.type;
  column.spelling = found.spelling;
}

}  // namespace

std::optional<Ballots> ballots_of(MeanSupervision supervision) {
  const auto of = []<class Given>(Given given) -> std::optional<Ballots> {
    if constexpr (std::is_pointer_v<Given>) return Ballots(*given);
    return std::nullopt;
  };
  return std::visit(of, supervision);
}

Schema named_roles(const DataFrame& table, const SchemaOptions& options) {
  Schema schema{.has_names = table.has_names(),
                .group_column = options.groups.value_or(""),
                .time_column = options.time.value_or(""),
                .missing = options.cells.missing,
                .unlabelled = options.unlabelled};
  const Labels ignored(options.ignore);
  for (const std::string& name : table.names()) {
    ColumnSchema& column = schema.columns.emplace_back(
        ColumnSchema{.name = name, .type = ColumnType::category, .reason = "it is named so"});
    if (name == options.target) {
      column = column_of_type(table, name, ColumnType::number, options.cells);
      column.role = ColumnRole::target;
      column.reason = "it is named so";
    } else if (name == options.label) {
      column.role = ColumnRole::label;
      column.reason = "it is named so, or else is the usual column for one";
    } else if (name == options.id) {
      column.role = ColumnRole::id;
    } else if (name == options.partition) {
      column.role = ColumnRole::partition;
    } else if (name == options.groups) {
      column.role = ColumnRole::group;
    } else if (ignored.find(name)) {
      column.role = ColumnRole::ignored;
      continue;
    } else {
      column = {.name = name, .type = ColumnType::text, .reason = "it is a field of the records"};
      continue;
    }
    column.spelling.marks_are_values = has_marks_as_values(table.column(name), true);
  }

  const std::vector<std::string> inputs = schema.names(ColumnRole::input);
  for (ColumnSchema& column : schema.columns) {
    if (options.id || inputs.size() < 2 || column.role != ColumnRole::input ||
        !is_word(column.name, "id") || options.cells.types.contains(column.name))
      continue;
    const Labels ids = names_in(table.column(column.name));
    if (2 * ids.class_count() <= ids.size()) continue;  // Those name groups, if anything.
    column = {column.name, ColumnRole::left_out, ColumnType::id, {}, false, "it is called id"};
  }
  return schema;
}

Schema infer_schema(const DataFrame& table, const SchemaOptions& options,
                    const KnownOutcomes& known) {
  const std::optional<Ballots> ballots = ballots_of(known.supervision);
  SchemaFinder finder(table, named_roles(table, options), options.cells, known,
                      ballots ? &*ballots : nullptr, options.workers);
  finder.find_types();
  finder.leave_out_copies();
  const Schema& found = finder.schema();
  const bool has_votes = ballots && !std::holds_alternative<const Tags*>(known.supervision);
  if (options.seeks_relations && !options.time) finder.find_time();
  if (options.seeks_relations && has_votes && !options.groups) finder.group_by_id();
  if (options.seeks_relations && has_votes && found.group_column.empty()) finder.find_groups();
  // In a group, or over time, any number that stays put would seem to be a code.
  if (has_votes && found.group_column.empty() && found.time_column.empty()) finder.find_codes();

  Schema schema = std::move(finder).take();
  for (ColumnSchema& column : schema.columns) {
    if (column.name == options.time) type_as_time(column, table, options.cells);
  }
  return schema;
}

Schema infer_inputs(const DataFrame& table, const Ballots* ballots, const EncoderOptions& options) {
  Schema inputs;
  for (const std::string& name : table.names()) inputs.columns.push_back({name});
  const KnownOutcomes known{first_indices(table.rows())};
  SchemaFinder finder(table, std::move(inputs), options, known, ballots, 1);
  finder.find_types();
  return std::move(finder).take();
}

Warning unused_id(const std::string& name) {
  return left_out(Warning::Kind::unused_columns, name, "looks like an id");
}

std::vector<Warning> left_out_warnings(const Schema& schema, const EncoderOptions& options) {
  std::vector<Warning> warnings;
  for (const ColumnSchema& column : schema.columns) {
    if (column.role != ColumnRole::left_out || options.types.contains(column.name)) continue;
    warnings.push_back(
        column.reason != copy_reason
            ? unused_id(column.name)
            : left_out(Warning::Kind::label_leak, column.name, "alone gives the answer away"));
  }
  return warnings;
}

Relations relations_in(const DataFrame& table, const Schema& schema, std::span<const Index> rows) {
  const GapMarks marks(schema.missing);
  const auto column_called = [&](const std::string& name) {
    return name.empty() || rows.empty() || !table.find(name) ? nullptr : schema.find(name);
  };
  Relations relations;
  if (const ColumnSchema* const column = column_called(schema.group_column)) {
    ColumnSchema names = *column;
    names.type = ColumnType::category;
    relations.groups = ColumnKeys(table, names, marks, rows).groups();
    relations.group_column = column->name;
  }
  if (const ColumnSchema* const column = column_called(schema.time_column)) {
    const NumberReader read(table, *column, marks);
    for (const Index row : rows) read(row);  // Refuses a cell that is no time.
    relations.set_times(ColumnKeys(table, *column, marks, rows).times());
    relations.time_column = column->name;
  }
  return relations;
}

}  // namespace mensura::detail
