#pragma once

#include <utility>

#include <mensura/data/provenance.hpp>
#include <mensura/metric/embedding.hpp>

namespace mensura {

/// The embeddings of some rows as a `RowSource`: computed as they are read, and never all in
/// memory. It borrows a named metric and named rows, which must outlive it, and keeps temporary
/// ones. Embeddings that are sparse are computed at once.
template <EmbeddingMetric M>
class EmbeddedRows {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// Borrows named arguments, and keeps temporary ones.
  template <class Model, class X>
    requires std::convertible_to<Model, const M&> && RowDataOf<std::remove_cvref_t<X>, Scalar>
  EmbeddedRows(Model&& metric, X&& rows, const Control& control = {})
      : metric_(keep_metric(std::forward<Model>(metric))),
        rows_(keep_rows(detail::borrow_or_own(std::forward<X>(rows)))),
        workers_(detail::Workers(control).unstoppable()) {
    if (detail::stays_sparse(*metric_, rows_))
      sparse_ = std::make_shared<const detail::Points<Scalar>>(
          detail::embed_points(*metric_, rows_, workers_));
  }

  /// The count of rows.
  [[nodiscard]] Index rows() const { return rows_.rows(); }
  /// The length of an embedding.
  [[nodiscard]] Index cols() const { return metric_->output_dimension(); }
  /// Only for use within the library.
  [[nodiscard]] const detail::SparseBlock<Scalar>* sparse() const {
    return sparse_ && sparse_->sparse ? &*sparse_->sparse : nullptr;
  }

  /// Fills `out` with the rows from `first` on.
  void read(Index first, View<Scalar> out) const {
    detail::check_read(*this, first, out, "read");
    detail::for_each_block(out.rows(), detail::rows_per_block, workers_, [&](detail::Block block) {
      detail::embed_block(*metric_, rows_, first + block.first,
                          out.middleRows(block.first, block.size));
    });
  }

  /// Fills `out` with the rows at `indices`.
  void gather(std::span<const Index> indices, View<Scalar> out) const {
    detail::check_one_per_row(std::ssize(indices), out.rows(), "indices");
    detail::check_columns(out.cols(), cols(), "out");
    for (const Index row : indices) detail::check_row_index(row, rows(), "gather");
    detail::for_each_block(out.rows(), detail::rows_per_block, workers_, [&](detail::Block block) {
      const detail::Place place{rows_.name(), 0, indices.subspan(block.first, block.size)};
      const View<Scalar> part = out.middleRows(block.first, block.size);
      if (auto [dense, sparse] = rows_.hold(place.listed); sparse) {
        detail::BlockMapper::map(*metric_, std::move(*sparse), part, place);
      } else {
        detail::BlockMapper::map(*metric_, dense, part, place);
      }
      detail::check_no_overflow<Scalar>(part, place);
    });
  }

 private:
  template <class Model>
  static std::shared_ptr<const M> keep_metric(Model&& metric) {
    if constexpr (std::derived_from<std::remove_cvref_t<Model>, M>) {
      return detail::borrow_or_own(std::forward<Model>(metric));
    } else {
      return std::make_shared<const M>(std::forward<Model>(metric));
    }
  }

  template <class X>
  [[nodiscard]] detail::Rows<Scalar> keep_rows(const std::shared_ptr<const X>& rows) const {
    return detail::Rows<Scalar>::for_model(*rows, metric_->input_dimension()).keeping(rows);
  }

  detail::Shared<M> metric_;
  detail::Rows<Scalar> rows_;
  detail::Workers workers_;
  std::shared_ptr<const detail::Points<Scalar>> sparse_;
};

/// Deduces the metric's type.
template <EmbeddingMetric M, class X>
EmbeddedRows(const M&, const X&, const Control& = {}) -> EmbeddedRows<M>;

namespace detail {

/// The embeddings of `rows`, which it borrows: in memory if they are sparse or take at most 128
/// MiB, else computed as they are read. They keep the rows' provenance.
template <EmbeddingMetric M, class S = typename M::Scalar>
Rows<S> held_or_streamed(const M& metric, const Rows<S>& all, const Workers& workers) {
  return mapped_rows(all, [metric, workers](const Rows<S>& rows) {
    if (stays_sparse(metric, rows) ||
        rows.rows() * metric.output_dimension() * sizeof(S) <= Index{1} << 27)
      return Rows<S>::owning(embed_points(metric, rows, workers.unstoppable()));
    const auto streamed =
        std::make_shared<const EmbeddedRows<M>>(M(metric), Rows<S>(rows), Control{.threads = 1});
    return Rows<S>(*streamed).keeping(streamed);
  });
}

}  // namespace detail
}  // namespace mensura
