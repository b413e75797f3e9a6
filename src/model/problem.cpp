#include "problem.hpp"

#include "../table/column_evidence.hpp"
#include "../table/find_type.hpp"
#include "../table/fit_column.hpp"
#include "../table/ranges.hpp"

namespace mensura::detail {
namespace {

/// Whether most groups last for over half of the time, as the items of a shop do. Then no fold can
/// hold out both.
bool groups_span_the_time(const Relations& relations) {
  std::map<Index, std::pair<double, double>> spans;
  for (std::size_t row = 0; row < relations.groups.size() && relations.has_time(); ++row) {
    const double time = relations.order[row];
    auto& [first, last] = spans.try_emplace(relations.groups[row], time, time).first->second;
    first = std::min(first, time);
    last = std::max(last, time);
  }
  const auto is_long = [](const auto& entry) {
    return entry.second.second - entry.second.first > 0.5;
  };
  return 2 * std::ranges::count_if(spans, is_long) > std::ssize(spans);
}

}  // namespace

Problem::Problem(Sources sources, const FitOptions& options, const Learners& learners,
                 LabelNeed need)
    : Sources(std::move(sources)),
      options_(&options),
      learners_(&learners),
      encoder_options_(options.encoder.value_or(EncoderOptions{})),
      is_raw_table_(rows.is_raw_table()) {
  const std::optional<std::string> label = take_supervision(need);
  if (label && rows.has(*label)) rows = std::move(rows).with_roles({.label = label});
  if (rows.has_array() && !is_plain_array()) rows = rows.as_table();
  SchemaOptions named = roles_in(rows, options, label);
  if (queries) named.time.reset();
  named.seeks_relations = is_raw_table_ && !queries && supervision.has_value();
  named.workers = Workers(control);
  const DataFrame cells = rows.with_columns(rows.columns());
  for (const auto& [name, type] : encoder_options_.types) {
    if (!rows.has(name))
      fail<OptionError>(rows.name(), ": has no column ", quoted_text(name), " to give the type ",
                        to_string(type));
  }
  schema_ = rows.has_array() ? named_roles(cells, named)
                             : infer_schema(cells, named, {known_rows(), outcomes()});
  if (!rows.has_array() && !schema_.name(ColumnRole::input))
    rows.refuse("has no column left to learn a distance from");
  queries ? find_relations_of_queries(*queries) : find_relations_of_rows();
  if (!queries) find_partitions();
  schema_.ranges = ranges_of(input(rows, {}).sample(), schema_);
}

/// Returns the column of the labels or the targets, if there is one.
std::optional<std::string> Problem::take_supervision(LabelNeed need) {
  std::optional<std::string> label = rows.named().label;
  if (!label && rows.named().format == FileFormat::libsvm && rows.tag_columns.empty())
    label = rows.usual_label;
  if (queries && !supervision.has_value()) {
    supervision = Matches::one_to_one(queries->rows(), rows.rows(), DataFile(*queries).ids(),
                                      DataFile(rows).ids());
  } else if (const std::optional<std::string>& target = options_->target) {
    const DataFrame cells = rows.with_columns({*target});
    supervision = TargetsWithGaps{
        targets_in(cells, column_of_type(cells, *target, ColumnType::number, encoder_options_),
                   GapMarks(encoder_options_.missing))};
  } else if (!supervision.has_value() && need == LabelNeed::certain) {
    if (label || rows.tag_columns.empty()) {
      read_labels_from(label.emplace(rows.label_column()));
    } else {
      supervision = rows.tags();
    }
  } else if (!supervision.has_value() && need == LabelNeed::likely) {
    label = rows.likely_label();
  }

  if (const auto* const given = supervision.get_if<TargetsWithGaps>()) {
    check_one_per_row(given->values.rows(), rows.rows(), "targets");
    std::tie(some_rows_, supervision) = known_targets(given->values, rows.name(), warnings);
  }
  if (const auto* const given = supervision.get_if<Labels>()) {
    check_one_per_row(given->size(), rows.rows(), "labels");
    if (need == LabelNeed::certain && (given->find("") || !options_->unlabelled.empty())) {
      const Labels labels = without_classes(*given, options_->unlabelled);
      supervision = labels.select(some_rows_.emplace(labels.rows_except({""})));
    }
  }
  if (size() == 0 && (some_rows_ || has<Labels>()))
    fail<DataError>(rows.name(), ": no row has a label or a target",
                    label ? " in column " + quoted_text(*label) : "");
  if (const auto* const targets = supervision.get_if<Targets>()) {
    check_one_per_row(targets->size(), size(), "targets");
    Report repeated;
    tamed_targets_ = tamed(*targets, repeated);
  }
  if (const auto* const tags = supervision.get_if<Tags>())
    check_one_per_row(tags->size(), size(), "tags");
  return label;
}

MeanSupervision Problem::outcomes() const {
  if (tamed_targets_) return &*tamed_targets_;
  return visit_supervision([](const auto& given) { return mean_supervision(given); }, supervision);
}

std::vector<Index> Problem::known_rows() const {
  return some_rows_ ? *some_rows_ : first_indices(rows.rows());
}

/// Up to so many, and fewer if they are wide, as numbers or NaN.
Matrix<double> Problem::first_rows(Index most) const {
  const std::vector<Index> first = first_indices(std::min(
      {rows.rows(), most, (Index{1} << 22) / (rows.array_columns() + rows.cells.cols() + 1) + 2}));
  if (rows.has_array()) return rows.numbers<double>().with_gaps().gather(first);
  Source some = rows;
  some.cells = rows.cells.select(first);
  return input(some, {}).rows<double>().read_all();
}

/// Whether all columns of the array, and no others, are inputs as they stand. Then it may be
/// streamed, in memory that does not grow with its rows.
bool Problem::is_plain_array() const {
  const bool has_named_columns =
      !encoder_options_.types.empty() || (!queries && (options_->groups || options_->time));
  std::vector<std::string> others = rows.open_columns();
  std::erase(others, rows.named().label);
  if (has_named_columns || !others.empty()) return false;
  if (is_sparse() || rows.rows() == 0) return true;
  const Matrix<double> first = first_rows(1024);
  return std::ranges::all_of(first.colwise(), [](const auto& column) {
    return counting_of(ColumnKeys({column.begin(), column.end()})) == Counting::none;
  });
}

void Problem::take_named_relations(const Source& source, const std::vector<Index>& places) {
  const FitOptions& options = *options_;
  if (options.groups && !options.group_of_row.empty())
    fail<OptionError>("the groups option and the group_of_row option exclude each other");
  if (options.groups && options.groups == source.named().label)
    fail<OptionError>(
        "the groups option names the label column; to hold out whole classes, set the goal "
        "option to new-classes");
  for (const std::optional<std::string>& name : {options.groups, options.time}) {
    if (name && !source.has(*name)) source.refuse("has no column ", quoted_text(*name));
  }
  if (!options.group_of_row.empty()) {
    check_one_per_row(std::ssize(options.group_of_row), source.rows(), "groups");
    const Labels names = Labels(options.group_of_row).select(places);
    schema_.had_group_list = true;
    relations_.group_column.clear();
    relations_.groups.clear();
    for (Index row = 0; row < names.size(); ++row)
      relations_.groups.push_back(names[row].empty() ? names.class_count() + row
                                                     : names.codes()[row]);
  }
  const auto are_all_one = [](const auto& values) {
    return !values.empty() && std::ranges::min(values) == std::ranges::max(values);
  };
  if (are_all_one(relations_.groups))
    fail<DataError>(source.name(), ": all rows are in one group, so none could be held out");
  if (are_all_one(relations_.order))
    fail<DataError>(source.name(), ": all rows have one time, so none could be held out");
}

/// A column that names groups is joined to the learned metric afterwards. Where the metric must
/// have a given form, or is judged on the latest rows of the same groups, it is a category as any.
void Problem::find_relations_of_rows() {
  constexpr Index widest = 1000;
  if (rows.has_array() && options_->group_of_row.empty()) return;
  const std::vector<Index> places = known_rows();
  relations_ = relations_in(rows.cells, schema_, places);
  take_named_relations(rows, places);
  if (std::ranges::none_of(schema_.columns, &ColumnSchema::names_groups)) return;
  const bool do_span = groups_span_the_time(relations_);
  if (do_span && !options_->time) {
    relations_.order.clear();
  } else if (do_span) {
    relations_.groups.clear();
    schema_.group_column.clear();
  }
  if (relations_.groups.empty() || learners_->has("dimensions") || learners_->start() ||
      rows.cells.cols() > widest) {
    for (ColumnSchema& column : schema_.columns) column.names_groups = false;
  }
}

void Problem::find_partitions() {
  Labels names(options_->partitions);
  if (names.size() == 0 && options_->partition)
    names = names_in(rows.cells.column(*options_->partition), true);
  if (names.class_count() < 2) return;
  check_one_per_row(names.size(), rows.rows(), "partitions");
  for (const Index row : known_rows()) relations_.partitions.push_back(names.codes()[row]);
}

/// The groups and the times are theirs.
void Problem::find_relations_of_queries(Source& asking) {
  const SchemaOptions named = roles_in(asking, *options_, {});
  std::vector<std::string> columns;
  for (const std::optional<std::string>& name : {named.groups, named.time}) {
    if (name) columns.push_back(*name);
  }
  const DataFrame cells = asking.with_columns(columns);
  const std::vector<Index> places = first_indices(asking.rows());
  relations_ = relations_in(
      cells,
      infer_schema(cells, {.groups = named.groups, .time = named.time, .seeks_relations = false},
                   {places}),
      places);
  take_named_relations(asking, places);
  if (named.time && !rows.has(*named.time))
    asking = std::move(asking).with_roles({.ignore = {*named.time}});
  if (!relations_.groups.empty())
    supervision = supervision.get_if<Matches>()->with_groups(Labels(relations_.groups));
}

bool Problem::has_text_or_gaps() const {
  bool is_found = std::ranges::any_of(schema_.columns, [](const ColumnSchema& column) {
    return column.role == ColumnRole::input &&
           (column.type != ColumnType::number || column.spelling.has_gaps);
  });
  if (!rows.has_array() || is_sparse()) return is_found;
  rows.numbers<double>().with_gaps().in_blocks([&](const Matrix<double>& block, Index /*first*/) {
    is_found = is_found || std::ranges::any_of(values_of(block), is_nan<double>);
  });
  return is_found;
}

bool Problem::needs_encoder() const {
  const EncoderOptions& given = encoder_options_;
  const bool is_only_for_marks = given.decimal && given.types.empty() && given.missing.empty();
  return (options_->encoder && !is_only_for_marks) || (!rows.has_array() && has_text_or_gaps()) ||
         (queries && !queries->has_array() &&
          detail::has_text_or_gaps(input(*queries, {}).frame()));
}

bool Problem::is_encoded_for(const Learner& learner) const {
  if (needs_encoder()) return true;
  if ((learner.name != "auto" && learner.name != "adaptive-rkml" &&
       learner.name != "column-weights" && learner.name != "network") ||
      is_sparse() || queries)
    return false;
  if (!is_raw_table_) return has_text_or_gaps();
  if (learners_->has("scaling")) return false;
  // `Auto` decides by itself how to scale columns that may share a unit.
  const Rows<double> all = input(rows, {}).rows<double>();
  return learner.name != "auto" || !(looks_like_embeddings(all) || may_share_a_unit(all));
}

/// Automatic: if float would blur some column of the first rows, or fail to hold it.
bool Problem::is_in_double(bool is_encoded) const {
  if (const std::optional<Precision> given = learners_->precision())
    return given == Precision::float64;
  const Matrix<double> first = is_encoded ? Matrix<double>() : first_rows(4096);
  if (first.rows() == 0) return false;
  Eigen::ArrayXd low = first.row(0);
  Eigen::ArrayXd high = low;
  for (const auto& row : first.rowwise()) {  // A pass for each column would miss the cache.
    low = low.min(row.transpose().array());
    high = high.max(row.transpose().array());
  }
  const Eigen::ArrayXd range = high - low;
  const Eigen::ArrayXd extent = high.max(-low);
  return (extent > 1e30 || (range > 0 && (range < 1e-3 * extent || extent < 1e-25))).any();
}

DataFrame Problem::table() const {
  DataFrame cells = input(rows, {}).frame();
  if (some_rows_ && size() < rows.rows()) cells = cells.select(*some_rows_);
  if (queries) cells.append(input(*queries, {}).frame());
  return cells;
}

TableEncoder Problem::fit_encoder(const DataFrame& table, std::span<const Learner> learners,
                                  ModelReport& report) const {
  EncoderOptions options = encoder_options_;
  if (!options.mean_targets)
    options.mean_targets =
        !learners.empty() && std::ranges::all_of(learners, &Learner::takes_mean_targets);
  std::vector<ColumnSchema> columns = schema_.columns;
  std::erase_if(columns, [](const ColumnSchema& column) {
    return column.role != ColumnRole::input && column.role != ColumnRole::left_out;
  });
  if (rows.has_array()) columns = infer_inputs(table, nullptr, options).columns;
  const std::optional<Ballots> ballots = ballots_of(outcomes());
  const FittedEncoder fitted =
      fit_columns(table, columns, ballots ? &*ballots : nullptr, options, Workers(control));
  add_encoding(fitted.report, report);
  report.columns = fitted.encoder.columns();
  if (learners_->is("scaling", "standardize"))
    report.warnings.push_back(
        {Warning::Kind::option_reduced, 1,
         "the scaling option standardize was not used: encoded columns share a unit"});
  return fitted.encoder;
}

Metadata Problem::metadata(const std::optional<TableEncoder>& encoder) const {
  Metadata metadata{.encoder = encoder, .schema = schema_};
  if (!encoder && rows.array_names) metadata.columns = rows.array_names->classes();
  if (!encoder && !rows.has_array() && schema_.has_names)
    metadata.columns = schema_.names(ColumnRole::input);
  if (options_->partition) metadata.notes[Metadata::partition_note] = *options_->partition;
  return metadata;
}

Input Problem::input(const Source& source, const std::optional<TableEncoder>& encoder) const {
  const Index width =
      rows.has_array() ? rows.array_columns() : std::ssize(schema_.names(ColumnRole::input));
  return {source,
          std::make_shared<const Reading>(metadata(encoder),
                                          encoder ? encoder->output_dimension() : width),
          control};
}

void Problem::describe(ModelReport& report) const {
  report.rows = size();
  const std::vector<Warning> left_out = left_out_warnings(schema_, encoder_options_);
  report.warnings.insert(report.warnings.begin(), left_out.begin(), left_out.end());
  describe_reading(schema_, report);
}

}  // namespace mensura::detail
