#pragma once

#include <list>
#include <map>
#include <numeric>
#include <set>

#include <mensura/core/selected_rows.hpp>
#include <mensura/io/comparison_files.hpp>
#include <mensura/io/match_file.hpp>
#include <mensura/io/model_file.hpp>

#include "output.hpp"

namespace cli {

using mensura::DataFile;
using mensura::Index;
using mensura::Labels;
using mensura::Matrix;
using mensura::Real;

struct SplitPath {
  std::string file;
  Text array{};
};

/// A path on the command line may go on with a colon and the name of an archive's array.
SplitPath split_path(const std::string& path);

/// The files of one command. Each is opened once, and how it was read is kept for the summary.
class Inputs {
 public:
  explicit Inputs(const Arguments& args) : args_(args) {}

  const mensura::InputFile& open(const std::string& path);

  /// A file of rows. DATA comes first.
  DataFile& data(const std::string& path);

  /// The same, as the inputs of a model.
  template <Real S>
  DataFile& data_for(const mensura::ModelFile<S>& model, const std::string& path) {
    DataFile& file = data(path);
    file.match(model.metadata, model.metric.input_dimension());
    return file;
  }

  // What goes with the rows of `data`.

  /// From `path` if that is given, else from the label column. Empty where a row has no class.
  Labels labels(DataFile& data, const std::string& path);
  /// From the id column of `data`, or else of its labels' file. None if there is no such column.
  Labels ids(const DataFile& data, const std::string& labels_path);
  Labels cameras(const DataFile& data, const std::string& path);
  mensura::Tags tags(const DataFile& data, const std::string& path);
  /// From `path` if that is given, else from the target column.
  mensura::KnownTargets targets(DataFile& data, const std::string& path);
  mensura::Pairs pairs(const DataFile& data);
  mensura::Triplets triplets(const DataFile& data);
  mensura::Quadruplets quadruplets(const DataFile& data);
  /// With their groups, if there are any.
  mensura::Matches matches(const DataFile& queries, const DataFile& documents);
  Matrix<double> matrix(const std::string& path);

  /// Empty if no flag steers an encoder.
  [[nodiscard]] std::optional<mensura::EncoderOptions> encoder_options() const;

  /// The rows that have a class and are no junk.
  [[nodiscard]] std::vector<Index> rows_with_class(const Labels& labels) const;

  void warn(const std::string& message) { warnings_.push_back(message); }

  /// The doubts about DATA and QUERIES, each after a semicolon.
  [[nodiscard]] std::string doubts() const;

  /// Adds each file's layout, and all warnings, those of names that no file has included.
  void describe(Result& summary) const;

 private:
  /// --header, --separator and the like describe DATA and QUERIES only.
  [[nodiscard]] mensura::CsvOptions options_for(const std::string& path, bool is_data) const;

  template <class T>
  T take(mensura::FromFile<T> read) {
    reports_.push_back(std::move(read.report));
    return std::move(read.value);
  }

  const Arguments& args_;
  std::map<std::string, mensura::InputFile> files_;
  std::list<DataFile> data_;
  std::vector<mensura::FileReport> reports_;  // Of the other files.
  std::set<std::string> junk_found_;
  std::vector<std::string> warnings_;
};

/// The vote that the flags ask for, as a change to the one that a model `remembered`.
mensura::Vote vote_from(const Arguments& args, const std::optional<mensura::Vote>& remembered);

/// Calls `run(S{})` in the precision that the user asked for, or else in the one that is needed.
template <class Run>
Outcome in_precision(const Arguments& args, bool needs_double, const Run& run) {
  const bool in_double = args.precision ? *args.precision == "double" : needs_double;
  return in_double ? run(double{}) : run(float{});
}

/// Calls `run(ModelFile<S>)` with the model, by default in the precision that it was saved in.
template <class Run>
Outcome with_model(const Arguments& args, Inputs& inputs, const Run& run) {
  const mensura::InputFile& file = inputs.open(args.model);
  if (!args.precision) return std::visit(run, mensura::load_as_saved(file));
  return in_precision(args, false,
                      [&]<Real S>(S) { return run(mensura::load_with_metadata<S>(file)); });
}

/// Calls `visit(indices)` for `size` of `all` at a time.
template <std::invocable<std::span<const Index>> Visit>
void in_batches(std::span<const Index> all, Index size, const Visit& visit) {
  for (; !all.empty(); all = all.subspan(std::min(size, std::ssize(all))))
    visit(all.first(std::min(size, std::ssize(all))));
}

inline std::vector<Index> all_rows(Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), Index{0});
  return rows;
}

/// Unlike `select_rows`, it leaves sparse rows sparse.
template <Real S>
mensura::SelectedRows<S> batch_of(const mensura::FileRows<S>& rows, std::span<const Index> batch) {
  return {rows, {batch.begin(), batch.end()}};
}

/// The rows of `file`, with a warning of those that a cosine metric cannot place.
template <Real S>
mensura::FileRows<S> rows_to_compare(const mensura::ModelFile<S>& model, const DataFile& file,
                                     Inputs& inputs, const mensura::Control& control) {
  mensura::FileRows<S> rows = file.rows<S>();
  using Any = mensura::AnyMetric<S>;
  const auto* const joined = model.metric.template get_if<mensura::Joined<S>>();
  const auto* const cosine = (joined != nullptr ? joined->parts()[0].metric : model.metric)
                                 .template get_if<mensura::Normalized<Any>>();
  const std::vector<Index> zeros =
      cosine != nullptr ? cosine->zero_rows(rows, control) : std::vector<Index>{};
  if (!zeros.empty()) {
    inputs.warn(file.report().name + ": rows from row " + std::to_string(zeros[0]) +
                " on whose embedding is zero, which have no cosine and rank as if it were 0.5: " +
                std::to_string(zeros.size()));
  }
  return rows;
}

}  // namespace cli
