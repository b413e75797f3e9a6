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
  /// The types that an array's values may have.
  using Values = std::variant<std::vector<float>, std::vector<double>, std::vector<std::int64_t>,
                              std::vector<std::string>>;

  std::vector<Index> shape{};  ///< Empty for a single value.
  Values values{};             ///< All values, in row-major order.

  friend bool operator==(const Array&, const Array&) = default;
};

/// A model as named arrays: all that a model and a model file know of each other.
///
/// The readers convert between numeric types, and throw DataError for an array that is missing,
/// has the wrong rank or type, or holds a number that is not finite.
class Bundle {
 public:
  /// Stores an array under `name`, in place of any earlier one.
  void set(const std::string& name, Array array) { arrays_[name] = std::move(array); }

  /// Stores one text.
  void set_text(const std::string& name, std::string text) {
    set(name, {{}, std::vector{std::move(text)}});
  }

  /// Stores one integer.
  void set_integer(const std::string& name, std::int64_t value) {
    set(name, {{}, std::vector{value}});
  }

  /// Stores one real number.
  void set_number(const std::string& name, double value) { set(name, {{}, std::vector{value}}); }

  /// Stores an array of one dimension.
  template <Real S>
  void set_vector(const std::string& name, const RowVector<S>& values) {
    set(name, {{values.size()}, std::vector<S>(values.data(), values.data() + values.size())});
  }

  /// Stores an array of two dimensions.
  template <Real S>
  void set_matrix(const std::string& name, const Matrix<S>& values) {
    set(name, {{values.rows(), values.cols()},
               std::vector<S>(values.data(), values.data() + values.size())});
  }

  /// Adds the arrays of `part`, each under `name` and a dot.
  void set_part(const std::string& name, const Bundle& part) {
    for (const auto& [key, array] : part.arrays_) set(detail::concat(name, '.', key), array);
  }

  /// All arrays, by name.
  [[nodiscard]] const std::map<std::string, Array>& arrays() const& { return arrays_; }
  MENSURA_COPY_IF_TEMPORARY(arrays)
  /// Whether there is an array called `name`.
  [[nodiscard]] bool contains(const std::string& name) const { return arrays_.contains(name); }

  /// The array `name`. Throws DataError unless it is there and has `rank` dimensions.
  [[nodiscard]] const Array& at(const std::string& name, std::size_t rank) const& {
    const auto entry = arrays_.find(name);
    if (entry == arrays_.end()) detail::fail<DataError>("the model has no array \"", name, '"');
    if (entry->second.shape.size() != rank) {
      detail::fail<DataError>("array \"", name, "\" has ", entry->second.shape.size(),
                              " axes; it must have ", rank);
    }
    return entry->second;
  }
  MENSURA_COPY_IF_TEMPORARY(at)

  /// The texts of the array `name`.
  [[nodiscard]] const std::vector<std::string>& texts(const std::string& name,
                                                      std::size_t rank = 1) const& {
    const auto* const texts = std::get_if<std::vector<std::string>>(&at(name, rank).values);
    if (texts == nullptr) detail::fail<DataError>("array \"", name, "\" must hold text");
    return *texts;
  }
  MENSURA_COPY_IF_TEMPORARY(texts)

  /// The one text called `name`.
  [[nodiscard]] const std::string& text(const std::string& name) const& {
    return texts(name, 0).front();
  }
  MENSURA_COPY_IF_TEMPORARY(text)

  /// The one integer called `name`.
  [[nodiscard]] std::int64_t integer(const std::string& name) const {
    const auto* const values = std::get_if<std::vector<std::int64_t>>(&at(name, 0).values);
    if (values == nullptr) detail::fail<DataError>("array \"", name, "\" must hold an integer");
    return values->front();
  }

  /// The integers of the one-dimensional array `name`.
  [[nodiscard]] const std::vector<std::int64_t>& integers(const std::string& name) const& {
    const auto* const values = std::get_if<std::vector<std::int64_t>>(&at(name, 1).values);
    if (values == nullptr) detail::fail<DataError>("array \"", name, "\" must hold integers");
    return *values;
  }
  MENSURA_COPY_IF_TEMPORARY(integers)

  /// The one real number called `name`.
  [[nodiscard]] double number(const std::string& name) const {
    const Array& array = at(name, 0);
    double value = 0;
    convert(array, name, std::span(&value, 1));
    detail::check_finite<double>({&value, 1}, name, 0);
    return value;
  }

  /// The one-dimensional array `name`, in the precision `S`.
  template <Real S>
  [[nodiscard]] RowVector<S> vector(const std::string& name) const {
    return numbers<S>(name, 1);
  }

  /// An array of `rank` axes, with all but the last flattened into rows.
  template <Real S>
  [[nodiscard]] Matrix<S> numbers(const std::string& name, std::size_t rank = 2) const {
    const Array& array = at(name, rank);
    const Index cols = rank == 0 ? 1 : array.shape.back();
    Matrix<S> numbers(count_numbers(array, name) / std::max<Index>(cols, 1), cols);
    convert(array, name, detail::values_of(numbers));
    detail::check_finite(numbers, name);
    if (std::same_as<S, float> && is_below_float(array))
      detail::fail<DataError>("array \"", name,
                              "\" is too small for float; load the model as double");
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
  static bool is_below_float(const Array& array) {
    const auto* const values = std::get_if<std::vector<double>>(&array.values);
    double size = 0;
    for (std::size_t i = 0; values != nullptr && i < values->size(); ++i)
      size = std::max(size, std::abs((*values)[i]));
    return size > 0 && size < std::numeric_limits<float>::min();
  }

  /// Throws DataError unless there are some.
  static Index count_numbers(const Array& array, const std::string& name) {
    const auto size_if = [](const auto* values) {
      return values != nullptr ? std::ssize(*values) : 0;
    };
    if (std::holds_alternative<std::vector<std::string>>(array.values))
      detail::fail<DataError>("array \"", name, "\" must hold numbers");
    const Index count = size_if(std::get_if<std::vector<float>>(&array.values)) +
                        size_if(std::get_if<std::vector<double>>(&array.values)) +
                        size_if(std::get_if<std::vector<std::int64_t>>(&array.values));
    if (count == 0) detail::fail<DataError>("array \"", name, "\" is empty");
    return count;
  }

  template <Real S>
  static void convert(const Array& array, const std::string& name, std::span<S> out) {
    count_numbers(array, name);
    const auto copy_if = [&](const auto* values) {
      for (std::size_t i = 0; values != nullptr && i < out.size(); ++i)
        out[i] = static_cast<S>((*values)[i]);
    };
    copy_if(std::get_if<std::vector<float>>(&array.values));
    copy_if(std::get_if<std::vector<double>>(&array.values));
    copy_if(std::get_if<std::vector<std::int64_t>>(&array.values));
  }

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
