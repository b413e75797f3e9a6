#pragma once

#include <array>

#include <mensura/train/objective.hpp>

namespace mensura::detail {

/// An objective that is a sum over a batch's leading rows, its anchors, of a function of each one's
/// squared distances to all the batch's rows. Those distances, and the way back from them to the
/// embeddings, are three matrix products here; a subclass gives the function.
template <Real S>
class AnchorObjective : public Objective<S> {
 public:
  Loss evaluate(const Matrix<S>& embeddings, Matrix<S>& gradient, int threads) final {
    const Index count = embeddings.rows();
    const Index anchors = anchor_count(count);
    for_each_block(2, 1, threads, [&](Block task) {
      if (task.index == 0) {
        columns_.assign(embeddings.transpose());
        return;
      }
      rows_.assign(embeddings);
      squared_lengths_.setConstant(padded<S>(count), out_of_reach);
      for (Index i = 0; i < count; ++i) squared_lengths_[i] = embeddings.row(i).squaredNorm();
    });

    const Index parts = ceil_divide(anchors, part_size(anchors));
    for_each_block(anchors, part_size(anchors), threads,
                   [&](Block block) { evaluate_part(embeddings, block, parts_[block.index]); });

    // Even and odd parts are summed apart first: on two threads, each has made one kind, and little
    // has to cross between the cores' caches.
    const Index sums = std::min<Index>(parts, 2);
    for_each_block(sums, 1, threads, [&](Block kind) {
      for (Index p = kind.index + 2; p < parts; p += 2) {
        parts_[kind.index].weights += parts_[p].weights;
        parts_[kind.index].neighbours += parts_[p].neighbours;
      }
    });

    // With w_ij the slope in D_ij, row i's slope is 2 sum over j of (w_ij + w_ji)(e_i - e_j).
    gradient.resize(count, embeddings.cols());
    for_each_block(count, part_size(count), threads, [&](Block block) {
      gradient.middleRows(block.first, block.size).setZero();
      for (const Part& part : std::span(parts_).first(sums)) {
        for (Index i = block.first; i < block.first + block.size; ++i) {
          gradient.row(i) += 2 * (part.weights[i] * embeddings.row(i) - part.neighbours.row(i));
        }
      }
    });
    Loss total;
    for (Index p = 0; p < parts; ++p) total += parts_[p].loss;
    return total;
  }

 protected:
  /// The distance given for an anchor to itself and to the padding. Anything over half of it is no
  /// neighbour, and must get a slope of 0.
  static constexpr S out_of_reach = S(1e30);

  [[nodiscard]] virtual Index anchor_count(Index batch_rows) const { return batch_rows; }

  /// Returns this anchor's share of the mean loss, and replaces each squared distance, of which
  /// there are a whole number of vectors, by the share's slope in it. Runs on many threads.
  [[nodiscard]] virtual Loss anchor_loss(Index anchor, std::span<S> distances) const = 0;

 private:
  using V = Lanes<S>;

  /// What a run of anchors adds to each row's sums over j.
  struct Part {
    Loss loss;
    RowVector<S> weights;  // Of w_ij + w_ji,
    Matrix<S> neighbours;  // and of that times e_j.
  };

  void evaluate_part(const Matrix<S>& embeddings, Block block, Part& part) const {
    const Index count = embeddings.rows();
    const Index width = padded<S>(count);
    const auto own = embeddings.middleRows(block.first, block.size);
    // The spare vector keeps the rows from sharing cache sets when the width is a power of two.
    Scratch<S> storage(block.size, width + V::size);
    storage->middleCols(width - V::size, V::size).setZero();
    auto slopes = storage->leftCols(count);
    multiply(own, columns_, slopes);

    part.loss = {};
    part.weights.setZero(width);
    for (Index i = 0; i < block.size; ++i) {
      const Index anchor = block.first + i;
      S* const row = &slopes(i, 0);
      const V own_length = squared_lengths_[anchor];
      for (Index j = 0; j < width; j += V::size) {
        fma(-2, V::load(row + j), V::load(&squared_lengths_[j]) + own_length).store(row + j);
      }
      row[anchor] = out_of_reach;
      part.loss += anchor_loss(anchor, std::span(row, width));
      V outgoing = 0;
      for (Index j = 0; j < width; j += V::size) {
        outgoing += V::load(row + j);
        (V::load(&part.weights[j]) + V::load(row + j)).store(&part.weights[j]);
      }
      part.weights[anchor] += sum(outgoing);
    }
    part.neighbours.resize(count, embeddings.cols());
    multiply<S>(slopes.transpose(), own, part.neighbours);
    multiply(slopes, rows_, part.neighbours.middleRows(block.first, block.size), Write::add);
  }

  Packed<S> columns_;
  Packed<S> rows_;
  RowVector<S> squared_lengths_;
  std::array<Part, batch_parts> parts_;
};

/// At this multiple of the Euclidean distance, a row's softmax spreads over a useful few
/// neighbours.
inline constexpr double softmax_start_scale = 2.5;

/// Replaces squared distances D by exp(least D - D), and what is out of reach by 0. Returns the
/// sum.
template <Real S>
S to_soft_weights(std::span<S> distances, S out_of_reach) {
  using V = Lanes<S>;
  V least = out_of_reach;
  for (std::size_t j = 0; j < distances.size(); j += V::size)
    least = min(least, V::load(&distances[j]));
  least = smallest(least);
  constexpr S least_exponent = -50;  // Negligible, and far enough from the slow denormals.
  V total = 0;
  for (std::size_t j = 0; j < distances.size(); j += V::size) {
    const V distance = V::load(&distances[j]);
    const V weight = (distance < out_of_reach / 2) & exp(max(least - distance, least_exponent));
    weight.store(&distances[j]);
    total += weight;
  }
  return sum(total);
}

}  // namespace mensura::detail
