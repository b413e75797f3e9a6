#pragma once

#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>

namespace mensura::detail {

/// What neighbours vote on, as sparse rows: a class's indicator, a 1 for each tag, or real targets.
class Ballots {
 public:
  explicit Ballots(const Labels& labels) : columns_(labels.class_count()), are_classes_(true) {
    for (const Index code : labels.codes()) {
      entries_.emplace_back(code, 1);
      starts_.push_back(std::ssize(entries_));
    }
  }

  explicit Ballots(const Tags& tags) : columns_(tags.tag_count()) {
    for (Index row = 0; row < tags.size(); ++row) {
      for (const Tags::Entry& entry : tags[row]) entries_.emplace_back(entry.tag, 1);
      starts_.push_back(std::ssize(entries_));
    }
  }

  explicit Ballots(const Targets& targets) : columns_(targets.values().cols()) {
    for (Index row = 0; row < targets.size(); ++row) {
      for (Index j = 0; j < columns_; ++j) entries_.emplace_back(j, targets.values()(row, j));
      starts_.push_back(std::ssize(entries_));
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] bool are_classes() const { return are_classes_; }

  /// These `rows` with their zeros. Of two classes only the first is given. More columns than
  /// `most` are mixed into so many with random signs.
  [[nodiscard]] Matrix<double> dense(std::span<const Index> rows, Index most) const {
    const Index width = std::min(are_classes_ && columns_ == 2 ? 1 : columns_, most);
    Matrix<double> values = Matrix<double>::Zero(std::ssize(rows), width);
    for (Index i = 0; i < values.rows(); ++i) {
      for (const auto& [column, value] : of(rows[i])) {
        if (columns_ <= most && column < width) values(i, column) = value;
        for (Index j = 0; columns_ > most && j < width; ++j)
          values(i, j) += mixed_bits(mixed_bits(column + 1) + j) % 2 == 0 ? value : -value;
      }
    }
    return values;
  }

  /// |sum_j weights[j] y(voters[j]) - y(row)|^2, which for classes is the Brier score. `sums` has a
  /// 0 for each column, before and after.
  [[nodiscard]] double squared_error(Index row, std::span<const Index> voters,
                                     std::span<const double> weights,
                                     std::span<double> sums) const {
    add_residual(row, voters, weights, sums);
    return take_squares(row, voters, sums);
  }

  /// The mean `squared_error` of the best constant guess for these rows.
  [[nodiscard]] double variance(std::span<const Index> rows) const {
    const auto count = static_cast<double>(rows.size());
    std::vector<double> means(columns_, 0);
    for (const Index row : rows) {
      for (const auto& [column, value] : of(row)) means[column] += value / count;
    }
    double squares = 0;
    std::vector<double> zeros(columns_, count);
    for (const Index row : rows) {
      for (const auto& [column, value] : of(row)) {
        squares += square(value - means[column]);
        --zeros[column];
      }
    }
    for (Index j = 0; j < columns_; ++j) squares += zeros[j] * square(means[j]);
    return squares / count;
  }

  struct Loss {
    double value;
    /// By the logarithm of each weight, where the weights are then brought to a sum of 1 again.
    std::vector<double> slopes;
  };

  /// What a learner lowers: for classes the log loss, and else `squared_error`.
  [[nodiscard]] Loss loss(Index row, std::span<const Index> voters, std::span<const double> weights,
                          std::span<double> sums) const {
    if (!are_classes_) return squared_loss(row, voters, weights, sums);
    constexpr double floor = 0.02;  // So that a row with no class-mate near it does not rule.
    const double own = agreement(row, voters, weights);
    Loss found{std::log((1 + floor) / (own + floor)), {}};
    for (std::size_t j = 0; j < voters.size(); ++j)
      found.slopes.push_back(weights[j] * (own - (agree(row, voters[j]) ? 1 : 0)) / (own + floor));
    return found;
  }

  /// Whether two rows are of one class.
  [[nodiscard]] bool agree(Index row, Index other) const {
    return entries_[row] == entries_[other];
  }

  /// The weight of the voters that are of the class of `row`.
  [[nodiscard]] double agreement(Index row, std::span<const Index> voters,
                                 std::span<const double> weights) const {
    double share = 0;
    for (std::size_t j = 0; j < voters.size(); ++j) share += agree(row, voters[j]) ? weights[j] : 0;
    return share;
  }

 private:
  /// Adds the vote less y(row) to `sums`.
  void add_residual(Index row, std::span<const Index> voters, std::span<const double> weights,
                    std::span<double> sums) const {
    for (const auto& [column, value] : of(row)) sums[column] -= value;
    for (std::size_t j = 0; j < voters.size(); ++j) {
      for (const auto& [column, value] : of(voters[j])) sums[column] += weights[j] * value;
    }
  }

  /// The squared length of that residual, which it sets to 0 again.
  [[nodiscard]] double take_squares(Index row, std::span<const Index> voters,
                                    std::span<double> sums) const {
    double error = 0;
    const auto collect = [&](Index each) {
      for (const auto& entry : of(each)) error += square(std::exchange(sums[entry.first], 0));
    };
    collect(row);
    for (const Index voter : voters) collect(voter);
    return error;
  }

  /// Its slopes are 2 weights[j] (vote - y(row)) . (y(voters[j]) - vote).
  [[nodiscard]] Loss squared_loss(Index row, std::span<const Index> voters,
                                  std::span<const double> weights, std::span<double> sums) const {
    add_residual(row, voters, weights, sums);
    std::vector<double> slopes(voters.size(), 0);
    double mean = 0;
    for (std::size_t j = 0; j < voters.size(); ++j) {
      for (const auto& [column, value] : of(voters[j])) slopes[j] += sums[column] * value;
      mean += weights[j] * slopes[j];
    }
    for (std::size_t j = 0; j < voters.size(); ++j) slopes[j] = 2 * weights[j] * (slopes[j] - mean);
    return {take_squares(row, voters, sums), std::move(slopes)};
  }

  [[nodiscard]] std::span<const std::pair<Index, double>> of(Index row) const {
    return std::span(entries_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }

  Index columns_;
  bool are_classes_ = false;
  std::vector<std::pair<Index, double>> entries_;
  std::vector<Index> starts_{0};
};

}  // namespace mensura::detail
