#include "calibration.hpp"

#include <mensura/data/wild_targets.hpp>
#include <mensura/search/class_vote.hpp>
#include <mensura/store/model_file.hpp>

namespace mensura::detail {

Calibration Calibration::of(const HeldOutVotes& votes, const Vote& vote, const Targets& targets,
                            bool has_partitions) {
  Report unused;
  const Matrix<double> values = tamed(targets, unused).values();
  const Index count = std::ssize(votes.rows);
  Calibration made{
      vote,           RowVector<double>(values.cols()),  Matrix<double>(values.cols(), count),
      has_partitions, targets.values().colwise().mean(), Matrix<double>(2, values.cols())};
  made.rows = targets.size();
  std::vector<Matrix<double>> found;
  for (const Poll& poll : votes.polls)
    found.push_back(poll.mean_and_spread(vote, values(poll.rows, Eigen::indexing::all)));
  for (Index t = 0; t < values.cols(); ++t) {
    const bool had_wild = values.col(t) != targets.values().col(t);
    made.limits(0, t) = had_wild ? values.col(t).minCoeff() : -largest<double>;
    made.limits(1, t) = had_wild ? values.col(t).maxCoeff() : largest<double>;
    std::vector<double> errors;
    std::vector<double> spreads;
    for (Index i = 0; i < count; ++i) {
      errors.push_back(std::abs(targets.values()(votes.rows[i], t) - found[i](0, t)));
      spreads.push_back(found[i](1, t));
    }
    made.floors[t] = usual_size(errors, 0);
    for (Index i = 0; i < count; ++i)
      made.scores(t, i) = errors[i] > 0 ? errors[i] / (spreads[i] + made.floors[t]) : 0;
    std::ranges::sort(row_span(made.scores, t));
  }
  return made;
}

Calibration Calibration::for_rows(const Targets& targets) const {
  Calibration made = *this;
  made.knows_rows = targets.values().cols() == means.size() &&
                    targets.values().colwise().mean().isApprox(means, 1e-6);
  return made;
}

Calibration Calibration::from_bundle(const Bundle& bundle) {
  Calibration read{vote_in(bundle).value_or(Vote{}),  bundle.vector<double>("floors"),
                   bundle.numbers<double>("scores"),  bundle.integer("has_partitions") != 0,
                   bundle.vector<double>("means"),    bundle.numbers<double>("limits"),
                   bundle.integer("knows_rows") != 0, bundle.integer("rows")};
  check_vote(read.vote);
  check_one_per_row(read.floors.size(), read.scores.rows(), "floors");
  check_one_per_row(read.means.size(), read.scores.rows(), "means");
  if (read.limits.rows() != 2 || read.limits.cols() != read.scores.rows() ||
      (read.limits.row(0).array() > read.limits.row(1).array()).any())
    fail<DataError>("limits: each target needs a lower and an upper one");
  return read;
}

Bundle Calibration::to_bundle() const {
  Bundle bundle;
  set_vote(bundle, vote);
  bundle.set_vector("floors", floors);
  bundle.set_matrix("scores", scores);
  bundle.set_integer("has_partitions", has_partitions ? 1 : 0);
  bundle.set_vector("means", means);
  bundle.set_matrix("limits", limits);
  bundle.set_integer("knows_rows", knows_rows ? 1 : 0);
  bundle.set_integer("rows", rows);
  return bundle;
}

Index Calibration::rank_for(double coverage) const {
  return conformal_rank(scores.cols(), coverage, "the coverage");
}

}  // namespace mensura::detail
