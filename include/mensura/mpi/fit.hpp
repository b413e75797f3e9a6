#pragma once

#include <mensura/learn/cdml.hpp>
#include <mensura/learn/nca.hpp>
#include <mensura/learn/rkml.hpp>
#include <mensura/mpi/team.hpp>

namespace mensura::detail {

/// Each text with its length in front, since a label may hold any byte.
inline std::string joined_texts(const std::vector<std::string>& texts) {
  std::string bytes;
  for (const std::string& text : texts) bytes += concat(text.size(), ':', text);
  return bytes;
}

/// The same labels, with every rank's classes under the same codes, in order of first appearance.
inline Labels agreed(const Labels& own, const MpiTeam& team) {
  Labels labels;
  for (const std::string& bytes : team.gather(joined_texts(own.classes()))) {
    Labels theirs;
    for (std::size_t at = 0; at < bytes.size();) {
      const std::size_t colon = bytes.find(':', at);
      const std::size_t length = std::stoull(bytes.substr(at, colon - at));
      theirs.add_class(bytes.substr(colon + 1, length));
      at = colon + 1 + length;
    }
    theirs = theirs.spelled_as(labels);  // Each rank may have read its own file.
    for (const std::string& name : theirs.classes()) labels.add_class(name);
  }
  const Labels respelled = own.spelled_as(labels);
  for (Index row = 0; row < own.size(); ++row) labels.push_back(respelled[row]);
  return labels;
}

inline void check_same_everywhere(const std::string& own, const MpiTeam& team, const char* what) {
  const std::string first = team.gather(own).front();
  if (own != first)
    fail<DataError>(what, " must be the same on every rank, and differ from rank 0's");
}

template <Real S, class Supervision>
auto fit_shard(const Rkml& learner, const ShardedRows<S>& rows, const Supervision& given,
               const Control& control) {
  return fit_rkml(learner, rows, &given, control);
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

namespace mensura::mpi {

/// Fits one model to the rows of all ranks, each of which gives its own shard, which may be empty.
/// Every rank calls this with the same options and seed, and gets the same model.
///
/// `Rkml` takes `Labels`, `Tags` or `Targets`; `Cdml` and `Nca` take `Labels`. What one rank throws
/// is thrown on all, with that rank's number. Only the calling thread calls MPI.
template <OneOf<Rkml, Cdml, Nca> Learner, RowData X, class Supervision>
  requires std::same_as<Supervision, Labels> ||
           (std::same_as<Learner, Rkml> && OneOf<Supervision, Tags, Targets>)
auto fit(MPI_Comm communicator, const Learner& learner, const X& rows,
         const Supervision& supervision, const Control& control = {}) {
  const detail::MpiTeam team(communicator);
  return team.together([&] {
    const detail::Rows own(rows);
    detail::check_same_everywhere(detail::concat(own.cols(), ' ', sizeof(typename X::Scalar)), team,
                                  "the rows' columns and precision");
    detail::check_same_everywhere(std::to_string(control.seed), team, "Control::seed");
    Vector<double> sizes =
        Vector<double>::Unit(team.size(), team.rank()) * static_cast<double>(own.rows());
    team.sum(std::span(sizes.data(), sizes.size()));
    const detail::ShardedRows shard(
        own, {std::llround(sizes.head(team.rank()).sum()), std::llround(sizes.sum()), &team});

    if constexpr (std::same_as<Supervision, Labels>) {
      return detail::fit_shard(learner, shard, detail::agreed(supervision, team), control);
    } else {
      if constexpr (std::same_as<Supervision, Tags>) {
        detail::check_same_everywhere(detail::joined_texts(supervision.names()), team,
                                      "the tags' names");
      }
      return detail::fit_shard(learner, shard, supervision, control);
    }
  });
}

}  // namespace mensura::mpi
