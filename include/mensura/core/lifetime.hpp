#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <mensura/core/version.hpp>

// What keeps results valid when the objects that gave them are gone.

/// Follows a `const&` member function that returns a reference into its object. Called on a
/// temporary, it then returns a copy.
#define MENSURA_COPY_IF_TEMPORARY(function)                      \
  template <class... Arguments>                                  \
  [[nodiscard]] auto function(const Arguments&... all) const&& { \
    return function(all...);                                     \
  }

namespace mensura::detail {

/// A shared pointer to a constant. Moving it copies it, so an object that was moved from still
/// works.
template <class T>
class Shared {
 public:
  Shared(std::shared_ptr<const T> pointer)  // NOLINT(*-explicit-*)
      : pointer_(std::move(pointer)) {}
  Shared(const Shared&) = default;
  Shared& operator=(const Shared&) = default;
  ~Shared() = default;

  const T& operator*() const { return *pointer_; }
  const T* operator->() const { return pointer_.get(); }
  operator const T*() const { return pointer_.get(); }  // NOLINT(*-explicit-*)

  /// A pointer to `part`, which keeps the whole alive.
  template <class Part>
  [[nodiscard]] Shared<Part> share(const Part* part) const {
    return std::shared_ptr<const Part>(pointer_, part);
  }

 private:
  std::shared_ptr<const T> pointer_;
};

/// A pointer that borrows a named object, and owns a temporary one.
template <class T, class Plain = std::remove_cvref_t<T>>
std::shared_ptr<const Plain> borrow_or_own(T&& value) {
  if constexpr (std::is_lvalue_reference_v<T> || !std::is_constructible_v<Plain, T>) {
    return {std::shared_ptr<void>(), &value};
  } else {
    return std::make_shared<const Plain>(std::forward<T>(value));
  }
}

}  // namespace mensura::detail
