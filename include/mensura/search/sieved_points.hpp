#pragma once

#include <deque>

#include <mensura/numeric/copies.hpp>
#include <mensura/search/sieve.hpp>

// The codes of a page of points, and how queries pass over them.

namespace mensura::detail {

/// Copies of a point pass or fail together, so only the first of them has codes.
class SievedPoints {
 public:
  struct Cluster {
    std::vector<std::int16_t> points{};
    std::vector<CodeBlock>
        blocks{};  ///< Of any heads, the shortest first; then of the whole points.
  };

  template <Real S>
  SievedPoints(const SieveFrames<S>& frames, const Matrix<S>& points, bool with_heads)
      : clusters_(frames.clusters()), next_copy_(points.rows(), -1) {
    std::vector<Index> last_copy = first_copies(points);
    for (Index row = 0; row < points.rows(); ++row) {
      const auto i = static_cast<std::int16_t>(row);
      if (const Index first = last_copy[i]; first == i) {
        clusters_[frames.cluster_of(row_span(points, i))].points.push_back(i);
      } else {
        next_copy_[std::exchange(last_copy[first], i)] = i;
      }
    }
    for (Index c = 0; c < frames.clusters(); ++c) {
      const std::vector<Index> rows(clusters_[c].points.begin(), clusters_[c].points.end());
      const auto add_block = [&](const typename SieveFrames<S>::Heads* heads, Index width) {
        CodeBlock& block = clusters_[c].blocks.emplace_back(std::ssize(rows), width);
        quantise_each(frames[c], points, rows, heads, width,
                      [&](Index i, const auto& quantised, const std::int8_t* codes) {
                        block.set(i, quantised, codes);
                      });
      };
      if (rows.empty()) continue;
      if (with_heads && !frames.head_widths().empty()) {
        const typename SieveFrames<S>::Heads heads(frames, c, points, rows);
        for (const Index width : frames.head_widths()) add_block(&heads, width);
      }
      add_block(nullptr, points.cols());
    }
  }

  [[nodiscard]] const Cluster& operator[](Index cluster) const { return clusters_[cluster]; }

  /// The next point with the same bits, or -1.
  [[nodiscard]] Index next_copy(Index point) const { return next_copy_[point]; }

 private:
  std::vector<Cluster> clusters_;
  std::vector<std::int16_t> next_copy_;
};

/// Takes some queries over one cluster of one page after another.
///
/// A single query is bound by the bytes that it reads, so it tries the shortest head first. If too
/// many points pass that, it goes on to the next, and leaves the short one alone for a while.
template <Real S>
class ClusterSieve {
 public:
  /// It borrows the `lists`, of which there is one for each of these `rows` of the queries.
  ClusterSieve(const SieveFrames<S>& frames, Index cluster, const Matrix<S>& queries,
               std::span<const Index> rows, std::span<const NearestList<S>* const> lists)
      : cluster_(cluster), point_bytes_(queries.cols() * Index{sizeof(S)}) {
    if (rows.size() == 1 && !frames.head_widths().empty()) {
      const typename SieveFrames<S>::Heads heads(frames, cluster, queries, rows);
      for (const Index width : frames.head_widths())
        sieves_.emplace_back(frames[cluster], queries, rows, &heads, width, lists);
    }
    pauses_.resize(sieves_.size());
    sieves_.emplace_back(frames[cluster], queries, rows, nullptr, queries.cols(), lists);
  }

  /// Calls `measure(i, j)` for each distinct point j that may be in reach of list i.
  template <std::invocable<Index, Index> Measure>
  void sift(const SievedPoints& page, const Measure& measure) {
    const std::vector<std::int16_t>& points = page[cluster_].points;
    const std::vector<CodeBlock>& blocks = page[cluster_].blocks;
    if (points.empty()) return;
    const auto measure_place = [&](Index i, Index place) {
      if (place < std::ssize(points)) measure(i, points[place]);
    };
    for (std::size_t head = 0; head < pauses_.size() && blocks.size() > 1; ++head) {
      Pause& pause = pauses_[head];
      if (--pause.left >= 0) continue;
      const Index saved = std::ssize(points) * (blocks[head + 1].bytes() - blocks[head].bytes());
      if (sieves_[head].sift(blocks[head], saved / (point_bytes_ + bytes_per_miss),
                             measure_place)) {
        pause.length /= 2;
        return;
      }
      pause.left = pause.length;
      pause.length = std::min(2 * pause.length + 1, longest_pause);
    }
    sieves_.back().sift(blocks.back(), std::numeric_limits<Index>::max(), measure_place);
  }

 private:
  /// What could be read in the time that it takes to reach a point in memory.
  static constexpr Index bytes_per_miss = 4000;
  static constexpr Index longest_pause = 15;

  /// In pages.
  struct Pause {
    Index left = 0;
    Index length = 0;
  };

  Index cluster_;
  Index point_bytes_;
  std::deque<Sieve<S>> sieves_;
  std::vector<Pause> pauses_;  // Of each head.
};

}  // namespace mensura::detail
