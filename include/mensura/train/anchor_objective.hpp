#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include <mensura/train/objective.hpp>

namespace mensura::detail {

using simd::out_of_reach;

/// At this multiple of the Euclidean distance, a row's softmax spreads over a useful few
/// neighbours.
inline constexpr double softmax_start_scale = 2.5;

/// An objective that is a sum over a batch's leading rows, its anchors, of a function of each one's
/// squared distances D to all the batch's rows. A subclass gives the function.
///
/// The distances are one matrix product. With w_ij the loss's slope in D_ij, its slope in embedding
/// e_i is 2 sum over j of (w_ij + w_ji)(e_i - e_j). For most anchors only a few near rows have a
/// gradient that matters, and those pairs are added one by one. The other anchors' sums are two
/// more products.
template <Real S>
class AnchorObjective : public Objective<S> {
 public:
  Loss evaluate(const Matrix<S>& embeddings, Matrix<S>& gradient, const Workers& workers) final {
    const Index count = embeddings.rows();
    const Index anchors = anchor_count(count);
    lay_out(embeddings, workers);
    parts_.resize(ceil_divide(anchors, part_size(anchors)));
    for_each_block(anchors, part_size(anchors), workers, [&](Block block) {
      Part& part = parts_[block.index];
      part.loss = {};
      part.sums.assign(count * width_, 0);
      for_each_block(block.size, 8 * tile_rows, workers.serial(), [&](Block run) {
        add_anchors(embeddings, block.first + run.first, run.size, part);
      });
    });

    gradient.resize(count, embeddings.cols());
    for_each_block(count, part_size(count), workers, [&](Block block) {
      const auto sums_of = [&](Part& part) {
        return std::span(&part.sums[block.first * width_], block.size * width_);
      };
      const std::span<S> total = sums_of(parts_[0]);
      for (Part& part : std::span(parts_).subspan(1)) add_scaled(total, 1, sums_of(part));
      for (S& value : total) value *= 2;
      for (Index i = 0; i < block.size; ++i)
        std::copy_n(&total[i * width_], gradient.cols(), &gradient(block.first + i, 0));
    });
    Loss total;
    for (const Part& part : parts_) total += part.loss;
    return total;
  }

 protected:
  [[nodiscard]] virtual Index anchor_count(Index batch_rows) const { return batch_rows; }

  /// Returns this anchor's share of the mean loss, and overwrites each squared distance with the
  /// derivative of that share with respect to it. The list is padded to whole panels. Runs on many
  /// threads.
  [[nodiscard]] virtual Loss anchor_loss(Index anchor, std::span<S> distances) const = 0;

 private:
  /// A pair is left out of the gradient if its derivative is below this share of its anchor's
  /// largest. That is most pairs, so it halves the time of a step, and the error is far below the
  /// noise of drawing a batch.
  static constexpr S negligible = static_cast<S>(std::same_as<S, float> ? 3e-4 : 1e-8);

  /// What a run of anchors gives.
  struct Part {
    Loss loss;
    Buffer<S> sums;  // For each row, `width_` numbers: half its slope.
  };

  void lay_out(const Matrix<S>& embeddings, const Workers& workers) {
    width_ = padded<S>(embeddings.cols());
    for_each_block(2, 1, workers, [&](Block task) {
      if (task.index == 0) {
        columns_.assign(embeddings.transpose());
        return;
      }
      rows_.assign(embeddings.rows() * width_, 0);
      squared_lengths_.assign(padded<S>(embeddings.rows()), out_of_reach<S>);
      for (Index i = 0; i < embeddings.rows(); ++i) {
        std::ranges::copy(row_span(embeddings, i), &rows_[i * width_]);
        squared_lengths_[i] = squared_length(row_span(embeddings, i));
      }
    });
  }

  void add_anchors(const Matrix<S>& embeddings, Index first, Index size, Part& part) const {
    const simd::Kernels<S>& simd = kernels<S>();
    const Index count = padded<S>(embeddings.rows());
    // The spare panel keeps the rows from sharing cache sets when their length is a power of two.
    Scratch<S> slopes(size, count + panel_width<S>);
    multiply(Strided<S>(embeddings).block(first, 0, size, embeddings.cols()), columns_,
             Destination<S>(*slopes).block(0, 0, count));
    ScratchBuffer<std::int32_t> places(count);
    ScratchBuffer<Index> dense_anchors(size);
    Index dense = 0;
    for (Index anchor = first; anchor < first + size; ++anchor) {
      S* const row = &(*slopes)(anchor - first, 0);
      simd.to_squared_distances(row, squared_lengths_[anchor], squared_lengths_.data(), count);
      row[anchor] = out_of_reach<S>;
      part.loss += anchor_loss(anchor, std::span(row, count));
      const Index significant = simd.list_significant(row, count, negligible, places.data());
      if ((width_ <= 128 ? 3 : 12) * significant <= count) {  // Wide rows leave the cache.
        simd.add_pair_slopes(rows_.data(), part.sums.data(), width_, anchor, row, places.data(),
                             significant);
      } else {
        std::memmove(&(*slopes)(dense, 0), row, count * sizeof(S));
        dense_anchors[dense++] = anchor;
      }
    }
    if (dense > 0)
      add_dense(Strided<S>(*slopes).block(0, 0, dense, embeddings.rows()), dense_anchors.data(),
                part);
  }

  /// For slopes W of the `anchors` A: diag(W'1) E - W'E_A to all rows, and diag(W 1) E_A - W E to
  /// the anchors.
  void add_dense(const Strided<S>& slopes, const Index* anchors, Part& part) const {
    const Index count = slopes.cols;
    const Eigen::Map<const Matrix<S>> all(rows_.data(), count, width_);
    Eigen::Map<Matrix<S>> sums(part.sums.data(), count, width_);

    Scratch<S> own(slopes.rows, width_);
    Scratch<S> totals(2, count);  // Of each row's weights, and a row of ones.
    std::ranges::fill(row_span(*totals, 0), S(0));
    std::ranges::fill(row_span(*totals, 1), S(1));
    multiply<S>(slopes, all, *own);
    for (Index i = 0; i < slopes.rows; ++i) {
      const std::span<const S> row(slopes.at(i, 0), count);
      add_scaled(row_span(*totals, 0), 1, row);
      (*totals)(0, anchors[i]) += dot<S>(row, row_span(*totals, 1));
      add_scaled(row_span(sums, anchors[i]), -1, row_span(*own, i));
      for (Index k = 0; k < width_; ++k) (*own)(i, k) = -all(anchors[i], k);
    }
    multiply<S>(slopes.transposed(), *own, sums, Write::add);
    for (Index j = 0; j < count; ++j)
      add_scaled(row_span(sums, j), (*totals)(0, j), row_span(all, j));
  }

  Packed<S> columns_;
  Index width_ = 0;  // The embeddings' length in whole panels,
  Buffer<S> rows_;   // and the embeddings, padded to it.
  Buffer<S> squared_lengths_;
  std::vector<Part> parts_;
};

}  // namespace mensura::detail
