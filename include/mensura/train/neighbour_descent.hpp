#pragma once

#include <mensura/core/random.hpp>
#include <mensura/core/report.hpp>
#include <mensura/data/relations.hpp>
#include <mensura/numeric/adam.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/search/scan.hpp>
#include <mensura/search/vote_error.hpp>

namespace mensura::detail {

/// The `Ballots::loss` of the soft vote of each row's true neighbours, as a function of the
/// logarithms t of the columns' weights. A neighbour at the distance d = |exp(t) (x - x')| weighs
/// exp(-d). It borrows its arguments.
template <Real S>
struct NeighbourLoss {
  const Matrix<S>& points;
  const Ballots& ballots;
  const Relations& relations;
  Index neighbours;

  /// Of each query; none if all rows are related to it.
  using Lists = std::vector<std::vector<Index>>;

  struct Value {
    double error = 0;  ///< The mean over the queries.
    RowVector<double> gradient;
  };

  [[nodiscard]] Points<S> weighted_by(const RowVector<double>& logs) const {
    const RowVector<S> weights = logs.array().exp().template cast<S>();
    return Points<S>(Matrix<S>(points.array().rowwise() * weights.array()));
  }

  [[nodiscard]] Lists find(std::span<const Index> queries, const Points<S>& weighted,
                           const Workers& workers) const {
    Lists lists(queries.size());
    const auto keep = [&](Index i, const std::vector<Neighbour<S>>& nearest) {
      for (const Neighbour<S>& each : nearest) lists[i].push_back(each.id);
    };
    const auto is_barred = [&](Index i, Index row) {
      return relations.are_related(queries[i], row);
    };
    scan<S>(store_of(weighted, workers),
            {weighted.select(queries), {}, {.k = neighbours}, {}, keep, false, is_barred}, workers);
    return lists;
  }

  [[nodiscard]] Value at(std::span<const Index> queries, const Lists& lists,
                         const Points<S>& weighted, const Workers& workers) const {
    constexpr Index block_size = 32;
    const Index count = std::ssize(queries);
    std::vector<Value> parts(ceil_divide(count, block_size),
                             {0, RowVector<double>::Zero(points.cols())});
    for_each_block(count, block_size, workers, [&](Block block) {
      std::vector<double> sums(ballots.columns(), 0);
      for (Index i = block.first; i < block.first + block.size; ++i) {
        if (!lists[i].empty()) add(queries[i], lists[i], weighted.dense, sums, parts[block.index]);
      }
    });
    Value mean{0, RowVector<double>::Zero(points.cols())};
    for (const Value& part : parts) {
      mean.error += part.error / static_cast<double>(count);
      mean.gradient += part.gradient / static_cast<double>(count);
    }
    return mean;
  }

 private:
  /// With s = (exp(t) (x - x'))^2 for each column, the derivative of d by t is s / d.
  void add(Index query, const std::vector<Index>& nearby, const Matrix<S>& weighted,
           std::span<double> sums, Value& total) const {
    std::vector<double> distances;
    distances.reserve(nearby.size());
    for (const Index row : nearby)
      distances.push_back(row_distance(row_span(weighted, row), row_span(weighted, query)));
    const double nearest = std::ranges::min(distances);
    std::vector<double> shares = distances;
    for (double& share : shares) share = std::exp(nearest - share);
    shares = as_shares(std::move(shares));
    const auto [error, slopes] = ballots.loss(query, nearby, shares, sums);
    total.error += error;
    RowVector<S> gradient = RowVector<S>::Zero(weighted.cols());
    for (std::size_t j = 0; j < nearby.size(); ++j) {
      constexpr double negligible = 1e-20;  // Denormals would be slow.
      if (shares[j] < negligible || distances[j] < negligible) continue;
      gradient -= static_cast<S>(slopes[j] / distances[j]) *
                  (weighted.row(nearby[j]) - weighted.row(query)).cwiseAbs2();
    }
    total.gradient += gradient.template cast<double>();
  }
};

/// Lowers a `NeighbourLoss`.
struct NeighbourDescent {
  Index steps;
  Index batch_size;
  double step_size;
  /// The strength of a Gaussian prior that pulls the parameters' changes towards their mean, as a
  /// count of queries. It keeps a small table from moving them far.
  double prior;

  /// Adam from `logs`, with a step that falls to 0 over the second half. If it is stopped, `logs`
  /// has what was reached.
  template <Real S>
  void run(const NeighbourLoss<S>& loss, RowVector<double>& logs, const Control& control,
           Report& report) const {
    constexpr Index steps_per_search = 3;  // Searching takes nearly all the time.
    constexpr double reach = 9;  // Within a factor of e^9 from the start, float loses nothing.
    const Workers workers(control);
    Random random(control.seed);
    const Index count = loss.points.rows();
    const RowVector<double> start = logs;
    Vector<double> moves = Vector<double>::Zero(logs.size());
    // Its memory is short, as the steps are few.
    Adam<double> adam(Vector<double>::Constant(moves.size(), step_size), {}, {0.8, 0.95});
    std::vector<Index> queries;
    typename NeighbourLoss<S>::Lists lists;
    for (; report.steps < steps; ++report.steps) {
      notify(control, {"weighing the columns", report.steps, steps});
      const Points<S> weighted = loss.weighted_by(logs);
      if (report.steps % steps_per_search == 0) {
        queries = random.sample(count, std::min(count, batch_size));
        lists = loss.find(queries, weighted, workers);
      }
      const auto value = loss.at(queries, lists, weighted, workers);
      report.last_loss = value.error;
      const double first_error = report.first_loss.emplace(report.first_loss.value_or(value.error));
      if (first_error == 0) return;

      // That of the error's logarithm, which has no unit.
      const double mean = moves.mean();
      Vector<double> gradient(logs.size());
      for (Index j = 0; j < logs.size(); ++j)
        gradient[j] = prior / static_cast<double>(count) * (moves[j] - mean) +
                      value.gradient[j] / std::max(value.error, 0.01 * first_error);
      const double done = static_cast<double>(report.steps) / static_cast<double>(steps);
      adam.step(moves, gradient, std::min(1.0, 2 - 2 * done));
      for (Index j = 0; j < logs.size(); ++j) {
        moves[j] = std::clamp(moves[j], -reach, reach);
        logs[j] = start[j] + moves[j];
      }
    }
  }
};

}  // namespace mensura::detail
