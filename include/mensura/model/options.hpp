#pragma once

#include <any>

#include <mensura/core/report.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/model/data.hpp>
#include <mensura/table/column_type.hpp>

// What the members of `Model` take.

namespace mensura {

class Labels;
class Matches;
class Model;
class Tags;
class Targets;

/// Rows x targets, where NaN is a gap. A row that has one is left out.
struct TargetsWithGaps {
  Matrix<double> values;  ///< The targets of each row.
};

/// What is known of rows, apart from their table. By default it is nothing. Copies share it.
class Supervision {
 public:
  Supervision() = default;

  /// Keeps `given`.
  template <OneOf<Labels, Targets, TargetsWithGaps, Tags, Pairs, Triplets, Quadruplets, Matches> T>
  Supervision(T given)  // NOLINT(*-explicit-*)
      : held_(std::make_shared<const T>(std::move(given))) {}

  /// Integers are `Labels`.
  template <IntegerRange Y>
  Supervision(const Y& labels) {  // NOLINT(*-explicit-*)
    std::vector<std::string> texts;
    for (const auto label : labels) texts.push_back(std::to_string(label));
    keep_labels(texts);
  }

  /// Whether there is any supervision.
  [[nodiscard]] bool has_value() const { return held_.has_value(); }

  /// Null unless it is a `T`.
  template <class T>
  [[nodiscard]] const T* get_if() const {
    const auto* const held = std::any_cast<std::shared_ptr<const T>>(&held_);
    return held != nullptr ? held->get() : nullptr;
  }

 private:
  void keep_labels(const std::vector<std::string>& texts);

  std::any held_;
};

/// The type in which a `Model` computes and stores.
enum class Precision : std::uint8_t { float32, float64 };

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Precision precision) {
  return precision == Precision::float32 ? "float" : "double";
}

namespace detail {
class Learners;
}  // namespace detail

/// How a `Model` learns: `.method = "nca"`, or `.method = {"nca", {{"dimensions", 2}}}`.
class Method {
 public:
  /// The same as "auto".
  Method() = default;

  /// `names` are those of learners in lower case, such as "cdml" and "adaptive-rkml", or
  /// "straight", "pca", "euclidean", or "tokens" for a `Matcher`. For `tune` and `compare` there
  /// may be several, between commas, or none for the usual ones. `settings` are the learners'
  /// options, by name. The precision is float, unless that would blur a column.
  template <std::convertible_to<std::string_view> Names>
  Method(const Names& names, Record settings = {},
         std::optional<Precision> precision = {})  // NOLINT(*-explicit-*)
      : names_(names), settings_(std::move(settings)), precision_(precision) {}

  /// The same method with an option that is no number or name. "prior" and "warm_start" take a
  /// `Model`; "landmark_rows" and "basis" a matrix; and "margins" a matrix of two numbers.
  template <OneOf<Model, Matrix<double>> T>
  [[nodiscard]] Method with(const std::string& option, T value) const {
    Method more = *this;
    more.settings_[option] = {};
    more.objects_[option] = std::move(value);
    return more;
  }

 private:
  friend detail::Learners;

  std::string names_ = "auto";
  Record settings_;
  std::map<std::string, std::any> objects_;  // The values of those that came through `with`.
  std::optional<Precision> precision_;
};

/// The options of `Model::fit` and `Model::compare`.
struct FitOptions {
  /// The column of classes. Automatic: the one called `label` or `class`, else the last.
  std::optional<std::string> label{};
  /// Or the column of real numbers to predict.
  std::optional<std::string> target{};
  /// The column that names the rows. Without one they are numbered from 0.
  std::optional<std::string> id{};
  /// Other columns that are no inputs.
  std::vector<std::string> ignore{};
  /// The column that says whom a row is about, such as a patient. Rows with one value stay on one
  /// side of every hold-out, and it is no input. With queries, it is theirs. Automatic: a column
  /// whose values repeat and nearly fix the label. That one stays an input, for the groups that are
  /// known.
  std::optional<std::string> groups{};
  /// The same for rows without such a column: a name for each.
  std::vector<std::string> group_of_row{};
  /// The column that says when a row was taken. The latest rows are held out. Automatic: a date or
  /// a time by which the rows are in order.
  std::optional<std::string> time{};
  /// Labels that stand for no class, such as "-1". The model remembers them.
  std::vector<std::string> unlabelled{};
  /// The labels or other supervision, in place of a column. A row with an empty label is not
  /// learned from.
  Supervision supervision{};
  /// The rows that `Matches` call queries. Without matches, query i matches document i; but records
  /// of text then have no labels.
  std::optional<Data> queries{};
  /// A file of those matches, or without queries, of pairs. A filled `Sheet` is one.
  std::optional<std::filesystem::path> matches{};
  /// The learner and its options. By default it is `Auto`.
  Method method{};
  /// Chooses among the methods, the settings of "cdml", and no learning, by cross-validation.
  bool tune = false;
  /// If this is set, the rows always go through an encoder. Automatic: if they need one.
  std::optional<EncoderOptions> encoder{};
  /// Whether the training rows become the model's known rows.
  bool keep_rows = true;
  /// See `AddOptions::partition`.
  std::optional<std::string> partition{};
  /// For a method that needs no labels: whether a column that is called `label` or `class`, or a
  /// last one of words, is taken for them, and so is no input. Automatic: for "euclidean", and if
  /// the rows are kept.
  std::optional<bool> labelled{};
  /// In place of the `partition` column: a name for each row, or one for all.
  std::vector<std::string> partitions{};
  /// The columns whose cells the known rows keep, whatever their role; "*" stands for all inputs.
  /// Each neighbour then comes with them. By default no cell is kept.
  std::vector<std::string> keep_columns{};
  /// With real targets: whether a method that holds no rows out is also fitted without some, as
  /// prediction intervals need.
  bool intervals = true;
};

/// How `Model::compare` cross-validates.
struct CompareOptions {
  /// How many of the five folds are tested. Automatic: one for a large table of unrelated rows,
  /// else all.
  std::optional<Index> folds{};
  /// The vote of all methods. Automatic: the one that each fit finds, else a majority of 5.
  std::optional<Vote> vote{};
};

/// The options of `Model::add`.
struct AddOptions {
  /// The column of classes. Automatic: this and the next two are the columns that had these roles
  /// in training.
  std::optional<std::string> label{};
  /// The column of real targets.
  std::optional<std::string> target{};
  /// The column that names the rows.
  std::optional<std::string> id{};
  /// `Labels`, `Targets`, `Tags` or nothing, in place of a column.
  std::optional<Supervision> supervision{};
  /// An id for each row, in place of a column. An empty list numbers the rows.
  std::optional<std::vector<std::string>> ids{};
  /// Labels whose rows are left out.
  std::vector<std::string> junk{};
  /// The column that says whose a row is, such as a tenant's. It is no input, and from now on a
  /// query sees only the rows with its own value there. It must come with the first rows.
  std::optional<std::string> partition{};
  /// In place of that column: a name for each row, or one for all.
  std::vector<std::string> partitions{};
  /// The group of each row, in place of the model's column of groups.
  std::vector<std::string> group_of_row{};
  /// See `FitOptions::keep_columns`. It must come with the first rows. Automatic: the model's.
  std::vector<std::string> keep_columns{};
  /// Columns that are no inputs, and that training did not have.
  std::vector<std::string> ignore{};
  /// Whether a row takes the place of the known one with its id, in its own partition.
  bool replace = false;
};

/// The options of `Model::predict`.
struct PredictOptions {
  /// How many of the rows that voted are listed, nearest first.
  Index neighbours = 5;
  /// Whether the probability of every class is given.
  bool probabilities = false;
  /// The most tags that a row gets.
  Index tags = 5;
  /// The queries' partitions, in place of their column: a name for each, or one for all.
  std::vector<std::string> partitions{};
  /// For real targets: the share of them, such as 0.9, that the prediction intervals should cover.
  std::optional<double> coverage{};
  /// How many of the likeliest classes are listed by name.
  Index classes = 0;
  /// How many columns that agree, and that differ, each neighbour lists. The known rows must keep
  /// all inputs.
  Index reasons = 0;
};

/// The options of `Model::link`, of `Model::duplicates`, and of the sheets of questions.
struct LinkOptions {
  /// The least probability of a link. For duplicates, the least mean one between two groups that
  /// merge.
  double threshold = 0.5;
  /// Whether each result lists what each column added to its log odds.
  bool reasons = false;
  /// For links: the records to search among, in place of the known rows.
  std::optional<Data> documents{};
  /// The column that names the rows. Automatic: the one that did in training.
  std::optional<std::string> id{};
  /// For a sheet: the `Matches` or `Pairs` that have their answers. It does not ask about those,
  /// and lists them after its questions, so that one file has all.
  Supervision answered{};
  /// Only records with one value in this column match. Automatic: the model's partition column.
  std::optional<std::string> partition{};
  /// The queries' partitions, in place of their column: a name for each, or one for all.
  std::vector<std::string> partitions{};
  /// For links: whether each query and each document gets at most one. The likeliest go first.
  bool one_to_one = false;
};

/// The options of `Model::search`.
struct SearchOptions {
  /// The count of nearest rows for each query.
  Index k = 10;
  /// Query expansion, by so many nearest rows.
  std::optional<Index> expand{};
  /// k-reciprocal re-ranking, in which each query's result depends on the other queries.
  bool rerank = false;
  /// The queries' partitions, in place of their column: a name for each, or one for all.
  std::vector<std::string> partitions{};
};

}  // namespace mensura
