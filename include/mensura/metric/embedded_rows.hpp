#pragma once

#include <utility>

#include <mensura/metric/embedding.hpp>

namespace mensura {

/// The embeddings of some rows as a `RowSource`: computed as they are read, and never all in
/// memory. It borrows the metric and the rows, which must outlive it.
template <EmbeddingMetric M>
class EmbeddedRows {
 public:
  using Scalar = typename M::Scalar;

  template <RowDataOf<Scalar> X>
  EmbeddedRows(const M& metric, const X& rows, const Control& control = {})
      : metric_(&metric),
        rows_(detail::Rows<Scalar>::for_model(rows, metric.input_dimension())),
        workers_(detail::Workers(control).unstoppable()) {}

  [[nodiscard]] Index rows() const { return rows_.rows(); }
  [[nodiscard]] Index cols() const { return metric_->output_dimension(); }

  void read(Index first, View<Scalar> out) const {
    if (out.rows() == 0) return;
    detail::check_columns(out.cols(), cols(), "out");
    for (const Index row : {first, first + out.rows() - 1})
      detail::check_row_index(row, rows(), "read");
    detail::for_each_block(out.rows(), detail::rows_per_block, workers_, [&](detail::Block block) {
      detail::embed_block(*metric_, rows_, first + block.first,
                          out.middleRows(block.first, block.size));
    });
  }

  void gather(std::span<const Index> indices, View<Scalar> out) const {
    detail::check_one_per_row(std::ssize(indices), out.rows(), "indices");
    for (Index i = 0; i < out.rows(); ++i) read(indices[i], out.middleRows(i, 1));
  }

 private:
  const M* metric_;
  detail::Rows<Scalar> rows_;
  detail::Workers workers_;
};

}  // namespace mensura
