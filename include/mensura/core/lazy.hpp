#pragma once

#include <concepts>
#include <memory>
#include <mutex>
#include <optional>

#include <mensura/core/lifetime.hpp>

namespace mensura::detail {

/// A value that is worked out when some thread first asks for it. Copies share it, so its owner
/// takes a new one with each change.
template <class T>
class Lazy {
 public:
  template <std::invocable Make>
  [[nodiscard]] const T& get(const Make& make) const {
    const std::scoped_lock guard(cell_->lock);
    if (!cell_->value) cell_->value.emplace(make());
    return *cell_->value;
  }

 private:
  struct Cell {
    mutable std::mutex lock;
    mutable std::optional<T> value;
  };

  Shared<Cell> cell_{std::make_shared<const Cell>()};
};

}  // namespace mensura::detail
