#pragma once

#include <mensura/model/options.hpp>
#include <mensura/model/results.hpp>

// This header has what the main job needs, and no more, so that it compiles quickly. The other
// types that it names, such as `Labels` and `DataFrame`, come with their own or with mensura.hpp.

namespace mensura {

namespace detail {
struct ModelState;
}  // namespace detail

template <Real S>
class AnyMetric;
class InputFile;
struct FittedModel;
struct IndexContents;
struct IndexInfo;
struct Metadata;

/// A learned distance with all that an answer needs: the table's columns, their encoder, the
/// metric, the vote, and the known rows with their ids and their labels, targets or tags.
///
/// Any number of threads may call its const members at once. A copy costs next to nothing, and
/// never sees a later change. A change that throws leaves the model as it was. Bad input throws a
/// `mensura::Error`.
class Model {
 public:
  /// `auto [model, report] = Model::fit("customers.csv", {.label = "churned"})`. If it is stopped
  /// once the table is read, it gives the usable model that it has. Tables with text get a
  /// `Matcher` if there are queries or pairs, or the goal is new classes.
  static FittedModel fit(const Data& data, const FitOptions& options = {},
                         const Control& control = {});

  /// Cross-validates the methods of `options` beside no learning: by their error from labels or
  /// targets, and by retrieval from queries or with the setting {"goal", "new-classes"}.
  static ModelReport compare(const Data& data, const FitOptions& options = {},
                             const CompareOptions& how = {}, const Control& control = {});

  /// Opens a model file or an index file of any release, by default in its own precision.
  static Model load(const std::filesystem::path& path, std::optional<Precision> precision = {},
                    const Control& control = {});
  /// The same from an `InputFile`, such as one of bytes or of a stream.
  template <std::same_as<InputFile> File>
  static Model load(const File& file, std::optional<Precision> precision = {},
                    const Control& control = {});

  /// From a metric that was learned or built with the library's parts. It has no known rows yet.
  template <Real S>
  explicit Model(const AnyMetric<S>& metric, const Metadata& metadata);

  /// Writes an index file if `has_index`, else a model file. A failure leaves an old file as it
  /// was.
  void save(const std::filesystem::path& path) const;
  /// The same to a stream.
  void save(std::ostream& out) const;

  // A record needs a value for each of the model's inputs: give `{}` for a gap. It may leave out
  // only a column in which training had gaps. In a record or a frame, a column that training did
  // not have is an error.

  /// What each query's nearest known rows vote for. Throws OptionError if the answers would not
  /// fit in memory.
  [[nodiscard]] std::vector<Prediction> predict(const Data& queries,
                                                const PredictOptions& options = {},
                                                const Control& control = {}) const;

  /// The same for one record.
  [[nodiscard]] Prediction predict(const Record& record, const PredictOptions& options = {},
                                   const Control& control = {}) const;
  /// The same for a record in braces.
  [[nodiscard]] Prediction predict(std::initializer_list<Record::value_type> record,
                                   const PredictOptions& options = {},
                                   const Control& control = {}) const;

  /// The nearest known rows of each query. The search is exact.
  [[nodiscard]] std::vector<std::vector<NearRow>> search(const Data& queries,
                                                         const SearchOptions& options = {},
                                                         const Control& control = {}) const;

  /// The same as `search`, for results that are too long to hold: it calls `found(query, nearest)`
  /// for each in turn, once all queries have been checked. Without queries, each known row is one,
  /// and does not find itself.
  void search_each(
      const std::optional<Data>& queries, const SearchOptions& options,
      const std::function<void(const NearRow& query, std::vector<NearRow> nearest)>& found,
      const Control& control = {}) const;

  // These four need a model of records, which has a `Matcher`. Their candidates come from an
  // inverted index, and a query has at most 10.

  /// The known rows that are the same things as the queries, by query and then the likeliest first.
  /// Queries that compete for one row lower each other's probability, so give them all at once.
  [[nodiscard]] std::vector<RecordLink> link(const Data& queries, const LinkOptions& options = {},
                                             const Control& control = {}) const;

  /// For each of `records`, its group of duplicates, by average linkage.
  [[nodiscard]] std::vector<Membership> duplicates(const Data& records,
                                                   const LinkOptions& options = {},
                                                   const Control& control = {}) const;

  /// Up to `count` pairs whose labels would teach most, for `link` or for `duplicates`.
  [[nodiscard]] Sheet ask_about_links(const Data& queries, Index count,
                                      const LinkOptions& options = {},
                                      const Control& control = {}) const;
  /// The same for `duplicates`.
  [[nodiscard]] Sheet ask_about_duplicates(const Data& records, Index count,
                                           const LinkOptions& options = {},
                                           const Control& control = {}) const;

  /// Each column's share in the squared distances among `rows`.
  [[nodiscard]] Explanation explain(const Data& rows, const Control& control = {}) const;

  /// The same between two records, or two other single rows, such as `known_rows({id})`.
  [[nodiscard]] Explanation explain(const Data& a, const Data& b,
                                    const Control& control = {}) const;

  /// Rows whose Euclidean distance is the model's, for a vector index of your own.
  [[nodiscard]] Matrix<float> embed(const Data& rows, const Control& control = {}) const;
  /// The same for queries. It differs only where they have a map of their own.
  [[nodiscard]] Matrix<float> embed_queries(const Data& rows, const Control& control = {}) const;

  /// What may be amiss in these rows: lines of a file that were left out, values that training
  /// did not have, numbers far from its range, and rows that have no value or no cosine.
  [[nodiscard]] std::vector<Warning> check(const Data& rows, const Control& control = {}) const;

  /// Makes `rows` known, with no training, and returns the number of the first. One without a label
  /// is searched, but does not vote; one without a target is left out. An id may not be in use,
  /// but for `AddOptions::replace`.
  Index add(const Data& rows, const AddOptions& options = {}, const Control& control = {});

  /// Forgets the known rows with these ids, or with these numbers if they have no ids.
  void remove(const std::vector<std::string>& ids);

  /// Forgets all rows of a partition. Throws DataError if it has none.
  void remove_partition(const std::string& name);

  /// A model that knows only the rows with these ids. Others are passed over. Making it and asking
  /// it take time in proportion to the list, so keep it for as long as that holds.
  [[nodiscard]] Model within(const std::vector<std::string>& ids,
                             const Control& control = {}) const;

  /// The distance alone, with how it reads a table. It has no known rows, and no partitions.
  [[nodiscard]] Model without_rows() const;

  /// The cells that the known rows with these ids have kept. Throws DataError for an unknown id.
  [[nodiscard]] DataFrame known_rows(const std::vector<std::string>& ids) const;

  /// The vote. Its automatic values are filled in once there are rows to vote. For tags only its
  /// `k` counts.
  [[nodiscard]] Vote vote() const;

  /// Changes the vote. A temperature that is left automatic is the one that training found, or else
  /// is chosen on the known rows. It is kept when those change.
  void set_vote(Vote vote, const Control& control = {});

  /// A query whose nearest labelled row is further than this is rejected. Without one, none is.
  void set_threshold(std::optional<double> distance);

  /// Sets and returns the threshold that keeps the share `kept` of queries like `held_out`. Without
  /// those, the known rows are left out in turn with their groups, which keeps fewer if they were
  /// trained on.
  double calibrate_threshold(double kept, const std::optional<Data>& held_out = {},
                             const Control& control = {});

  /// Whether rows were ever added, even if none is left.
  [[nodiscard]] bool has_index() const;

  /// The count of known rows.
  [[nodiscard]] Index size() const;

  /// The classes of the known rows.
  [[nodiscard]] std::vector<std::string> classes() const;

  /// The ids of the known rows, or their numbers if they have none.
  [[nodiscard]] std::vector<std::string> ids() const;

  /// How it reads a table.
  [[nodiscard]] const Schema& schema() const&;
  MENSURA_COPY_IF_TEMPORARY(schema)

  /// The columns, the encoder and the notes.
  [[nodiscard]] const Metadata& metadata() const&;
  MENSURA_COPY_IF_TEMPORARY(metadata)

  /// Keeps a text of your own under this name among the notes of `metadata`. It is saved with the
  /// model.
  void set_note(const std::string& name, const std::string& text);

  /// The metadata, with the known rows' supervision and partitions. After a change, the first call
  /// takes time in proportion to the rows.
  [[nodiscard]] const IndexContents& contents() const&;
  MENSURA_COPY_IF_TEMPORARY(contents)

  /// The precision, the type of id, and the format version of the file that it came from.
  [[nodiscard]] IndexInfo info() const;

  /// The metric, for use with the library's parts. It takes encoded rows if there is an encoder.
  /// Throws OptionError unless `S` is the model's precision.
  template <Real S>
  [[nodiscard]] AnyMetric<S> metric() const;

  /// The count of columns that the metric takes, after any encoding.
  [[nodiscard]] Index input_dimension() const;
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const;

 private:
  friend detail::ModelState;

  explicit Model(detail::ModelState state);

  detail::Shared<detail::ModelState> state_;
};

/// What `Model::fit` returns.
struct FittedModel {
  Model model;         ///< The model, ready to answer and to save.
  ModelReport report;  ///< What the fit did and chose.
};

}  // namespace mensura
