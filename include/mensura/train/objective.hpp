#pragma once

#include <span>

#include <mensura/core/random.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// A batch is worked on in at most this many parts.
inline constexpr Index most_batch_parts = 64;

/// The rows in each part of a batch. It is a sixteenth of the batch, within 48 to 192 unless that
/// gives too many parts, and never depends on the thread count.
constexpr Index part_size(Index batch_rows) {
  const Index suited = std::clamp<Index>(ceil_divide(batch_rows, 16), 48, 192);
  return round_up(std::max(suited, ceil_divide(batch_rows, most_batch_parts)), 2 * tile_rows);
}

struct Loss {
  double value = 0;
  /// Comparisons that come out the wrong way round, margins aside.
  Index violations = 0;

  Loss& operator+=(const Loss& other) {
    value += other.value;
    violations += other.violations;
    return *this;
  }
};

/// The supervision's half of training: it draws batches of rows and judges their embeddings. It
/// knows nothing of the map that made them.
template <Real S>
class Objective {
 public:
  virtual ~Objective() = default;

  /// Forgets earlier draws, so that the same random numbers give the same batches again.
  virtual void restart() = 0;

  /// The rows of the next batch, valid until the next call.
  virtual std::span<const Index> draw(Random& random) = 0;

  /// How many batches it takes to see all of the supervision once.
  [[nodiscard]] virtual Index batches_per_pass() const = 0;

  /// The mean loss of the batch last drawn, and in `gradient` its slope in each embedding.
  virtual Loss evaluate(const Matrix<S>& embeddings, Matrix<S>& gradient,
                        const Workers& workers) = 0;
};

}  // namespace mensura::detail
