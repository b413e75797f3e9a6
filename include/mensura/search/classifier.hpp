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
/// the nearest tied neighbour. The order of the rows changes no answer.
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
  /// With what was automatic filled in, except for `k`, which is `Vote::voters`.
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
  /// `known` is for the library.
  void set_vote(Vote vote, const Control& control = {}, const detail::Relations& known = {}) {
    detail::check_vote(vote);
    detail::check_voters(index_.size(), classes_.labels.size(), "labels", vote.voters());
    detail::Centroids centroids;
    if (vote.rule == Vote::Rule::centroid) {
      centroids = {classes_.labels, embedding_width()};
      std::vector<S> buffer(embedding_width());
      centroids.catch_up<S>(Parts::store(index_), classes_.labels, buffer);
    }
    vote_ =
        detail::lacks_temperature(vote) ? by_leave_one_out(vote, centroids, known, control) : vote;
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
    const detail::Workers workers(control);
    const auto nearest = [](const detail::Voters<S>& voters) { return voters[0].distance; };
    return threshold_.emplace(detail::conformal_threshold(
        detail::decide_each(index_, detail::points_to_vote_on(index_, held_out, workers), 1,
                            workers, nearest),
        kept));
  }

  /// The same from up to 2,000 of its own rows, each left out in turn with the rows that it is
  /// related to. If the metric was trained on them, it keeps fewer new queries than that.
  double calibrate_threshold(double kept, const Control& control = {},
                             const detail::Relations& known = {}) {
    const std::vector<Index> rows = detail::rows_to_leave_out(index_.size(), control);
    std::vector<S> distances(rows.size(), detail::largest<S>);
    detail::leave_out(index_, classes_.labels, known, rows, 1, detail::Workers(control),
                      [&](Index i, const detail::Voters<S>& voters) {
                        if (!voters.empty()) distances[i] = voters[0].distance;
                      });
    std::erase(distances, detail::largest<S>);
    return threshold_.emplace(detail::conformal_threshold(std::move(distances), kept));
  }

  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Labels predict(const X& queries, const Control& control = {}) const {
    Labels predicted;
    for (const Tally& tally : tallies(queries, threshold_.has_value(), control))
      predicted.push_back(label_for(tally));
    return predicted;
  }

  /// Each class's share of the vote, after its smoothing. It takes queries x classes of memory.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] ClassProbabilities probabilities(const X& queries,
                                                 const Control& control = {}) const {
    const std::vector<Tally> all = tallies(queries, threshold_.has_value(), control);
    const Index classes = classes_.labels.class_count();
    detail::check_matrix_fits<double>(std::ssize(all), classes, "the probabilities");
    ClassProbabilities result{classes_.labels.classes(),
                              Matrix<double>::Constant(std::ssize(all), classes, smoothed(0))};
    for (Index i = 0; i < std::ssize(all); ++i) {
      for (const detail::ClassShare& each : all[i].shares)
        result.values(i, each.code) = smoothed(each.share);
      result.predicted.push_back(label_for(all[i]));
    }
    return result;
  }

  /// For each query: its label, how likely that is, and the rows behind it.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] std::vector<Answer<Scalar, Id>> answers(const X& queries,
                                                        const Control& control = {}) const {
    std::vector<Answer<S, Id>> all;
    for (const Tally& tally : tallies(queries, true, control)) {
      all.push_back({label_for(tally), is_rejected(tally), smoothed(tally.shares[0].share),
                     tally.nearest[0].distance});
      for (std::size_t j = 0; const auto& [distance, row] : tally.nearest)
        all.back().neighbours.push_back(
            {index_.ids()[row], distance, classes_.labels[row], tally.weights[j++]});
    }
    return all;
  }

 private:
  using S = Scalar;
  using Parts = detail::IndexParts;
  using Tally = detail::Tally<S>;

  /// Under the centroid vote they have their nearest rows only if it `needs_rows`.
  template <class X>
  [[nodiscard]] std::vector<Tally> tallies(const X& queries, bool needs_rows,
                                           const Control& control) const {
    const detail::Workers workers(control);
    const detail::Points<S> points = detail::points_to_vote_on(index_, queries, workers);
    const auto count = [&](const detail::Voters<S>& voters) {
      return detail::count_votes(voters, classes_, vote_);
    };
    const bool by_centroids = vote_.rule == Vote::Rule::centroid;
    std::vector<Tally> all =
        by_centroids && !needs_rows
            ? std::vector<Tally>(points.rows())
            : detail::decide_each(index_, points, vote_.voters(), workers, count);
    if (!by_centroids) return all;
    centroids_.find_nearest(points, {}, workers, [&](Index i, const detail::Voters<S>& classes) {
      all[i].shares = count(classes).shares;
      std::ranges::fill(all[i].weights, 0);
    });
    return all;
  }

  [[nodiscard]] double smoothed(double share) const {
    const double smoothing = vote_.smoothing.value_or(0);
    return (1 - smoothing) * share + smoothing / static_cast<double>(classes_.sizes.size());
  }

  [[nodiscard]] bool is_rejected(const Tally& tally) const {
    return threshold_ && tally.nearest[0].distance > *threshold_;
  }

  [[nodiscard]] std::string label_for(const Tally& tally) const {
    return is_rejected(tally) ? std::string() : classes_.labels.classes()[tally.shares[0].code];
  }

  [[nodiscard]] Index embedding_width() const {
    if constexpr (EmbeddingMetric<M>) {
      return index_.metric().output_dimension();
    } else {
      detail::fail<OptionError>("the centroid vote takes a metric that embeds its rows");
    }
  }

  [[nodiscard]] Vote by_leave_one_out(const Vote& vote, const detail::Centroids& centroids,
                                      const detail::Relations& known,
                                      const Control& control) const {
    const detail::Workers workers(control);
    const auto& codes = classes_.labels.codes();
    std::vector<Index> rows = detail::rows_to_leave_out(index_.size(), control);
    // No vote could get these right, and they would only favour the vaguest.
    std::erase_if(rows, [&](Index row) { return classes_.sizes[codes[row]] == 1; });
    if (vote.rule == Vote::Rule::soft)
      return detail::with_best_temperature(vote, index_, classes_.labels, known, rows, workers);
    std::vector<Index> own;
    for (const Index row : rows) own.push_back(codes[row]);
    std::vector<detail::Poll> polls(rows.size());
    centroids.find_nearest(
        Parts::store(index_).points_at(rows), own, workers,
        [&](Index i, const detail::Voters<S>& classes) { polls[i] = detail::Poll::of(classes); });
    return detail::with_best_temperature(vote, std::move(polls), rows,
                                         detail::Ballots(classes_.labels), workers);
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
