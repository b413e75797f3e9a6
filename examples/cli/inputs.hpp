#pragma once

#include <list>
#include <set>

#include "output.hpp"

namespace cli {

using mensura::AnyMetric;
using mensura::DataFile;
using mensura::Index;
using mensura::Labels;
using mensura::Model;
using mensura::Real;

/// A path may go on with a colon and the name of an archive's array.
std::pair<std::string, Text> split_path(const std::string& path);

/// The files of one command. Each is opened once, and how it was read is kept for the summary.
class Inputs {
 public:
  explicit Inputs(const Arguments& args) : args_(args) {}

  /// MODEL, in the precision that the user asked for.
  const Model& model();

  /// A file of rows. DATA comes first.
  DataFile& data(const std::string& path);

  /// The same, as the inputs of `model`.
  DataFile& data_for(const Model& model, const std::string& path);

  /// What `reader(file, about..., options)` finds in a file that goes with the rows.
  template <class Reader, class... About>
  auto read(const Reader& reader, const std::string& path, const About&... about) {
    return take(reader(open(path), about..., options_for(path, false)));
  }

  /// From `path` if that is given, else from the label column. Empty where a row has no class.
  Labels labels(DataFile& data, const std::string& path);

  /// From the file that a flag names, if there is one.
  mensura::Supervision supervision(DataFile& data);

  /// From the id column of `data`, or else of its labels' file. None if there is no such column.
  Labels ids(const DataFile& data, const std::string& labels_path);

  mensura::Matches matches(const DataFile& queries, const DataFile& documents);

  /// From the file at `path`, which has one for each row of `data`. None without a path.
  std::vector<std::string> partitions(const DataFile& data, const std::string& path);

  /// From a file with any number of them.
  std::vector<std::string> listed_ids(const std::string& path);

  /// `model`, with only the rows that --within lists. If there are `ids`, they name its rows.
  Model within(const Model& model, const Labels& ids = {});

  /// From the file that --groups names. None if it names a column, or no file.
  Labels groups(const DataFile& data);

  /// Throws if no file has a column that --ignore names: the one that was meant would be learned
  /// from.
  void refuse_unknown_columns() const;

  /// Takes the warnings of a fit to DATA, and its schema.
  void note(const mensura::ModelReport& report);

  void warn(const std::string& message) { warnings_.push_back(message); }

  /// Adds each file's layout, and all warnings, those of names that no file has included.
  void describe(Result& summary) const;

 private:
  const mensura::InputFile& open(const std::string& path);

  [[nodiscard]] std::vector<mensura::FileReport> all_reports() const;

  /// --header, --separator and the like describe DATA and QUERIES only.
  [[nodiscard]] mensura::CsvOptions options_for(const std::string& path, bool is_data) const;

  template <class T>
  T take(mensura::FromFile<T> read) {
    reports_.push_back(std::move(read.report));
    return std::move(read.value);
  }

  const Arguments& args_;
  std::map<std::string, mensura::InputFile> files_;
  std::optional<Model> model_;
  std::list<DataFile> data_;
  std::optional<mensura::Schema> schema_;     // Of the first, after a fit.
  std::vector<mensura::FileReport> reports_;  // Of the other files.
  std::set<std::string> junk_found_;
  std::vector<std::string> warnings_;
};

Result describe(const mensura::Schema& schema);

/// Each column that an encoder met.
Result describe(const std::vector<mensura::EncodedColumn>& columns);

}  // namespace cli
