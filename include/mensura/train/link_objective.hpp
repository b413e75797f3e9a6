#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mensura/train/adapter_map.hpp>
#include <mensura/train/anchor_objective.hpp>
#include <mensura/train/batches.hpp>
#include <mensura/train/hard_negatives.hpp>

namespace mensura::detail {

/// InfoNCE with in-batch negatives, on minus the squared distances. A query's other matches are not
/// used as negatives.
///
/// A batch has some links' queries, and then the distinct documents: their matches, and for each
/// query one that is known to be wrong and `hard_count` that are near.
template <Real S>
class LinkObjective final : public AnchorObjective<S> {
 public:
  /// It borrows the rows.
  LinkObjective(Links links, const TrainingRows<S>& rows, Index batch_size, Index hard_count,
                std::uint64_t seed, const Workers& workers)
      : links_(std::move(links)),
        batches_(std::ssize(links_.items), batch_size),
        hard_count_(hard_count) {
    if (hard_count > 0) hard_.emplace(rows, links_, seed, workers);
  }

  void restart() override { batches_.restart(); }
  [[nodiscard]] Index batches_per_pass() const override { return batches_.per_pass(); }
  [[nodiscard]] Index query_count() const { return std::ssize(drawn_); }

  std::span<const Index> draw(Random& random) override {
    drawn_ = batches_.draw(random);
    rows_.clear();
    places_.clear();
    for (const Index item : drawn_) rows_.push_back(links_.items[item].query);
    if (hard_) hard_->find(rows_);
    const auto add_some = [&](const std::vector<Index>& documents, Index count) {
      for (const Index row : thinned(documents, count, random)) add_document(row);
    };
    for (const Index item : drawn_) {
      const Link& link = links_.items[item];
      add_document(link.match);
      add_some(links_.answers->wrong[link.query], 1);
      if (hard_) add_some(hard_->of(link.query), hard_count_);
    }
    components_.clear();
    for (const Index row : rows_) components_.push_back(links_.answers->component[row]);
    numbers_.resize(padded<S>(std::ssize(rows_)));
    std::iota(numbers_.data(), numbers_.data() + padded<S>(std::ssize(rows_)), S(0));
    return rows_;
  }

 private:
  void add_document(Index row) {
    if (places_.emplace(row, std::ssize(rows_)).second) rows_.push_back(row);
  }

  [[nodiscard]] Index anchor_count(Index /*batch_rows*/) const override { return query_count(); }

  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> distances) const override {
    const Link& link = links_.items[drawn_[anchor]];
    const Index own = places_.at(link.match);
    const S to_match = distances[own];
    for (Index j = 0; j < std::ssize(rows_); ++j) {
      if (j < query_count() || components_[j] == components_[anchor])
        distances[j] = out_of_reach<S>;
    }
    for (const Index row : links_.answers->right[link.query]) {
      if (const auto place = places_.find(row); place != places_.end())
        distances[place->second] = out_of_reach<S>;
    }
    distances[own] = to_match;
    // Each row is a class of its own, and the anchor is of its match's.
    const auto [value, violations] = kernels<S>().neighbourhood_loss(
        {distances.data(), numbers_.data(), std::ssize(distances), numbers_[own]},
        static_cast<S>(link.weight / query_count()), true);
    return {value, violations};
  }

  Links links_;
  UniformBatches batches_;
  Index hard_count_;
  std::optional<HardNegatives<S>> hard_;
  std::span<const Index> drawn_;
  std::vector<Index> rows_;
  std::unordered_map<Index, Index> places_;  // Of the documents, among `rows_`.
  std::vector<Index> components_;
  Buffer<S> numbers_;
};

/// The embeddings of `queries`, above the `documents` as they are but for their length.
template <Real S>
Matrix<S> above_fixed(const Matrix<S>& queries, const Matrix<S>& documents, double radius) {
  Matrix<S> points(queries.rows() + documents.rows(), queries.cols());
  std::copy_n(documents.data(), documents.size(),
              std::copy_n(queries.data(), queries.size(), points.data()));
  for (Index i = queries.rows(); i < points.rows(); ++i)
    bring_to_length(row_span(points, i), static_cast<S>(radius));
  return points;
}

/// A `LinkObjective` whose documents the map never sees. It borrows both.
template <Real S>
class QueryObjective final : public Objective<S> {
 public:
  QueryObjective(LinkObjective<S>& inner, const TrainingRows<S>& rows, double radius)
      : inner_(&inner), rows_(&rows), radius_(radius) {}

  void restart() override { inner_->restart(); }
  [[nodiscard]] Index batches_per_pass() const override { return inner_->batches_per_pass(); }

  std::span<const Index> draw(Random& random) override {
    const std::span<const Index> batch = inner_->draw(random);
    documents_ = rows_->gather(batch.subspan(inner_->query_count()));
    return batch.first(inner_->query_count());
  }

  Loss evaluate(const Matrix<S>& embeddings, Matrix<S>& gradient, const Workers& workers) override {
    const Loss loss =
        inner_->evaluate(above_fixed(embeddings, documents_, radius_), slopes_, workers);
    gradient = slopes_.topRows(embeddings.rows());
    return loss;
  }

 private:
  LinkObjective<S>* inner_;
  const TrainingRows<S>* rows_;
  double radius_;
  Matrix<S> documents_;
  Matrix<S> slopes_;
};

}  // namespace mensura::detail
