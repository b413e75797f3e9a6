#pragma once

#include <new>
#include <utility>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura::detail {

/// A work matrix on loan from this thread's pool, so that repeated calls allocate nothing. It
/// starts with unspecified values. Loans nest, as when one model runs inside another.
template <Real S>
class Scratch {
 public:
  Scratch(Index rows, Index cols)
      : storage_(borrow(rows * cols)), view_(storage_.data(), rows, cols) {}
  ~Scratch() { pool().free[--pool().on_loan] = std::move(storage_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  Eigen::Map<Matrix<S>>& operator*() { return view_; }
  Eigen::Map<Matrix<S>>* operator->() { return &view_; }

 private:
  struct Pool {
    std::vector<Vector<S>> free;  // One buffer for each depth of nesting.
    std::size_t on_loan = 0;
  };

  static Pool& pool() {
    thread_local Pool instance;
    return instance;
  }

  static Vector<S> borrow(Index size) {
    auto& [free, on_loan] = pool();
    if (on_loan == free.size()) free.emplace_back();
    if (free[on_loan].size() < size) free[on_loan] = Vector<S>(size);
    return std::move(free[on_loan++]);
  }

  Vector<S> storage_;
  Eigen::Map<Matrix<S>> view_;
};

}  // namespace mensura::detail
