#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include <mensura/core/random.hpp>
#include <mensura/data/labels.hpp>

// Seeded synthetic data, for tests and benchmarks. Row i is of class i mod the class count.

namespace mensura::test {

template <Real S>
struct Sample {
  Matrix<S> x;
  Labels y;
};

/// Classes that differ in the first `informative` columns, with noise in all.
template <Real S>
Sample<S> blobs(Index rows, Index columns, Index classes, Index informative, double separation,
                std::uint64_t seed = 1) {
  detail::Random random(seed);
  const Matrix<S> centres = random.normal_matrix<S>(classes, informative);
  Sample<S> sample{random.normal_matrix<S>(rows, columns), {}};
  for (Index i = 0; i < rows; ++i) {
    sample.y.push_back(i % classes);
    for (Index j = 0; j < informative; ++j) {
      sample.x(i, j) += static_cast<S>(separation) * centres(i % classes, j);
    }
  }
  return sample;
}

/// Like a network's: classes that differ in all columns, and a few strong directions of nuisance
/// that are the same for every class and every seed.
template <Real S>
Sample<S> embeddings(Index rows, Index columns, Index classes, double nuisance,
                     std::uint64_t seed = 1) {
  Sample<S> sample = blobs<S>(rows, columns, classes, columns, 1, seed);
  const Matrix<S> directions = detail::Random(99).normal_matrix<S>(3, columns);
  const Matrix<S> amounts = detail::Random(seed + 100).normal_matrix<S>(rows, 3);
  sample.x += static_cast<S>(nuisance) * amounts.lazyProduct(directions);
  return sample;
}

/// The word counts of texts of a dozen words. A third of the words come from a tenth of the
/// vocabulary that suits the text's class.
template <Real S>
Sample<S> word_counts(Index rows, Index words, Index classes, std::uint64_t seed = 1) {
  detail::Random random(seed);
  Sample<S> sample{Matrix<S>::Zero(rows, words), {}};
  for (Index i = 0; i < rows; ++i) {
    sample.y.push_back(i % classes);
    for (int n = 0; n < 12; ++n)
      ++sample.x(i, n < 4 ? 10 * random.below(words / 10) + i % classes : random.below(words));
  }
  return sample;
}

enum class Shape : std::uint8_t { moons, circles, crossing };

/// The CDML paper's three sets in the plane, each of two classes.
template <Real S>
Sample<S> plane_set(Shape shape, Index rows, std::uint64_t seed = 1) {
  detail::Random random(seed);
  Sample<S> sample{Matrix<S>(rows, 2), {}};
  for (Index i = 0; i < rows; ++i) {
    const auto side = static_cast<double>(i % 2);
    const double u = random.uniform();
    const double angle = std::numbers::pi * u;
    const auto place = [&](double x, double y, double noise) {
      sample.x(i, 0) = static_cast<S>(x + noise * random.normal());
      sample.x(i, 1) = static_cast<S>(y + noise * random.normal());
    };
    const double sign = 1 - 2 * side;
    const double radius = 1 - side / 2;
    switch (shape) {
      case Shape::moons:
        place(side + sign * std::cos(angle), side / 2 + sign * std::sin(angle), 0.08);
        break;
      case Shape::circles:
        place(radius * std::cos(2 * angle), radius * std::sin(2 * angle), 0.06);
        break;
      case Shape::crossing: place(2 * u - 1, sign * (2 * u - 1), 0.04); break;
    }
    sample.y.push_back(i % 2);
  }
  return sample;
}

}  // namespace mensura::test
