#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <mensura/search/centroids.hpp>
#include <mensura/search/class_vote.hpp>

namespace mensura {

/// A row behind an `Answer`.
template <Real S, RowId Id = Index>
struct LabelledNeighbour {
  Id id{};
  S distance{};
  std::string label{};
  double weight = 0;  ///< Its share of the vote; 0 under the centroid vote.
};

/// All that a classifier has to say of one query.
template <Real S, RowId Id = Index>
struct Answer {
  std::string label{};       ///< Empty if the query is rejected.
  bool is_rejected = false;  ///< "None of these": its nearest row is beyond the threshold.
  double probability = 0;    ///< Of the likeliest class, rejected or not.
  S nearest_distance{};
  std::vector<LabelledNeighbour<S, Id>> neighbours{};  ///< The vote's `k` nearest rows, in order.
};

/// Gives a row the class with the most weight among its nearest rows. A tie goes to the class of
/// the nearest tied neighbour.
///
/// Rows and classes may come and go. Ids, threads and failed changes are as for a `NeighbourIndex`.
/// A change takes time in proportion to the rows held, and keeps the vote and the threshold.
template <Proximity M, RowId Id = Index>
class KnnClassifier {
 public:
  using Scalar = typename M::Scalar;

  /// With a label for each row of `index`, in order of adding. Throws DataError if there are no
  /// rows or not one label for each, OptionError for a bad vote.
  KnnClassifier(NeighbourIndex<M, Id> index, Labels labels, const Vote& vote = {},
                const Control& control = {})
      : index_(std::move(index)), classes_(std::move(labels)) {
    set_vote(vote, control);
  }

  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, Labels labels, const Vote& vote,
                const Control& control = {})
      : KnnClassifier({std::move(metric), rows, control}, std::move(labels), vote, control) {}

  /// By the majority of `k`.
  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, Labels labels, Index k = 5, const Control& control = {})
      : KnnClassifier(std::move(metric), rows, std::move(labels), Vote::majority(k), control) {}

  [[nodiscard]] const NeighbourIndex<M, Id>& index() const& { return index_; }
  MENSURA_COPY_IF_TEMPORARY(index)
  /// Of the index's rows, in order of adding.
  [[nodiscard]] const Labels& labels() const& { return classes_.labels; }
  MENSURA_COPY_IF_TEMPORARY(labels)
  /// With what was automatic filled in.
  [[nodiscard]] Vote vote() const { return vote_; }
  [[nodiscard]] std::optional<double> threshold() const { return threshold_; }

  /// Adds rows, of known classes or new ones, and returns the number of the first. Throws as
  /// `NeighbourIndex::add` does, also unless there is a label for each.
  template <detail::InputOf<Scalar> X>
    requires std::same_as<Id, Index>
  Index add(const X& rows, const Labels& labels, const Control& control = {}) {
    Index first = 0;
    change(followed_by(labels, rows), {}, [&] { first = index_.add(rows, control); });
    return first;
  }

  template <detail::InputOf<Scalar> X>
  void add(const IdList<Id>& ids, const X& rows, const Labels& labels,
           const Control& control = {}) {
    change(followed_by(labels, rows), {}, [&] { index_.add(ids, rows, control); });
  }

  /// Gives the rows with these ids new values and labels.
  template <detail::InputOf<Scalar> X>
  void replace(const IdList<Id>& ids, const X& rows, const Labels& labels,
               const Control& control = {}) {
    detail::check_one_per_row(labels.size(), std::ssize(ids.values), "labels");
    const std::vector<Index> positions = Parts::ids(index_).positions_of(ids.values);
    std::vector<Index> sources = detail::first_indices(index_.size());
    for (Index i = 0; i < labels.size(); ++i) sources[positions[i]] = index_.size() + i;
    Labels stale = classes_.labels.select(positions);
    for (const std::string& label : labels.classes()) stale.add_class(label);
    change(followed_by(labels, rows).select(sources), stale,
           [&] { index_.replace(ids, rows, control); });
  }

  /// A class goes with its last row.
  void remove(const IdList<Id>& ids) {
    const std::vector<Index> positions = Parts::ids(index_).distinct_positions_of(ids.values);
    std::vector<Index> kept = detail::first_indices(index_.size());
    detail::erase_at(kept, positions);
    change(classes_.labels.select(kept), classes_.labels.select(positions),
           [&] { index_.remove(ids); });
  }

  /// Chooses the automatic parts of `vote` on the present rows. Throws OptionError for a bad vote.
  void set_vote(Vote vote, const Control& control = {}) {
    detail::check_vote(vote);
    vote.k = vote.voters();
    detail::check_voters(index_.size(), classes_.labels.size(), "labels", *vote.k);
    detail::Centroids centroids;
    if (vote.rule == Vote::Rule::centroid) {
      centroids = {classes_.labels, embedding_width()};
      std::vector<S> buffer(embedding_width());
      centroids.catch_up<S>(Parts::store(index_), classes_.labels, buffer);
    }
    vote_ = detail::lacks_temperature(vote) ? by_leave_one_out(vote, centroids, control) : vote;
    centroids_ = std::move(centroids);
  }

  /// A query whose nearest row is further than this is rejected, and gets an empty label. Without
  /// one, none is. Throws OptionError for a value that no distance has.
  void set_threshold(std::optional<double> distance) {
    detail::check_at_least(distance, Metric<M> ? 0 : -detail::largest<double>, "the threshold");
    threshold_ = distance;
  }

  /// Sets and returns the threshold that keeps the share `kept` of queries like `held_out`: rows of
  /// known classes that are not in the index. Throws DataError if they are too few for that share.
  template <detail::InputOf<Scalar> X>
  double calibrate_threshold(const X& held_out, double kept, const Control& control = {}) {
    return threshold_.emplace(detail::conformal_threshold(
        detail::find_voters(index_, held_out, 1, control).distances, kept));
  }

  /// The same from up to 2,000 of its own rows, each left out in turn. If the metric was trained on
  /// them, it keeps fewer new queries than that.
  double calibrate_threshold(double kept, const Control& control = {}) {
    const std::vector<Index> rows = detail::rows_to_leave_out(index_.size(), control);
    return threshold_.emplace(detail::conformal_threshold(
        detail::leave_one_out(index_, rows, 1, detail::Workers(control)).distances, kept));
  }

  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Labels predict(const X& queries, const Control& control = {}) const {
    const Poll poll = poll_for(queries, threshold_.has_value(), control);
    detail::ClassVote count(classes_, vote_, poll.voters());
    Labels predicted;
    for (Index i = 0; i < poll.size(); ++i) predicted.push_back(label_for(poll, i, count.tally(i)));
    return predicted;
  }

  /// Each class's share of the vote, after its smoothing. It takes queries x classes of memory.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] ClassProbabilities probabilities(const X& queries,
                                                 const Control& control = {}) const {
    const Poll poll = poll_for(queries, threshold_.has_value(), control);
    const Index classes = classes_.labels.class_count();
    detail::check_matrix_fits<double>(poll.size(), classes, "the probabilities");
    ClassProbabilities result{classes_.labels.classes(), Matrix<double>(poll.size(), classes)};
    detail::ClassVote count(classes_, vote_, poll.voters());
    for (Index i = 0; i < poll.size(); ++i) {
      const detail::Tally tally = count.tally(i);
      count.share_out(i, tally, detail::row_span(result.values, i));
      result.predicted.push_back(label_for(poll, i, tally));
    }
    return result;
  }

  /// For each query: its label, how likely that is, and the rows behind it.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] std::vector<Answer<Scalar, Id>> answers(const X& queries,
                                                        const Control& control = {}) const {
    const Poll poll = poll_for(queries, true, control);
    detail::ClassVote count(classes_, vote_, poll.voters());
    std::vector<Answer<S, Id>> all(poll.size());
    for (Index i = 0; i < poll.size(); ++i) {
      const detail::Tally tally = count.tally(i);
      all[i] = {label_for(poll, i, tally), is_rejected(poll, i), tally.probability,
                poll.rows.distances(i, 0)};
      for (Index j = 0; j < poll.rows.ids.cols(); ++j) {
        const Index row = poll.rows.ids(i, j);
        all[i].neighbours.push_back({index_.ids()[row], poll.rows.distances(i, j),
                                     classes_.labels[row], poll.centroids ? 0 : tally.weights[j]});
      }
    }
    return all;
  }

 private:
  using S = Scalar;
  using Parts = detail::IndexParts;

  /// What is nearest to some queries.
  struct Poll {
    Neighbours<S> rows{};
    std::optional<Neighbours<S>> centroids{};

    [[nodiscard]] const Neighbours<S>& voters() const { return centroids ? *centroids : rows; }
    [[nodiscard]] Index size() const { return voters().ids.rows(); }
  };

  template <class X>
  [[nodiscard]] Poll poll_for(const X& queries, bool needs_rows, const Control& control) const {
    const detail::Workers workers(control);
    const detail::Points<S> points = detail::points_to_vote_on(index_, queries, workers);
    Poll poll;
    if (vote_.rule == Vote::Rule::centroid)
      poll.centroids = centroids_.nearest(points, {}, workers);
    if (needs_rows || !poll.centroids)
      poll.rows = Parts::k_nearest(index_, points, {}, vote_.voters(), workers);
    return poll;
  }

  [[nodiscard]] bool is_rejected(const Poll& poll, Index query) const {
    return threshold_ && poll.rows.distances(query, 0) > *threshold_;
  }

  [[nodiscard]] std::string label_for(const Poll& poll, Index query,
                                      const detail::Tally& tally) const {
    return is_rejected(poll, query) ? std::string() : classes_.labels[tally.winner];
  }

  [[nodiscard]] Index embedding_width() const {
    if constexpr (EmbeddingMetric<M>) {
      return index_.metric().output_dimension();
    } else {
      detail::fail<OptionError>("the centroid vote takes a metric that embeds its rows");
    }
  }

  [[nodiscard]] Vote by_leave_one_out(const Vote& vote, const detail::Centroids& centroids,
                                      const Control& control) const {
    const detail::Workers workers(control);
    std::vector<Index> rows = detail::rows_to_leave_out(index_.size(), control);
    Neighbours<S> found;
    if (vote.rule == Vote::Rule::centroid) {
      const auto& codes = classes_.labels.codes();
      std::erase_if(rows, [&](Index row) { return classes_.sizes[codes[row]] == 1; });
      std::vector<Index> own;
      for (const Index row : rows) own.push_back(codes[row]);
      found = centroids.nearest(Parts::store(index_).points_at(rows), own, workers);
    } else {
      found = detail::leave_one_out(index_, rows, vote.voters(), workers);
    }
    return detail::with_best_temperature(vote, found, rows, detail::Ballots(classes_.labels),
                                         workers);
  }

  /// The present labels, and then those of `rows`.
  template <class X>
  [[nodiscard]] Labels followed_by(const Labels& labels, const X& rows) const {
    const Index count = detail::Rows<S>::for_model(rows, index_.metric().input_dimension()).rows();
    detail::check_one_per_row(labels.size(), count, "labels");
    Labels all = classes_.labels;
    for (Index i = 0; i < count; ++i) all.push_back(labels[i]);
    return all;
  }

  /// Takes the `labels` that go with `change_index`, after which nothing can fail. The `stale`
  /// classes change otherwise than by new rows at the end.
  template <std::invocable Change>
  void change(Labels labels, const Labels& stale, const Change& change_index) {
    detail::Classes classes(std::move(labels));
    const bool has_centroids = vote_.rule == Vote::Rule::centroid;
    detail::Centroids centroids;
    std::vector<S> buffer;
    if (has_centroids) {
      buffer.resize(embedding_width());
      centroids = {classes.labels, embedding_width()};
      centroids.inherit(classes.labels, centroids_, classes_.labels, stale);
    }
    change_index();
    if (has_centroids) centroids.catch_up<S>(Parts::store(index_), classes.labels, buffer);
    classes_ = std::move(classes);
    centroids_ = std::move(centroids);
  }

  NeighbourIndex<M, Id> index_;
  detail::Classes classes_;
  detail::Centroids centroids_;  // Only for the centroid vote.
  Vote vote_;
  std::optional<double> threshold_;
};

}  // namespace mensura
