#pragma once

#include <mensura/learn/adapter.hpp>
#include <mensura/learn/adaptive_rkml.hpp>
#include <mensura/learn/cdml.hpp>
#include <mensura/learn/nca.hpp>
#include <mensura/learn/rkml.hpp>
#include <mensura/mpi/encoder.hpp>
#include <mensura/mpi/team.hpp>

namespace mensura::detail {

/// The same labels, with every rank's classes under the same codes, in order of first appearance.
inline Labels agreed(const Labels& own, const MpiTeam& team) {
  Labels labels;
  for (const std::vector<std::string>& classes : team.gather(own.classes())) {
    const Labels theirs =
        Labels(classes).spelled_as(labels);  // Each rank may have read its own file.
    for (const std::string& name : theirs.classes()) labels.add_class(name);
  }
  const Labels respelled = own.spelled_as(labels);
  for (Index row = 0; row < own.size(); ++row) labels.push_back(respelled[row]);
  return labels;
}

template <Real S, class Supervision>
auto fit_shard(const Rkml& learner, const ShardedRows<S>& rows, const Supervision& given,
               const Control& control) {
  return fit_rkml(learner, rows, &given, control);
}

template <Real S, class Supervision>
auto fit_shard(const AdaptiveRkml& learner, const ShardedRows<S>& rows, const Supervision& given,
               const Control& control) {
  return fit_adaptive_rkml(learner, rows, &given, control);
}

template <Real S>
auto fit_shard(const Adapter& learner, const ShardedRows<S>& rows, const Labels& labels,
               const Control& control) {
  return fit_adapter(learner, rows, labels, control);
}

template <Real S>
auto fit_shard(const Cdml& learner, const ShardedRows<S>& rows, const Labels& labels,
               const Control& control) {
  return fit_cdml(learner, rows, labels, control);
}

template <Real S>
auto fit_shard(const Nca& learner, const ShardedRows<S>& rows, const Labels& labels,
               const Control& control) {
  return fit_nca(learner, rows, labels, control);
}

}  // namespace mensura::detail

/// Fits on several machines.
namespace mensura::mpi {

/// Fits one model to the rows of all ranks, each of which gives its own shard, which may be empty.
/// Every rank calls this with the same options and seed, and gets the same model.
///
/// `Rkml` and `AdaptiveRkml` take `Labels`, `Tags` or `Targets`; the others take `Labels`. What one
/// rank throws is thrown on all, with that rank's number. Only the calling thread calls MPI, and it
/// works alone unless MPI has granted `MPI_THREAD_FUNNELED`.
template <OneOf<Rkml, AdaptiveRkml, Cdml, Nca, Adapter> Learner, RowData X, class Supervision>
  requires SupervisionOf<Supervision, Labels> ||
           (OneOf<Learner, Rkml, AdaptiveRkml> && OneOf<Supervision, Tags, Targets>)
auto fit(MPI_Comm communicator, const Learner& learner, const X& rows,
         const Supervision& supervision, const Control& control = {}) {
  const detail::MpiTeam team(communicator);
  return team.together([&] {
    detail::Rows<typename X::Scalar> own(rows);
    team.check_same(detail::concat(own.cols(), ' ', sizeof(typename X::Scalar)),
                    "the rows' columns and precision");
    team.check_same(std::to_string(control.seed), "Control::seed");
    const detail::Shard place = team.shard_of(own.rows());
    // All must take the same path, however many zeros their own rows have.
    own =
        place.sum(own.is_sparse() && own.rows() > 0 ? 1 : 0) > 0 ? own.as_sparse() : own.as_dense();
    const detail::ShardedRows shard(own, place);
    const bool must_work_alone = !team.allows_threads() && detail::Workers(control).threads() > 1;
    Control allowed = control;
    if (must_work_alone) allowed.threads = 1;

    auto fitted = [&] {
      if constexpr (SupervisionOf<Supervision, Labels>) {
        return detail::fit_shard(learner, shard, detail::agreed(supervision, team), allowed);
      } else {
        if constexpr (std::same_as<Supervision, Tags>)
          team.check_same(supervision.names(), "the tags' names");
        return detail::fit_shard(learner, shard, supervision, allowed);
      }
    }();
    if (must_work_alone) {
      fitted.report.warnings.push_back({Warning::Kind::option_reduced, 1,
                                        "this rank used one thread; for more, start MPI with "
                                        "MPI_Init_thread and MPI_THREAD_FUNNELED"});
    }
    return fitted;
  });
}

}  // namespace mensura::mpi
