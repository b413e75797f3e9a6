#pragma once

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <mensura/data/tags.hpp>
#include <mensura/search/voters.hpp>

namespace mensura {

namespace detail {

inline constexpr Index usual_tag_voters = 20;

/// See `Annotator::annotate`. `tags_of(position)` gives those of a voter, and `names` may be empty.
template <Real S, std::invocable<Index> TagsOf>
std::vector<Tags::Entry> best_tags(const Voters<S>& voters, Index k, Index count,
                                   const TagsOf& tags_of, const std::vector<std::string>& names) {
  std::map<std::int32_t, double> votes;
  double total = 0;
  for (Index first = 0, end = 0; first < std::ssize(voters); first = end) {
    double weight = 0;
    for (; end < std::ssize(voters) && voters[end].distance == voters[first].distance; ++end)
      weight += end < k ? 1 / std::sqrt(end + 1) : 0;
    total += weight;
    for (Index j = first; j < end; ++j) {
      for (const Tags::Entry& entry : tags_of(voters[j].id))
        votes[entry.tag] += weight / static_cast<double>(end - first);
    }
  }
  std::vector<Tags::Entry> voted;
  for (const auto& [tag, weight] : votes)
    voted.push_back({tag, static_cast<float>(weight / total)});
  std::ranges::sort(voted, {}, [&](const Tags::Entry& entry) {
    return std::tuple(-entry.value, names.empty() ? "" : std::string_view(names[entry.tag]),
                      entry.tag);
  });
  voted.resize(std::min(count, std::ssize(voted)));
  return voted;
}

}  // namespace detail

/// Tags a row by the vote of its `k` nearest rows, of which the j-th weighs 1 / sqrt(j). Rows at
/// one distance share the weights of their places.
template <Proximity M, RowId Id = Index>
class Annotator {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// With tags for each row of `index`, in order of adding. Throws DataError if there are no rows
  /// or the lengths differ, OptionError if `k` < 1.
  Annotator(NeighbourIndex<M, Id> index, Tags tags, Index k = detail::usual_tag_voters)
      : index_(std::move(index)), tags_(std::move(tags)), k_(k) {
    detail::check_voters(index_.size(), tags_.size(), "tags", k);
  }

  /// Embeds `rows`, which have these `tags`. `k` neighbours vote.
  template <RowDataOf<Scalar> X>
  Annotator(M metric, const X& rows, Tags tags, Index k = detail::usual_tag_voters,
            const Control& control = {})
      : Annotator({std::move(metric), rows, control}, std::move(tags), k) {}

  /// The known rows.
  [[nodiscard]] const NeighbourIndex<M, Id>& index() const& { return index_; }
  MENSURA_COPY_IF_TEMPORARY(index)
  /// Their tags.
  [[nodiscard]] const Tags& tags() const& { return tags_; }
  MENSURA_COPY_IF_TEMPORARY(tags)
  /// The count of neighbours that vote.
  [[nodiscard]] Index k() const { return k_; }

  /// Up to `count` tags for each query, best first, and at equal votes by name, or else by number.
  /// A value is the tag's share of the vote, from 0 to 1; a tag with no vote is never given.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Tags annotate(const X& queries, Index count = 5,
                              const Control& control = {}) const {
    detail::check_at_least(count, 1, "count");
    const detail::Workers workers(control);
    Tags result(tags_.tag_count(), tags_.names());
    for (const std::vector<Tags::Entry>&best : detail::decide_each(
             index_, detail::points_to_vote_on(index_, queries, workers), k_, workers,
             [&](const detail::Voters<Scalar>& voters, Index /*query*/) {
               return detail::best_tags(
                   voters, k_, count, [&](Index row) { return tags_[row]; }, tags_.names());
             }))
      result.push_back(best);
    return result;
  }

 private:
  NeighbourIndex<M, Id> index_;
  Tags tags_;
  Index k_;
};

}  // namespace mensura
