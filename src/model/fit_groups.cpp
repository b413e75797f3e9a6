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

/// The same votes where each voter is further away, by this much in its squared distance.
HeldOutVotes further_by(HeldOutVotes votes, double squared) {
  for (Poll& poll : votes.polls) {
    const double nearest = std::sqrt(square(poll.nearest) + squared);
    for (double& gap : poll.gaps) gap = std::sqrt(square(poll.nearest + gap) + squared) - nearest;
    poll.nearest = nearest;
  }
  return votes;
}

/// The weight of the codes with the least error, on rows whose group is new and on rows whose group
/// is known. `report` gets the soft vote that suits it, and what that scores on new groups.
template <Real S, OneOf<Labels, Targets> T>
double best_weight(const Matrix<S>& points, const Matrix<S>& codes, const T& supervision,
                   const Relations& relations, Report& report, const Control& control) {
  constexpr Index most_rows = 500;
  const Workers workers(control);
  const Ballots ballots(supervision);
  Random random(control.seed);
  const std::vector<Index> rows = thinned(first_indices(points.rows()), most_rows, random);
  const Vote polled = report.held_out_votes ? report.held_out_votes->vote : Vote::soft();
  const auto votes_among = [&](const Matrix<S>& embedded, const Relations& barred) {
    const NeighbourIndex index(AnyMetric<S>(Euclidean<S>(embedded.cols())), embedded, control);
    return left_out_votes(index, supervision, barred, rows, polled, workers);
  };
  const HeldOutVotes of_new_groups =
      report.held_out_votes ? *report.held_out_votes : votes_among(points, relations);
  const std::vector<Index> some =
      thinned(first_indices(std::ssize(of_new_groups.rows)), most_rows, random);
  const double spread = (points.rowwise() - points.colwise().mean()).rowwise().squaredNorm().mean();
  const double code_size = codes.rowwise().squaredNorm().mean();

  double best = 0;
  VoteErrors least;
  for (const double share : {1. / 64, 1. / 16, 1. / 4, 1., 4.}) {
    const double weight = share * (spread > 0 ? spread : 1);
    Matrix<S> joined(points.rows(), points.cols() + codes.cols());
    joined << points, static_cast<S>(std::sqrt(weight)) * codes;
    HeldOutVotes all = votes_among(joined, {.is_complete = true});
    const HeldOutVotes moved = further_by(of_new_groups, weight * code_size);
    for (const Index i : some) {
      all.rows.push_back(moved.rows[i]);
      all.polls.push_back(moved.polls[i]);
    }
    VoteErrors errors = best_soft_vote(all, ballots, workers);
    if (best > 0 && errors.mean() >= least.mean()) continue;
    best = weight;
    least = std::move(errors);
  }
  if (report.vote) report.vote = least.vote;
  if (report.held_out && report.held_out_votes) {
    report.held_out_votes =
        std::make_shared<const HeldOutVotes>(further_by(of_new_groups, best * code_size));
    report.held_out->learned =
        errors_of_vote(*report.held_out_votes, least.vote, ballots, workers).mean();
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
  Fitted<AnyMetric<S>> fitted = fit_learner<S>(learner, rest, nullptr, supervision, control);
  const AnyMetric<S> learned = fitted.metric;

  const Control quiet{.seed = control.seed, .threads = control.threads};
  const Matrix<S> points = learned.embed(rest, quiet);
  const Matrix<S> codes = in_columns(rows, of_codes).read_all();
  const auto weigh = [&](const auto& given) {
    return best_weight(points, codes, given, provenance_of(rows).relations, fitted.report, quiet);
  };
  const auto* const labels = supervision.get_if<Labels>();
  const double weight = labels != nullptr ? weigh(*labels) : weigh(*supervision.get_if<Targets>());
  const AnyMetric<S> of_others = Chain(selection_of<S>(others, rows.cols()), learned);
  return {Joined<S>({{of_others, 1}, {selection_of<S>(of_codes, rows.cols()), weight}}),
          std::move(fitted.report)};
}
MENSURA_INSTANTIATE(fit_beside_groups);

}  // namespace mensura::detail
