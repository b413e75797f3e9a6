#pragma once

#include "../table/column_roles.hpp"
#include "input.hpp"
#include "learners.hpp"

namespace mensura::detail {

/// Finds the columns that give the groups and the time of some rows, and takes those out of the
/// inputs that must not be learned from. It borrows its arguments.
class RoleFinder {
 public:
  struct Findings {
    Relations relations{};
    std::map<std::string, ColumnType> types{};  ///< What only an encoder can carry out.
    Report report{};
  };

  /// `supervision` is about `some` rows of `input`, or else all.
  RoleFinder(Input& input, const std::optional<std::vector<Index>>& some,
             const Supervision& supervision, const FitOptions& options)
      : input_(input),
        supervision_(supervision),
        options_(options),
        encoder_(options.encoder.value_or(EncoderOptions{})) {
    // An array may be streamed, in memory that does not grow with its rows.
    if (!input.is_array() || !options.group_of_row.empty())
      rows_ = some ? *some : first_indices(input.size());
  }

  /// Only what the options name.
  Findings named() && {
    take_named();
    return std::move(found_);
  }

  Findings all() && {
    if (!options_.queries) take_named();
    if (input_.is_sparse() || input_.size() == 0) return std::move(found_);
    if (input_.is_array()) leave_out_counters();
    if (!input_.is_raw_table() || rows_.empty()) return std::move(found_);
    const std::optional<Ballots> ballots = ballots_of(supervision_);
    read_profiles();
    leave_out_labels();
    if (!options_.queries && supervision_.has_value() && found_.relations.order.empty())
      find_time();
    if (ballots) find_groups(*ballots);
    for (const ColumnProfile& column : profiles_) {
      if (column.is_type_given || !is_input(column.name)) continue;
      if (column.type == ColumnType::id) leave_out_id(column.name);
      if (column.type == ColumnType::category && column.numbers[0])
        found_.types[column.name] = column.type;
      if (ballots) find_codes(column, *ballots);
    }
    return std::move(found_);
  }

 private:
  static std::optional<Ballots> ballots_of(const Supervision& supervision) {
    if (const auto* const labels = supervision.get_if<Labels>()) return Ballots(*labels);
    if (const auto* const targets = supervision.get_if<Targets>()) return Ballots(*targets);
    return std::nullopt;
  }

  [[nodiscard]] ColumnProfile profile_of(const std::string& column) const {
    return {input_.cells({column}, rows_), column, encoder_};
  }

  void take_named() {
    Relations& relations = found_.relations;
    if (options_.groups && !options_.group_of_row.empty())
      fail<OptionError>("the groups option and the group_of_row option exclude each other");
    if (!options_.group_of_row.empty()) {
      check_one_per_row(std::ssize(options_.group_of_row), input_.size(), "groups");
      relations.groups = ColumnProfile::groups_of(Labels(options_.group_of_row).select(rows_));
    }
    if (options_.groups) {
      if (options_.groups == input_.roles().label)
        fail<OptionError>(
            "the groups option names the label column; to hold out whole classes, set the goal "
            "option to new-classes");
      relations.groups = profile_of(relations.group_column = *options_.groups).groups();
      if (options_.groups != input_.roles().id) input_.set_roles({}, {}, {*options_.groups});
    }
    if (!relations.groups.empty() &&
        std::ranges::min(relations.groups) == std::ranges::max(relations.groups))
      fail<DataError>(input_.name(), ": all rows are in one group, so none could be held out");
    if (!options_.time) return;
    const ColumnProfile column = profile_of(relations.time_column = *options_.time);
    for (Index i = 0; i < std::ssize(rows_); ++i) {
      if (!column.numbers[i] && !column.texts[i].empty())
        fail<DataError>(input_.name(), ", column ", quoted_text(column.name), ": ",
                        quoted_text(column.texts[i]),
                        " is no date, time or number, as the time option needs");
    }
    if (column.texts.class_count() < 2)
      fail<DataError>(input_.name(), ": all rows have one time, so none could be held out");
    relations.set_times(column.values());
  }

  /// Of an array, by its first rows.
  void leave_out_counters() {
    const Matrix<double> first = input_.first_rows(1024);
    for (Index j = 0; j < first.cols(); ++j) inputs_.push_back(concat("column ", j + 1));
    for (Index j = 0; j < first.cols(); ++j) {
      const std::string name = concat("column ", j + 1);
      const auto column = first.col(j);
      const auto is_whole = [](double value) { return value == std::floor(value); };
      if (!encoder_.types.contains(name) && std::ranges::all_of(column, is_whole) &&
          is_counter(CellCensus({column.begin(), column.end()})))
        leave_out_id(name);
    }
  }

  /// Reads in full only the columns that may have a role, by their names or by a sample of the
  /// rows.
  void read_profiles() {
    constexpr Index most_sampled =
        200;  // Wider rows are measurements, with a few others at the ends.
    inputs_ = input_.inputs();
    std::vector<std::string> wanted;
    std::vector<std::string> sampled;
    for (Index j = 0, count = std::ssize(inputs_); j < count; ++j) {
      const ColumnName name(inputs_[j]);
      if (name.is_like_id() || name.is_like_time() || is_label_name(inputs_[j])) {
        wanted.push_back(inputs_[j]);
      } else if (count <= most_sampled || j < 3 || j >= count - 3) {
        sampled.push_back(inputs_[j]);
      }
    }
    Random random(0);
    const std::vector<Index> places = thinned(first_indices(std::ssize(rows_)), 4000, random);
    std::vector<Index> rows;
    for (const Index place : places) rows.push_back(rows_[place]);
    const DataFrame sample = input_.cells(sampled, rows);
    const Supervision of_sample = visit_supervision(
        [&]<class T>(const T& given) -> Supervision {
          if constexpr (OneOf<T, Labels, Targets, Tags>) return given.select(places);
          return {};
        },
        supervision_);
    const std::optional<Ballots> ballots = ballots_of(of_sample);
    for (const std::string& name : sampled) {
      const ColumnProfile column(sample, name, encoder_);
      const bool is_whole = column.has_whole_numbers();
      if (column.type == ColumnType::number) numeric_.push_back(name);
      if (column.type != ColumnType::number ||
          (is_whole && column.texts.class_count() == std::ssize(rows)) ||
          is_supervision(column, of_sample) ||
          (is_whole && ballots && Agreement(column.values(), *ballots).is_unordered()))
        wanted.push_back(name);
    }
    if (const std::optional<std::string>& id = input_.roles().id; id && input_.has(*id))
      wanted.push_back(*id);
    const DataFrame table = wanted.empty() ? DataFrame() : input_.cells(wanted, rows_);
    for (const std::string& name : wanted) profiles_.emplace_back(table, name, encoder_);
  }

  static bool is_label_name(const std::string& name) {
    return is_word(name, "label") || is_word(name, "class") || is_word(name, "target");
  }

  [[nodiscard]] bool is_supervised_elsewhere() const {
    return options_.supervision.has_value() || options_.queries || options_.matches;
  }

  /// Where labels usually stand, or under the name of an id, the classes may have other names.
  [[nodiscard]] bool is_supervision(const ColumnProfile& column,
                                    const Supervision& supervision) const {
    const bool may_be_renamed = ColumnName(column.name).is_like_id() ||
                                (is_supervised_elsewhere() && column.name == inputs_.back());
    return visit_supervision(
        [&]<class T>(const T& given) {
          if constexpr (OneOf<T, Labels, Targets, Tags>)
            return repeats(column, given, may_be_renamed);
          return false;
        },
        supervision);
  }

  void leave_out_labels() {
    for (const ColumnProfile& column : profiles_) {
      const std::string& name = column.name;
      if (column.is_type_given || !is_input(name)) continue;
      const bool is_named_so =
          is_supervised_elsewhere() ? is_label_name(name) : is_word(name, "label");
      if ((is_named_so || is_supervision(column, supervision_)) && leave_out(name))
        found_.report.warnings.push_back(
            {Warning::Kind::label_leak, 1,
             concat("column ", quoted_text(name),
                    is_named_so ? " is named as labels are" : " alone gives the answer away",
                    ", and was left out; to overrule that, give its type in the types option")});
    }
  }

  /// Of several columns, the one with the finest times.
  void find_time() {
    const ColumnProfile* best = nullptr;
    for (const ColumnProfile& column : profiles_) {
      if (is_time_order(column) &&
          (best == nullptr || column.texts.class_count() > best->texts.class_count()))
        best = &column;
    }
    if (best == nullptr) return;
    Relations timed = found_.relations;
    timed.set_times(best->values());
    timed.time_column = best->name;
    // Where the classes were collected one after another, the latest rows cannot judge a vote.
    if (const auto* const labels = supervision_.get_if<Labels>()) {
      const Split split = make_folds(timed, *labels, 5, 0).split(0);
      const Labels earlier = labels->select(split.train);
      const auto is_known = [&](Index row) { return earlier.find((*labels)[row]).has_value(); };
      if (2 * std::ranges::count_if(split.test, is_known) < std::ssize(split.test)) return;
    }
    found_.relations = std::move(timed);
  }

  /// A column that is not named like an id must also fix most of the other numbers. Then little is
  /// lost with it, even if new rows are of the same groups.
  [[nodiscard]] bool names_groups(const ColumnProfile& column, const Ballots& ballots) const {
    if (column.is_type_given || !may_name_groups(column, ballots)) return false;
    if (ColumnName(column.name).is_like_id()) return true;
    Random random(0);
    const std::vector<std::string> others = thinned(numeric_, 15, random);
    const DataFrame table = input_.cells(others, rows_);
    const auto is_fixed = [&](const std::string& other) {
      return fixes(column, {table, other, encoder_});
    };
    return 2 * std::ranges::count_if(others, is_fixed) > std::ssize(others);
  }

  /// Rows with one id are a group too. Of several columns, that of the largest groups decides.
  void find_groups(const Ballots& ballots) {
    Relations& relations = found_.relations;
    Index fewest = relations.groups.empty() ? std::ssize(rows_) : 0;
    for (const ColumnProfile& column : profiles_) {
      if (column.name != input_.roles().id) {
        if (!names_groups(column, ballots) || !leave_out(column.name)) continue;
        found_.report.notes.push_back(
            concat("column ", quoted_text(column.name),
                   " names groups of rows that share their answer, and "
                   "is no input; to overrule that, give its type in the types option"));
      }
      if (column.texts.class_count() >= fewest || column.texts.class_count() < 2) continue;
      fewest = column.texts.class_count();
      relations.groups = column.groups();
      relations.group_column = column.name;
    }
  }

  /// In a group, or over time, any number that stays put would seem to be a code.
  void find_codes(const ColumnProfile& column, const Ballots& ballots) {
    if (!found_.relations.groups.empty() || !found_.relations.order.empty() ||
        !column.has_whole_numbers() || !Agreement(column.values(), ballots).is_unordered())
      return;
    found_.types[column.name] = ColumnType::category;
    found_.report.notes.push_back(concat("the order of the numbers in column ",
                                         quoted_text(column.name),
                                         " says nothing, so they are taken as categories; to "
                                         "overrule that, give its type in the types option"));
  }

  /// Where there is an encoder anyway, it lists the column.
  void leave_out_id(const std::string& column) {
    if (leave_out(column, !input_.is_array() && input_.has_text_or_gaps()))
      found_.report.warnings.push_back(unused_id(column));
  }

  [[nodiscard]] bool is_input(const std::string& column) const {
    return std::ranges::count(inputs_, column) > 0;
  }

  /// False if it is no input, or the only one. Without a header, only an encoder can pass it over.
  bool leave_out(const std::string& column, bool by_encoder = false) {
    if (inputs_.size() < 2 || std::erase(inputs_, column) == 0) return false;
    if (input_.has_header() && !by_encoder) {
      input_.set_roles({}, {}, {column});
    } else {
      found_.types[column] = ColumnType::id;
    }
    return true;
  }

  Input& input_;
  std::vector<Index> rows_;
  const Supervision& supervision_;
  const FitOptions& options_;
  EncoderOptions encoder_;
  std::vector<std::string> inputs_;
  std::vector<std::string> numeric_;  // Among those.
  std::vector<ColumnProfile> profiles_;
  Findings found_;
};

}  // namespace mensura::detail
