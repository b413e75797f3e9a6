#pragma once

#include <span>

#include <mensura/data/provenance.hpp>

namespace mensura::detail {

/// Documents, and below them queries, as one `RowSource`. It borrows both.
template <Real S>
class StackedRows {
 public:
  using Scalar = S;

  /// Throws DataError unless they are equally wide.
  StackedRows(const Rows<S>& queries, const Rows<S>& documents)
      : queries_(queries), documents_(documents) {
    if (queries.cols() != documents.cols())
      fail<DataError>("queries: have ", queries.cols(), " columns, but the documents have ",
                      documents.cols(), "; both must come from one network");
    if (!queries.is_sparse() || !documents.is_sparse()) return;
    SparseBlock<S>& both = sparse_.emplace(*documents.sparse());
    for (Index i = 0; i < queries.rows(); ++i) both.add_row(queries.sparse()->row(i));
  }

  [[nodiscard]] Index rows() const { return documents_.rows() + queries_.rows(); }
  [[nodiscard]] Index cols() const { return documents_.cols(); }
  [[nodiscard]] const SparseBlock<S>* sparse() const { return sparse_ ? &*sparse_ : nullptr; }

  /// The same as `Rows`, which borrow this. Only queries are held out by their groups or times:
  /// each document is a group of its own, and earlier than any query.
  [[nodiscard]] Rows<S> as_rows() const {
    Relations relations = provenance_of(queries_).relations;
    if (!relations.order.empty())
      relations.order.insert(relations.order.begin(), documents_.rows(), -1);
    if (!relations.groups.empty()) {
      relations.groups.insert(relations.groups.begin(), documents_.rows(), 0);
      std::iota(relations.groups.begin(), relations.groups.begin() + documents_.rows(),
                -documents_.rows());
    }
    return with_relations(Rows<S>(*this), std::move(relations));
  }

  void read(Index first, View<S> out) const {
    const Index above = std::clamp<Index>(documents_.rows() - first, 0, out.rows());
    if (above > 0) documents_.read(first, out.topRows(above));
    if (above < out.rows())
      queries_.read(first + above - documents_.rows(), out.bottomRows(out.rows() - above));
  }

  void gather(std::span<const Index> indices, View<S> out) const {
    for (Index i = 0; i < out.rows(); ++i) read(indices[i], out.middleRows(i, 1));
  }

 private:
  Rows<S> queries_;
  Rows<S> documents_;
  std::optional<SparseBlock<S>> sparse_;
};

}  // namespace mensura::detail
