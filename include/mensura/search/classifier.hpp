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
  Id id{};              ///< The row's id.
  S distance{};         ///< Its distance from the query.
  std::string label{};  ///< Its class.
  double weight = 0;    ///< Its share of the vote; 0 under the centroid vote.
};

/// All that a classifier has to say of one query.
template <Real S, RowId Id = Index>
struct Answer {
  std::string label{};       ///< Empty if the query is rejected.
  bool is_rejected = false;  ///< "None of these": its nearest row is beyond the threshold.
  double probability = 0;    ///< Of the likeliest class; by the prior if it is rejected.
  /// The distance of the nearest labelled row, which the threshold is compared with.
  S nearest_distance{};
  std::vector<LabelledNeighbour<S, Id>> neighbours{};  ///< The vote's `k` nearest rows, in order.
};

namespace detail {

template <LabelValue Label>
auto no_labels() {
  if constexpr (std::integral<Label>) {
    return IntegerLabels<decltype(+Label())>();  // A bool reads as an int.
  } else {
    return Labels();
  }
}

}  // namespace detail

/// Gives a row the class with the most weight among its nearest rows. A tie goes to the class of
/// the nearest tied neighbour. The order of the rows changes no answer.
///
/// Rows and classes may come and go. Ids, threads and failed changes are as for a `NeighbourIndex`.
/// A change keeps the vote and the threshold. A row with an empty label does not vote.
///
/// One that is made from integer labels has their type as `Label`, and predicts integers.
template <Proximity M, RowId Id = Index, LabelValue Label = std::string>
class KnnClassifier {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// With a label for each row of `index`, in order of adding. Throws DataError if there are no
  /// rows or not one label for each, OptionError for a bad vote.
  KnnClassifier(NeighbourIndex<M, Id> index, const Labels& labels, const Vote& vote = {},
                const Control& control = {})
      : index_(std::move(index)), classes_(detail::Classes().with(labels)) {
    set_vote(vote, control);
  }

  /// Embeds `rows`, which have these `labels`.
  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, const Labels& labels, const Vote& vote,
                const Control& control = {})
      : KnnClassifier({std::move(metric), rows, control}, labels, vote, control) {}

  /// By the majority of `k`.
  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, const Labels& labels, Index k = 5,
                const Control& control = {})
      : KnnClassifier(std::move(metric), rows, labels, Vote::majority(k), control) {}

  /// The known rows.
  [[nodiscard]] const NeighbourIndex<M, Id>& index() const& { return index_; }
  MENSURA_COPY_IF_TEMPORARY(index)
  /// The labels of the index's rows, in order of adding. After a change, the first call lists them.
  [[nodiscard]] const Labels& labels() const& { return classes_.labels(); }
  MENSURA_COPY_IF_TEMPORARY(labels)
  /// The vote, with its automatic values filled in. For an automatic `k`, see `Vote::voters`.
  [[nodiscard]] Vote vote() const { return vote_; }
  /// The distance beyond which a query is rejected, if there is one.
  [[nodiscard]] std::optional<double> threshold() const { return threshold_; }

  /// Only for use within the library.
  [[nodiscard]] const detail::Classes& classes() const { return classes_; }

  /// Only the rows with these ids vote in the result. See `NeighbourIndex::within`. Throws
  /// DataError if there is none.
  [[nodiscard]] KnnClassifier within(const IdList<Id>& ids, const Control& control = {}) const {
    KnnClassifier some(index_.within(ids, control),
                       classes_.labels_at(Parts::ids(index_).positions_among(ids.values)), vote_,
                       control);
    some.threshold_ = threshold_;
    return some;
  }

  /// For the library: see `IndexParts::append`.
  void append(const detail::Rows<Scalar>& rows, const detail::RowNumbers& numbers,
              const Labels& labels, const Control& control) {
    change(classes_.with(labels), {}, [&] { Parts::append(index_, rows, numbers, control); });
  }

  /// Adds rows, of known classes or new ones, and returns the number of the first. Throws as
  /// `NeighbourIndex::add` does, also unless there is a label for each.
  template <detail::InputOf<Scalar> X>
    requires std::same_as<Id, Index>
  Index add(const X& rows, const Labels& labels, const Control& control = {}) {
    Index first = 0;
    change(followed_by(labels, rows), {}, [&] { first = index_.add(rows, control); });
    return first;
  }

  /// Adds rows under ids of your own. Their labels may be new classes.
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
    static_cast<void>(Parts::ids(index_).distinct_positions_of(ids.values));
    change(classes_.replaced(positions, labels), positions,
           [&] { index_.replace(ids, rows, control); });
  }

  /// Removes the rows with these ids. A class disappears with its last row.
  void remove(const IdList<Id>& ids) {
    const std::vector<Index> positions = Parts::ids(index_).distinct_positions_of(ids.values);
    change(classes_.without(positions), positions, [&] { index_.remove(ids); });
  }

  /// Chooses the automatic parts of `vote` on the present rows. Throws OptionError for a bad vote.
  /// `known` is for the library.
  void set_vote(Vote vote, const Control& control = {}, const detail::Relations& known = {}) {
    detail::check_vote(vote);
    detail::check_voters(index_.size(), classes_.rows(), "labels", vote.voters());
    detail::Centroids centroids;
    if (vote.rule == Vote::Rule::centroid) {
      if (!EmbeddingMetric<M>)
        detail::fail<OptionError>("the centroid vote takes a metric that embeds its rows");
      centroids.catch_up(Parts::store(index_), classes_, 0);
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
    const auto nearest = [](const detail::Voters<S>& voters, Index /*query*/) {
      return voters[0].distance;
    };
    return threshold_.emplace(detail::conformal_threshold(
        decide_each(points_to_vote_on(held_out, workers), 1, workers, nearest), kept));
  }

  /// The same from up to 2,000 of its own rows, each left out in turn with the rows that it is
  /// related to. If the metric was trained on them, it keeps fewer new queries than that.
  double calibrate_threshold(double kept, const Control& control = {}) {
    return threshold_.emplace(
        detail::conformal_threshold(nearest_when_left_out(1, {}, control), kept));
  }

  /// For the library: those distances, of this `share` of those rows.
  [[nodiscard]] std::vector<Scalar> nearest_when_left_out(double share,
                                                          const detail::Relations& known,
                                                          const Control& control) const {
    const auto [index, labels, relations] = labelled(known);
    std::vector<Index> rows = detail::rows_to_leave_out(index.size(), control);
    rows.resize(
        std::min(std::ssize(rows), static_cast<Index>(std::ceil(share * detail::most_left_out))));
    std::vector<S> distances(rows.size(), detail::largest<S>);
    if (rows.empty()) return distances;
    detail::leave_out(index, labels, relations, rows, 1, detail::Workers(control),
                      [&](Index i, const detail::Voters<S>& voters) {
                        if (!voters.empty()) distances[i] = voters[0].distance;
                      });
    std::erase(distances, detail::largest<S>);
    return distances;
  }

  /// The class of each query, as `Labels` or `IntegerLabels`. It is empty for one that is rejected.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] auto predict(const X& queries, const Control& control = {}) const {
    auto predicted = detail::no_labels<Label>();
    for (const Tally& tally : tallies(queries, threshold_ ? 1 : 0, control))
      predicted.push_back(label_for(tally));
    return predicted;
  }

  /// Each class's share of the vote, after its smoothing. A rejected query has the `prior`. It
  /// takes queries x classes of memory.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] ClassProbabilities probabilities(const X& queries,
                                                 const Control& control = {}) const {
    const std::vector<Tally> all = tallies(queries, threshold_ ? 1 : 0, control);
    const std::vector<Index> present = classes_.present();
    detail::check_matrix_fits<double>(std::ssize(all), std::ssize(present), "the probabilities");
    ClassProbabilities result{
        {}, Matrix<double>::Constant(std::ssize(all), std::ssize(present), smoothed(0, present))};
    for (const Index code : present) result.classes.push_back(classes_.name(code));
    const std::vector<double> beforehand = threshold_ ? prior() : std::vector<double>();
    for (Index i = 0; i < std::ssize(all); ++i) {
      for (const detail::ClassShare& each : all[i].shares)
        result.values(i, std::ranges::lower_bound(present, each.code) - present.begin()) =
            smoothed(each.share, present);
      if (is_rejected(all[i])) std::ranges::copy(beforehand, result.values.row(i).begin());
      result.predicted.push_back(label_for(all[i]));
    }
    return result;
  }

  /// Each class's probability where there is no evidence, in the order of `probabilities`: its
  /// share of the rows, or the same for all if the vote is balanced.
  [[nodiscard]] std::vector<double> prior() const {
    const bool is_even = vote_.balanced || vote_.rule == Vote::Rule::centroid;
    std::vector<double> shares;
    for (const Index size : classes_.sizes()) {
      if (size > 0) shares.push_back(is_even ? 1 : static_cast<double>(size));
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= total;
    return shares;
  }

  /// For each query: its label, how likely that is, and the rows behind it, or the nearest `listed`
  /// of those.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] std::vector<Answer<Scalar, Id>> answers(
      const X& queries, const Control& control = {},
      Index listed = std::numeric_limits<Index>::max()) const {
    std::vector<Answer<S, Id>> all;
    const std::vector<Index> present = classes_.present();
    for (const Tally& tally : tallies(queries, std::max<Index>(listed, 1), control)) {
      all.push_back({label_for(tally), is_rejected(tally),
                     is_rejected(tally) ? std::ranges::max(prior())
                                        : smoothed(tally.shares[0].share, present),
                     tally.nearest[0].distance});
      for (Index j = 0; j < std::min(listed, std::ssize(tally.nearest)); ++j) {
        const auto& [distance, row] = tally.nearest[j];
        all.back().neighbours.push_back({Parts::ids(index_)[row], distance,
                                         classes_.name(classes_.codes()[row]), tally.weights[j]});
      }
    }
    return all;
  }

 private:
  using S = Scalar;
  using Parts = detail::IndexParts;
  using Tally = detail::Tally<S>;

  template <class X>
  [[nodiscard]] detail::Points<S> points_to_vote_on(const X& queries,
                                                    const detail::Workers& workers) const {
    if (classes_.rows() > 0 && classes_.unlabelled() == classes_.rows())
      detail::fail<DataError>("rows: none has a label");
    return detail::points_to_vote_on(index_, queries, workers);
  }

  template <std::invocable<detail::Voters<S>, Index> Decide>
  [[nodiscard]] auto decide_each(const detail::Points<S>& points, Index k,
                                 const detail::Workers& workers, const Decide& decide) const {
    std::function<bool(Index, Index)> is_barred;
    if (classes_.unlabelled() > 0)
      is_barred = [&](Index /*query*/, Index row) {
        return classes_.codes()[row] == detail::Classes::none;
      };
    return detail::decide_each(index_, points, k, workers, decide, is_barred);
  }

  /// Each with at most `listed` of its nearest rows.
  template <class X>
  [[nodiscard]] std::vector<Tally> tallies(const X& queries, Index listed,
                                           const Control& control) const {
    const detail::Workers workers(control);
    const detail::Points<S> points = points_to_vote_on(queries, workers);
    const auto count = [&](const detail::Voters<S>& voters, const detail::Poll& poll,
                           bool are_rows) {
      std::vector<Index> codes;
      codes.reserve(voters.size());
      for (const Neighbour<S>& voter : voters)
        codes.push_back(are_rows ? classes_.codes()[voter.id] : voter.id);
      return detail::count_votes(voters, poll, codes, classes_, vote_, listed);
    };
    const auto of_rows = [&](const detail::Voters<S>& voters, Index query) {
      const auto& store = detail::IndexParts::store(index_);
      return count(voters, detail::Poll::of(voters, vote_, store, points, query), true);
    };
    const bool by_centroids = vote_.rule == Vote::Rule::centroid;
    std::vector<Tally> all = by_centroids && listed == 0
                                 ? std::vector<Tally>(points.rows())
                                 : decide_each(points, vote_.voters(), workers, of_rows);
    if (!by_centroids) return all;
    centroids_.find_nearest(points, {}, workers, [&](Index i, const detail::Voters<S>& classes) {
      all[i].shares = count(classes, detail::Poll::of(classes), false).shares;
      std::ranges::fill(all[i].weights, 0);
    });
    return all;
  }

  [[nodiscard]] double smoothed(double share, std::span<const Index> classes) const {
    const double smoothing = vote_.smoothing.value_or(0);
    return (1 - smoothing) * share + smoothing / static_cast<double>(classes.size());
  }

  [[nodiscard]] bool is_rejected(const Tally& tally) const {
    return threshold_ && tally.nearest[0].distance > *threshold_;
  }

  [[nodiscard]] std::string label_for(const Tally& tally) const {
    return is_rejected(tally) ? std::string() : classes_.name(tally.shares[0].code);
  }

  /// The rows that have a label, with those and with what is `known` of them.
  [[nodiscard]] std::tuple<NeighbourIndex<M, Id>, Labels, detail::Relations> labelled(
      const detail::Relations& known) const {
    if (classes_.unlabelled() == 0) return {index_, labels(), known};
    const std::vector<Index> rows = labels().rows_except({""});
    return {Parts::assemble(index_.metric(), detail::with_only(Parts::store(index_), rows, 1),
                            Parts::ids(index_).select(rows)),
            labels().select(rows), known.select(rows)};
  }

  [[nodiscard]] Vote by_leave_one_out(const Vote& vote, const detail::Centroids& centroids,
                                      const detail::Relations& known,
                                      const Control& control) const {
    const detail::Workers workers(control);
    const auto [index, all, relations] = labelled(known);
    const std::vector<std::vector<Index>> members = all.rows_by_class();
    std::vector<Index> rows = detail::rows_to_leave_out(index.size(), control);
    // No vote could get these right, and they would only favour the vaguest.
    std::erase_if(rows,
                  [&, &codes = all.codes()](Index row) { return members[codes[row]].size() == 1; });
    if (rows.empty()) return detail::with_best_temperature(vote, {}, detail::Ballots(all), workers);
    if (vote.rule == Vote::Rule::soft)
      return detail::with_best_temperature(vote, index, all, relations, rows, workers);
    // The centroids go by their codes, and a poll by rows.
    std::vector<Index> row_of(classes_.sizes().size());
    std::vector<Index> code_of(members.size());
    for (const Index code : classes_.present()) {
      const Index place = all.find(classes_.name(code)).value_or(0);
      row_of[code_of[place] = code] = members[place][0];
    }
    std::vector<Index> own;
    for (const Index row : rows) own.push_back(code_of[all.codes()[row]]);
    detail::HeldOutVotes votes{rows, std::vector<detail::Poll>(rows.size())};
    centroids.find_nearest(Parts::store(index).points_at(rows), own, workers,
                           [&](Index i, detail::Voters<S> classes) {
                             for (Neighbour<S>& each : classes) each.id = row_of[each.id];
                             votes.polls[i] = detail::Poll::of(classes);
                           });
    votes.drop_rows_without_voters();
    return detail::with_best_temperature(vote, votes, detail::Ballots(all), workers);
  }

  /// The present classes, and then the labels of `rows`.
  template <class X>
  [[nodiscard]] detail::Classes followed_by(const Labels& labels, const X& rows) const {
    const Index count = detail::Rows<S>::for_model(rows, index_.metric().input_dimension()).rows();
    detail::check_one_per_row(labels.size(), count, "labels");
    return classes_.with(labels);
  }

  /// Takes the `classes` that go with `change_index`, which replaces or removes the rows at the
  /// `touched` positions, or adds some.
  template <std::invocable Change>
  void change(detail::Classes classes, std::span<const Index> touched, const Change& change_index) {
    const detail::PointStore<S> store = Parts::store(index_);
    const detail::RowIds<Id> ids = Parts::ids(index_);
    change_index();
    try {
      if (vote_.rule == Vote::Rule::centroid) centroids_ = centroids_after(classes, touched);
    } catch (...) {
      Parts::take(index_, store, ids);
      throw;
    }
    classes_ = std::move(classes);
  }

  [[nodiscard]] detail::Centroids centroids_after(const detail::Classes& classes,
                                                  std::span<const Index> touched) const {
    std::vector<Index> stale;
    for (const Index position : touched) {
      stale.push_back(classes_.codes()[position]);
      if (classes.rows() == classes_.rows()) stale.push_back(classes.codes()[position]);
    }
    detail::Centroids centroids = centroids_;
    centroids.catch_up(Parts::store(index_), classes, classes_.rows(), stale);
    return centroids;
  }

  NeighbourIndex<M, Id> index_;
  detail::Classes classes_;
  detail::Centroids centroids_;  // Only for the centroid vote.
  Vote vote_;
  std::optional<double> threshold_;
};

/// Deduces the type of integer labels.
template <Proximity M, RowId Id, IntegerRange Y>
KnnClassifier(NeighbourIndex<M, Id>, const Y&, const Vote& = {}, const Control& = {})
    -> KnnClassifier<M, Id, std::ranges::range_value_t<const Y>>;

/// The same with rows, and a vote or a `k`.
template <Proximity M, RowData X, IntegerRange Y, class Voters = Vote>
KnnClassifier(M, const X&, const Y&, const Voters& = {}, const Control& = {})
    -> KnnClassifier<M, Index, std::ranges::range_value_t<const Y>>;

}  // namespace mensura
