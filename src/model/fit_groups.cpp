#include <mensura/metric/chain.hpp>
#include <mensura/metric/joined.hpp>

#include "learners.hpp"

// One metric for known groups and for new ones. It is learned without the groups' codes, and with
// whole groups held out. The codes then stand beside it, with a weight.

namespace mensura::detail {
namespace {

template <Real S>
AnyMetric<S> selection_of(const std::vector<Index>& columns, Index width) {
  const Matrix<S> identity = Matrix<S>::Identity(width, width);
  return Mahalanobis<S>::from_factor(Matrix<S>(identity(columns, Eigen::indexing::all)));
}

/// `rows` in only these ascending `columns`, with their provenance.
template <Real S>
Rows<S> in_columns(const Rows<S>& rows, const std::vector<Index>& columns) {
  const Rows<S> some = mapped_rows(rows, [columns](const Rows<S>& all) {
    return Rows<S>::owning(Matrix<S>(all.read_all()(Eigen::indexing::all, columns)));
  });
  Provenance<S> provenance = provenance_of(some);
  for (Index first = 0; Index & width : provenance.widths) {
    const bool is_kept = std::ranges::binary_search(columns, std::exchange(first, first + width));
    width = is_kept ? width : 0;
  }
  return with_provenance(some, std::move(provenance));
}

struct CodeWeight {
  double weight = 0;
  VoteErrors errors{};
};

/// The weight and the soft vote with the least error, where some rows are left out in turn: once
/// with their group, as if that were new, and once alone.
template <Real S, OneOf<Labels, Targets> T>
CodeWeight best_weight(const Matrix<S>& points, const Matrix<S>& codes, const T& supervision,
                       const Relations& relations, const Control& control) {
  constexpr Index most_rows = 500;
  const Workers workers(control);
  const Ballots ballots(supervision);
  const Index k = Vote::soft().voters();
  const std::vector<Index> rows =
      Random(control.seed).sample(points.rows(), std::min(points.rows(), most_rows));
  const auto voters_among = [&](const Matrix<S>& embedded, const Relations& barred) {
    const NeighbourIndex index(AnyMetric<S>(Euclidean<S>(embedded.cols())), embedded, control);
    std::vector<Voters<S>> voters(rows.size());
    leave_out(index, supervision, barred, rows, k, workers,
              [&](Index i, Voters<S> found) { voters[i] = std::move(found); });
    return voters;
  };
  const std::vector<Voters<S>> of_new_groups = voters_among(points, relations);
  const double spread = (points.rowwise() - points.colwise().mean()).rowwise().squaredNorm().mean();
  const double code_size = codes.rowwise().squaredNorm().mean();

  CodeWeight best;
  for (const double share : {1. / 64, 1. / 16, 1. / 4, 1., 4.}) {
    const double weight = share * (spread > 0 ? spread : 1);
    Matrix<S> joined(points.rows(), points.cols() + codes.cols());
    joined << points, static_cast<S>(std::sqrt(weight)) * codes;
    std::vector<Voters<S>> all = voters_among(joined, {.is_complete = true});
    for (Voters<S> voters : of_new_groups) {
      for (Neighbour<S>& voter : voters)
        voter.distance = static_cast<S>(std::sqrt(square(voter.distance) + weight * code_size));
      all.push_back(std::move(voters));
    }
    std::vector<Poll> polls;
    std::vector<Index> asking;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].empty()) continue;
      polls.push_back(Poll::of(all[i]));
      asking.push_back(rows[i % rows.size()]);
    }
    VoteErrors errors = best_soft_vote(polls, asking, ballots, workers);
    if (best.weight == 0 || errors.mean() < best.errors.mean()) best = {weight, std::move(errors)};
  }
  return best;
}

}  // namespace

template <Real S>
Fitted<AnyMetric<S>> fit_beside_groups(const Learner& learner, const Rows<S>& rows,
                                       const Supervision& supervision, const Control& control) {
  const std::vector<Index>& of_codes = learner.group_codes;
  std::vector<Index> others;
  std::ranges::set_difference(first_indices(rows.cols()), of_codes, std::back_inserter(others));
  const Rows<S> rest = in_columns(rows, others);
  auto [learned, report] = fit_learner<S>(learner, rest, nullptr, supervision, control);

  const Control quiet{.seed = control.seed, .threads = control.threads};
  const Matrix<S> points = learned.embed(rest, quiet);
  const Matrix<S> codes = in_columns(rows, of_codes).read_all();
  const auto weigh = [&](const auto& given) {
    return best_weight(points, codes, given, provenance_of(rows).relations, quiet);
  };
  const auto* const labels = supervision.get_if<Labels>();
  const auto [weight, errors] =
      labels != nullptr ? weigh(*labels) : weigh(*supervision.get_if<Targets>());
  if (report.vote) report.vote = errors.vote;
  const AnyMetric<S> of_others = Chain(selection_of<S>(others, rows.cols()), learned);
  return {Joined<S>({{of_others, 1}, {selection_of<S>(of_codes, rows.cols()), weight}}),
          std::move(report)};
}
MENSURA_INSTANTIATE(fit_beside_groups);

}  // namespace mensura::detail
