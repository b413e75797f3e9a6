#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/points.hpp>

namespace mensura::detail {

/// Appleby's MurmurHash64A. Saved accumulators rely on it, so it cannot be `std::hash`, which
/// differs between standard libraries.
inline std::uint64_t murmur_hash(std::span<const std::byte> bytes) {
  constexpr std::uint64_t multiplier = 0xC6A4A7935BD1E995U;
  const auto folded = [](std::uint64_t bits) { return bits ^ bits >> 47U; };
  const auto word_of = [](std::span<const std::byte> some) {
    std::uint64_t word = 0;
    std::memcpy(&word, some.data(), some.size());
    return word;
  };
  std::uint64_t hash = 0xC70F6907U ^ bytes.size() * multiplier;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8))
    hash = (hash ^ folded(word_of(bytes.first(8)) * multiplier) * multiplier) * multiplier;
  if (!bytes.empty()) hash = (hash ^ word_of(bytes)) * multiplier;
  return folded(folded(hash) * multiplier);
}

/// A hash of the bits of `values`, and of what `earlier` is the hash of.
template <class T>
std::uint64_t hash_of(std::span<T> values, std::uint64_t earlier = 0) {
  return mixed_bits(murmur_hash(std::as_bytes(values)) + 0x9E3779B97F4A7C15U * earlier);
}

/// Field by field, since an entry may have padding.
template <Real S>
std::uint64_t hash_of_nonzeros(SparseRow<S> row, std::uint64_t earlier = 0) {
  for (const auto [column, value] : row)
    earlier = mixed_bits(mixed_bits(earlier + column + 1) + std::bit_cast<Bits<S>>(value));
  return mixed_bits(earlier);
}

template <Real S>
std::uint64_t hash_of_row(const Points<S>& points, Index i, std::uint64_t earlier = 0) {
  return points.sparse ? hash_of_nonzeros(points.sparse->row(i), earlier)
                       : hash_of(row_span(points.dense, i), earlier);
}

/// For each row, the first row that has the same bits: itself, unless it is a copy.
template <Real S>
std::vector<Index> first_copies(const Matrix<S>& rows) {
  const auto are_same = [&](Index a, Index b) {
    return std::memcmp(row_span(rows, a).data(), row_span(rows, b).data(),
                       rows.cols() * sizeof(S)) == 0;
  };
  std::vector<Index> first(rows.rows());
  std::vector<Index> seen(std::bit_ceil(2 * first.size()), -1);  // Open addressing.
  for (Index i = 0; i < rows.rows(); ++i) {
    std::size_t slot = hash_of(row_span(rows, i)) & (seen.size() - 1);
    while (seen[slot] >= 0 && !are_same(seen[slot], i)) slot = (slot + 1) & (seen.size() - 1);
    if (seen[slot] < 0) seen[slot] = i;
    first[i] = seen[slot];
  }
  return first;
}

/// Estimates how many distinct hashes it was given, to about 1%, in fixed memory and whatever their
/// order. Two sketches merge by the larger of each pair of slots.
///
/// A hash picks a slot and a number in [0, 1), and a slot keeps its largest. With n hashes in m
/// slots, 1 - slot is exponential with the rate n / m, censored at 1. The likeliest rate is the
/// count of filled slots over the sum of 1 - slot.
struct DistinctSketch {
  std::vector<double> slots = std::vector<double>(1 << 14, 0);

  void add(std::uint64_t hash) {
    double& slot = slots[hash % slots.size()];
    slot = std::max(slot, static_cast<double>(hash >> 16U) * 0x1p-48);
  }

  void merge(const DistinctSketch& other) {
    for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = std::max(slots[i], other.slots[i]);
  }

  [[nodiscard]] double count() const {
    double filled = 0;
    double sum = 0;
    for (const double slot : slots) {
      filled += slot > 0 ? 1 : 0;
      sum += 1 - slot;
    }
    return static_cast<double>(slots.size()) * filled / sum;
  }
};

}  // namespace mensura::detail
