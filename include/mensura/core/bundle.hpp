#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <mensura/core/check.hpp>

namespace mensura {

/// An array of any rank, in row-major order.
struct Array {
  using Values = std::variant<std::vector<float>, std::vector<double>, std::vector<std::int64_t>,
                              std::vector<std::string>>;

  std::vector<Index> shape{};  ///< Empty for a single value.
  Values values{};

  friend bool operator==(const Array&, const Array&) = default;
};

/// A model as named arrays: all that a model and a model file know of each other.
///
/// The readers convert between numeric types, and throw DataError for an array that is missing,
/// has the wrong rank or type, or holds a number that is not finite.
class Bundle {
 public:
  void set(const std::string& name, Array array) { arrays_[name] = std::move(array); }

  void set_text(const std::string& name, std::string text) {
    set(name, {{}, std::vector{std::move(text)}});
  }

  void set_integer(const std::string& name, std::int64_t value) {
    set(name, {{}, std::vector{value}});
  }

  void set_number(const std::string& name, double value) { set(name, {{}, std::vector{value}}); }

  template <Real S>
  void set_vector(const std::string& name, const RowVector<S>& values) {
    set(name, {{values.size()}, std::vector<S>(values.data(), values.data() + values.size())});
  }

  template <Real S>
  void set_matrix(const std::string& name, const Matrix<S>& values) {
    set(name, {{values.rows(), values.cols()},
               std::vector<S>(values.data(), values.data() + values.size())});
  }

  /// Adds the arrays of `part`, each under `name` and a dot.
  void set_part(const std::string& name, const Bundle& part) {
    for (const auto& [key, array] : part.arrays_) set(detail::concat(name, '.', key), array);
  }

  [[nodiscard]] const std::map<std::string, Array>& arrays() const { return arrays_; }
  [[nodiscard]] bool contains(const std::string& name) const { return arrays_.contains(name); }

  [[nodiscard]] const Array& at(const std::string& name, std::size_t rank) const {
    const auto entry = arrays_.find(name);
    if (entry == arrays_.end()) detail::fail<DataError>("the model has no array \"", name, '"');
    if (entry->second.shape.size() != rank) {
      detail::fail<DataError>("array \"", name, "\" has ", entry->second.shape.size(),
                              " axes; it must have ", rank);
    }
    return entry->second;
  }

  [[nodiscard]] const std::vector<std::string>& texts(const std::string& name,
                                                      std::size_t rank = 1) const {
    const auto* const texts = std::get_if<std::vector<std::string>>(&at(name, rank).values);
    if (texts == nullptr) detail::fail<DataError>("array \"", name, "\" must hold text");
    return *texts;
  }

  [[nodiscard]] const std::string& text(const std::string& name) const {
    return texts(name, 0).front();
  }

  [[nodiscard]] std::int64_t integer(const std::string& name) const {
    const auto* const values = std::get_if<std::vector<std::int64_t>>(&at(name, 0).values);
    if (values == nullptr) detail::fail<DataError>("array \"", name, "\" must hold an integer");
    return values->front();
  }

  [[nodiscard]] double number(const std::string& name) const {
    return numbers<double>(name, 0)(0, 0);
  }

  template <Real S>
  [[nodiscard]] RowVector<S> vector(const std::string& name) const {
    return numbers<S>(name, 1);
  }

  /// An array of `rank` axes, with all but the last flattened into rows.
  template <Real S>
  [[nodiscard]] Matrix<S> numbers(const std::string& name, std::size_t rank = 2) const {
    const Array& array = at(name, rank);
    const Index cols = rank == 0 ? 1 : array.shape.back();
    Matrix<S> numbers;
    std::visit(
        [&]<class T>(const std::vector<T>& values) {
          if constexpr (std::same_as<T, std::string>) {
            detail::fail<DataError>("array \"", name, "\" must hold numbers");
          } else {
            if (values.empty()) detail::fail<DataError>("array \"", name, "\" is empty");
            numbers.resize(std::ssize(values) / cols, cols);
            std::ranges::transform(values, numbers.data(), [](T x) { return static_cast<S>(x); });
          }
        },
        array.values);
    detail::check_finite(numbers, name);
    return numbers;
  }

  /// What `set_part` added under `name`.
  [[nodiscard]] Bundle part(const std::string& name) const {
    const std::string prefix = name + '.';
    Bundle part;
    for (const auto& [key, array] : arrays_) {
      if (key.starts_with(prefix)) part.set(key.substr(prefix.size()), array);
    }
    return part;
  }

  friend bool operator==(const Bundle&, const Bundle&) = default;

 private:
  std::map<std::string, Array> arrays_;
};

/// A model that can be saved. Its bundle names the model's type in the text "kind".
template <class M>
concept Bundled = requires(const M& model) {
  { model.to_bundle() } -> std::same_as<Bundle>;
};

namespace detail {

inline Bundle bundle_of_kind(std::string_view kind) {
  Bundle bundle;
  bundle.set_text("kind", std::string(kind));
  return bundle;
}

inline void check_kind(const Bundle& bundle, std::string_view kind) {
  if (bundle.text("kind") == kind) return;
  fail<DataError>("the model is of kind \"", bundle.text("kind"), "\", not \"", kind, '"');
}

}  // namespace detail
}  // namespace mensura
