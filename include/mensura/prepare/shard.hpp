#pragma once

#include <vector>

#include <mensura/core/control.hpp>
#include <mensura/core/report.hpp>
#include <mensura/data/rows.hpp>

namespace mensura::detail {

/// The processes that share one fit. Each makes the same calls in the same order, and gets the same
/// results. Learners know no more of them than this; `mpi/` implements it.
class Team {
 public:
  virtual ~Team() = default;

  virtual void sum(std::span<float> values) const = 0;
  virtual void sum(std::span<double> values) const = 0;
  virtual void max(std::span<double> values) const = 0;

  /// Every process that catches Stopped calls this. Those that did not throw it themselves then
  /// do, from their next exchange.
  virtual void share_stop() const = 0;
};

/// This process's rows among all the team's. Without a team they are all there are, and every
/// reduction leaves its argument as it is.
struct Shard {
  Index first = 0;  ///< Of these rows among all.
  Index total = 0;  ///< The count of all.
  const Team* team = nullptr;

  template <class Dense>
  void sum_all(Dense& values) const {
    if (team != nullptr) team->sum(std::span(values.data(), values.size()));
  }

  template <class Dense>
  void max_all(Dense& values) const {
    if (team != nullptr) team->max(std::span(values.data(), values.size()));
  }

  [[nodiscard]] double sum(double value) const {
    if (team != nullptr) team->sum(std::span(&value, 1));
    return value;
  }

  /// Whether any process has been asked to stop.
  [[nodiscard]] bool should_stop(const Control& control) const {
    return sum(control.stop.stop_requested() ? 1 : 0) > 0;
  }

  /// One stage of a fit: `work()`, or, if that is stopped in any process, the quick `fallback()` in
  /// all of them, which the report then shows. `work` may have finished in some, so it
  /// should return its result, and not store it.
  template <std::invocable Work, std::invocable Fallback>
  std::invoke_result_t<Work> unless_stopped(Report& report, const Work& work,
                                            const Fallback& fallback) const {
    meet();
    try {
      if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
        work();
        return meet();
      } else {
        auto result = work();
        meet();
        return result;
      }
    } catch (const Stopped&) {
      if (team != nullptr) team->share_stop();
    }
    report.stop_reason = StopReason::stopped;
    return fallback();
  }

 private:
  void meet() const { static_cast<void>(sum(0)); }
};

/// The rows of a fit: this process's own, and their place among the team's.
template <Real S>
class ShardedRows : public Rows<S> {
 public:
  /// All the rows there are.
  ShardedRows(const Rows<S>& rows)  // NOLINT(*-explicit-*): a fit in one process
      : Rows<S>(rows), shard_{0, rows.rows()} {}
  ShardedRows(const Rows<S>& rows, const Shard& shard) : Rows<S>(rows), shard_(shard) {}

  [[nodiscard]] const Shard& shard() const { return shard_; }

  /// Those of the team's row numbers that are here, as numbers of these rows.
  [[nodiscard]] std::vector<Index> own_among(std::span<const Index> indices) const {
    std::vector<Index> own;
    for (const Index row : indices) {
      if (is_own(row)) own.push_back(row - shard_.first);
    }
    return own;
  }

  /// The rows with these numbers among all the team's, wherever they are.
  [[nodiscard]] Matrix<S> gather_from_team(std::span<const Index> indices) const {
    check_matrix_fits<S>(std::ssize(indices), this->cols(), this->name());
    Matrix<S> out = Matrix<S>::Zero(std::ssize(indices), this->cols());
    for (Index i = 0; i < out.rows(); ++i) {
      if (is_own(indices[i])) this->read(indices[i] - shard_.first, out.middleRows(i, 1));
    }
    shard_.sum_all(out);
    return out;
  }

  /// The same, and sparse if the rows are.
  [[nodiscard]] Points<S> hold_from_team(std::span<const Index> indices) const {
    if (!this->is_sparse()) return gather_from_team(indices);
    if (shard_.team == nullptr) return this->hold(indices);
    const auto own = [&](Index row) {
      return is_own(row) ? this->sparse()->row(row - shard_.first) : SparseRow<S>();
    };
    std::vector<double> sizes;
    for (const Index row : indices) sizes.push_back(static_cast<double>(own(row).size()));
    shard_.sum_all(sizes);
    std::vector<double> entries;  // Each as its column and its value.
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const std::size_t end = entries.size() + 2 * static_cast<std::size_t>(sizes[i]);
      for (const auto [column, value] : own(indices[i]))
        entries.insert(entries.end(), {static_cast<double>(column), value});
      entries.resize(end);
    }
    shard_.sum_all(entries);
    SparseBlock<S> block(this->cols());
    for (std::size_t i = 0, at = 0; i < indices.size(); ++i) {
      for (const std::size_t end = at + 2 * static_cast<std::size_t>(sizes[i]); at < end; at += 2)
        block.add(static_cast<Index>(entries[at]), static_cast<S>(entries[at + 1]));
      block.end_row();
    }
    return block;
  }

 private:
  [[nodiscard]] bool is_own(Index row) const {
    return row >= shard_.first && row < shard_.first + this->rows();
  }

  Shard shard_;
};

}  // namespace mensura::detail
