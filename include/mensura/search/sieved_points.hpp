#pragma once

#include <mensura/numeric/copies.hpp>
#include <mensura/search/sieve.hpp>

// The codes of a page of points.

namespace mensura::detail {

/// Copies of a point pass or fail together, so only the first of them has codes.
class SievedPoints {
 public:
  struct Cluster {
    std::vector<std::int16_t> points{};
    std::optional<CodeBlock> heads{};
    std::optional<CodeBlock> wholes{};  ///< None if it has no points.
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
      const auto codes_of = [&](const typename SieveFrames<S>::Heads* heads, Index width) {
        CodeBlock block(std::ssize(rows), width);
        quantise_each(frames[c], points, rows, heads, width,
                      [&](Index i, const auto& quantised, const std::int8_t* codes) {
                        block.set(i, quantised, codes);
                      });
        return block;
      };
      if (rows.empty()) continue;
      if (with_heads && frames.head_width() > 0) {
        const typename SieveFrames<S>::Heads heads(frames, c, points, rows);
        clusters_[c].heads = codes_of(&heads, frames.head_width());
      }
      clusters_[c].wholes = codes_of(nullptr, points.cols());
    }
  }

  /// Calls `measure(i, point)` for each distinct point of the cluster that may be in reach of the
  /// `sieve`'s list i.
  template <Real S, std::invocable<Index, Index> Measure>
  void sift(Index cluster, Sieve<S>& sieve, const Measure& measure) const {
    const Cluster& own = clusters_[cluster];
    if (!own.wholes) return;
    sieve.sift(*own.wholes, [&](Index i, Index place) {
      if (place < std::ssize(own.points)) measure(i, own.points[place]);
    });
  }

  [[nodiscard]] const Cluster& operator[](Index cluster) const { return clusters_[cluster]; }

  /// The next point with the same bits, or -1.
  [[nodiscard]] Index next_copy(Index point) const { return next_copy_[point]; }

 private:
  std::vector<Cluster> clusters_;
  std::vector<std::int16_t> next_copy_;
};

}  // namespace mensura::detail
