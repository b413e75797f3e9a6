#pragma once

#include <memory>
#include <optional>

#include <mensura/core/bundle.hpp>
#include <mensura/core/lazy.hpp>

namespace mensura {

/// A part of a model file that only the toolkit understands, or none. Read and assign it as a
/// `std::optional`.
///
/// It holds the part's arrays, which the library loads and saves as they are. They become a `T`
/// when that is first asked for, so only a program that asks needs the toolkit. Copies share both.
template <class T>
class StoredPart {
 public:
  // NOLINTBEGIN(*-explicit-*): it converts as an optional does
  StoredPart() = default;
  /// None.
  StoredPart(std::nullopt_t /*none*/) {}

  /// Holds `part`.
  template <std::same_as<T> Part>
  StoredPart(const Part& part) : StoredPart(part.to_bundle(), outputs_of(part), "") {
    static_cast<void>(held_->part.get([&] { return std::make_shared<const T>(part); }));
  }

  /// Holds `part`, if there is one.
  template <std::same_as<T> Part>
  StoredPart(const std::optional<Part>& part)
      : StoredPart(part ? StoredPart(*part) : StoredPart()) {}

  /// The part, if there is one.
  template <std::same_as<T> Part>
  operator std::optional<Part>() const {
    return has_value() ? std::optional(value()) : std::nullopt;
  }
  // NOLINTEND(*-explicit-*)

  /// From the arrays that a `file` has of a part, which should give rows of so many `outputs`. None
  /// if there are no arrays.
  StoredPart(Bundle arrays, Index outputs, std::string file) {
    if (!arrays.arrays().empty())
      held_ = std::make_shared<const Held>(Held{std::move(arrays), outputs, std::move(file)});
  }

  /// Whether there is a part.
  [[nodiscard]] bool has_value() const { return held_ != nullptr; }
  /// The same.
  explicit operator bool() const { return has_value(); }

  /// The part. Throws DataError if there is none, or FileError if its arrays are not valid.
  [[nodiscard]] const T& value() const& {
    return *held().part.get([&] {
      try {
        auto part = std::make_shared<const T>(T::from_bundle(arrays()));
        detail::check_columns(outputs_of(*part), outputs(), "the encoded rows");
        return part;
      } catch (const Error& error) {
        detail::fail<FileError>(held_->file, ": ", error.what());
      }
    });
  }
  MENSURA_COPY_IF_TEMPORARY(value)
  /// The same.
  const T& operator*() const& { return value(); }
  /// The same, as a copy.
  T operator*() const&& { return value(); }
  /// The same.
  const T* operator->() const { return &value(); }
  /// The part, or else `other`.
  [[nodiscard]] T value_or(const T& other) const { return has_value() ? value() : other; }
  /// Drops the part.
  void reset() { held_.reset(); }

  /// The arrays that a file keeps of the part.
  [[nodiscard]] const Bundle& arrays() const& { return held().arrays; }
  MENSURA_COPY_IF_TEMPORARY(arrays)
  /// The length of the rows that it gives.
  [[nodiscard]] Index outputs() const { return held().outputs; }

  /// Whether both are none, or have equal arrays.
  bool operator==(const StoredPart& other) const {
    return held_ == other.held_ || (held_ && other.held_ && arrays() == other.arrays());
  }

 private:
  struct Held {
    Bundle arrays;
    Index outputs;
    std::string file;
    detail::Lazy<std::shared_ptr<const T>> part{};
  };

  /// 0 for a part that gives no rows.
  template <std::same_as<T> Part>
  static Index outputs_of(const Part& part) {
    if constexpr (requires { part.output_dimension(); }) return part.output_dimension();
    return 0;
  }

  [[nodiscard]] const Held& held() const {
    if (!held_) detail::fail<DataError>("the model has no such encoder, matcher or schema");
    return *held_;
  }

  std::shared_ptr<const Held> held_;
};

}  // namespace mensura
