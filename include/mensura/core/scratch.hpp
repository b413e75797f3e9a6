#pragma once

#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include <mensura/core/types.hpp>

#if defined(__MINGW32__) && !defined(__clang__)
#include <cxxabi.h>
#endif

namespace mensura::detail {

/// Bytes that start on a cache line, as Eigen's do only under some compiler flags.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  explicit AlignedBytes(std::size_t size) : data_(::operator new(size, alignment)), size_(size) {}
  AlignedBytes(const AlignedBytes& other) : AlignedBytes(other.size_) {
    if (size_ > 0) std::memcpy(data_, other.data_, size_);
  }
  AlignedBytes(AlignedBytes&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  AlignedBytes& operator=(AlignedBytes other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~AlignedBytes() { ::operator delete(data_, alignment); }

  [[nodiscard]] void* data() const { return data_; }

  /// Makes room for `size` bytes. What they hold is then unspecified.
  void reserve(std::size_t size) {
    if (size > size_) *this = AlignedBytes(size);
  }

 private:
  static constexpr std::align_val_t alignment{64};

  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Numbers for the vector kernels.
template <class T>
  requires std::is_trivial_v<T>
class Buffer {
 public:
  /// The values are then unspecified.
  void resize(Index size) { bytes_.reserve(size * sizeof(T)); }

  void assign(Index size, T value) {
    resize(size);
    std::fill_n(data(), size, value);
  }

  T* data() { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(bytes_.data()); }
  T& operator[](Index i) { return data()[i]; }
  const T& operator[](Index i) const { return data()[i]; }

 private:
  AlignedBytes bytes_;
};

/// Bytes on loan from this thread's pool, so that repeated calls allocate nothing. Loans nest, as
/// when one model runs inside another.
class Loan {
 public:
  explicit Loan(std::size_t size) : data_(borrow(size)) {}
  ~Loan() { --pool().on_loan; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  struct Pool {
    std::vector<AlignedBytes> buffers;  // One for each depth of nesting.
    std::size_t on_loan = 0;
  };

  static Pool& pool() {
#if defined(__MINGW32__) && !defined(__clang__)
    // MinGW's g++ frees a thread's variables before it runs their destructors.
    thread_local Pool* const instance = [] {
      auto* const made = new Pool;
      abi::__cxa_thread_atexit([](void* old) { delete static_cast<Pool*>(old); }, made, nullptr);
      return made;
    }();
    return *instance;
#else
    thread_local Pool instance;
    return instance;
#endif
  }

  static void* borrow(std::size_t size) {
    auto& [buffers, on_loan] = pool();
    if (on_loan == buffers.size()) buffers.emplace_back();
    buffers[on_loan].reserve(size);
    return buffers[on_loan++].data();
  }

  void* data_;
};

/// Work space on loan. It starts with unspecified values.
template <class T>
  requires std::is_trivial_v<T>
class ScratchBuffer {
 public:
  explicit ScratchBuffer(Index size) : loan_(size * sizeof(T)) {}

  T* data() { return static_cast<T*>(loan_.data()); }
  T& operator[](Index i) { return data()[i]; }

 private:
  Loan loan_;
};

/// The same as a matrix.
template <Real S>
class Scratch {
 public:
  Scratch(Index rows, Index cols) : storage_(rows * cols), view_(storage_.data(), rows, cols) {}

  Eigen::Map<Matrix<S>>& operator*() { return view_; }
  Eigen::Map<Matrix<S>>* operator->() { return &view_; }

 private:
  ScratchBuffer<S> storage_;
  Eigen::Map<Matrix<S>> view_;
};

}  // namespace mensura::detail
