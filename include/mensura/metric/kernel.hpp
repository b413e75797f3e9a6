#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include <mensura/core/bundle.hpp>

namespace mensura {

/// A positive semi-definite similarity of two rows. A bandwidth h that is left empty is chosen by
/// the learner. The factories throw OptionError for a parameter out of range.
class Kernel {
 public:
  /// The families of kernels.
  enum class Kind : std::uint8_t {
    rbf,
    laplacian,
    chi_squared,
    hellinger,
    polynomial,
    linear,
    custom,
    exponential
  };
  /// A kernel of your own, on two rows.
  using Function = std::function<double(std::span<const double>, std::span<const double>)>;

  /// exp(-|x - y|^2 / h).
  static Kernel rbf(std::optional<double> bandwidth = {}) { return {Kind::rbf, bandwidth}; }

  /// exp(-|x - y| / h), on the Euclidean distance. It fits rough functions better than `rbf`.
  static Kernel exponential(std::optional<double> bandwidth = {}) {
    return {Kind::exponential, bandwidth};
  }

  /// exp(-sum |x - y| / h).
  static Kernel laplacian(std::optional<double> bandwidth = {}) {
    return {Kind::laplacian, bandwidth};
  }

  /// exp(-sum (x - y)^2 / (x + y) / h), for histograms: rows as given, with no negative value.
  static Kernel chi_squared(std::optional<double> bandwidth = {}) {
    return {Kind::chi_squared, bandwidth};
  }

  /// exp(-|sqrt x - sqrt y|^2 / h), for histograms likewise, and several times faster.
  static Kernel hellinger(std::optional<double> bandwidth = {}) {
    return {Kind::hellinger, bandwidth};
  }

  /// (x . y + offset)^degree.
  static Kernel polynomial(int degree = 2, double offset = 1) {
    detail::check_between(degree, 1, 16, "the kernel's degree");
    detail::check_at_least(offset, 0, "the kernel's offset");
    Kernel kernel(Kind::polynomial, {});
    kernel.degree_ = degree;
    kernel.offset_ = offset;
    return kernel;
  }

  /// x . y.
  static Kernel linear() { return {Kind::linear, {}}; }

  /// Your own, on rows as given. It is called from several threads, and cannot be saved.
  static Kernel custom(Function function) {
    if (!function) detail::fail<OptionError>("the kernel's function is empty");
    Kernel kernel(Kind::custom, {});
    kernel.function_ = std::move(function);
    return kernel;
  }

  /// The kernel whose factory has this name, with its defaults.
  static Kernel from_name(std::string_view name) {
    const Index place = std::ranges::find(names, name) - names.begin();
    if (place == std::ssize(names) || name == "custom") {
      detail::fail<OptionError>("the kernel \"", name,
                                "\" is not one of rbf, exponential, laplacian, chi_squared, "
                                "hellinger, polynomial and linear");
    }
    const auto kind = static_cast<Kind>(place);
    return kind == Kind::polynomial ? polynomial() : Kernel(kind, {});
  }

  /// From the arrays of a file. Throws DataError unless they are valid.
  static Kernel from_bundle(const Bundle& bundle) {
    const Kernel named = from_name(bundle.text("name"));
    if (named.has_bandwidth()) return named.with_bandwidth(bundle.number("bandwidth"));
    if (named.kind() == Kind::linear) return linear();
    return polynomial(static_cast<int>(std::clamp<std::int64_t>(bundle.integer("degree"), 0, 1000)),
                      bundle.number("offset"));
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    if (kind_ == Kind::custom)
      detail::fail<DataError>("this kernel is a user's own function, and cannot be saved");
    Bundle bundle;
    bundle.set_text("name", std::string(name()));
    if (bandwidth_) bundle.set_number("bandwidth", *bandwidth_);
    if (kind_ == Kind::polynomial) {
      bundle.set_integer("degree", degree_);
      bundle.set_number("offset", offset_);
    }
    return bundle;
  }

  /// The same kernel with this bandwidth.
  [[nodiscard]] Kernel with_bandwidth(double bandwidth) const {
    if (!has_bandwidth()) detail::fail<OptionError>("the ", name(), " kernel has no bandwidth");
    return {kind_, bandwidth};
  }

  /// The kernel's family.
  [[nodiscard]] Kind kind() const { return kind_; }
  /// The name that `from_name` takes.
  [[nodiscard]] std::string_view name() const { return names[static_cast<std::size_t>(kind_)]; }
  /// Whether kernels of this family have a bandwidth.
  [[nodiscard]] bool has_bandwidth() const {
    return kind_ <= Kind::hellinger || kind_ == Kind::exponential;
  }
  /// Whether it takes rows as given, and needs values that are not negative.
  [[nodiscard]] bool is_for_histograms() const {
    return kind_ == Kind::chi_squared || kind_ == Kind::hellinger;
  }
  /// The bandwidth. Empty until it is given or chosen.
  [[nodiscard]] std::optional<double> bandwidth() const { return bandwidth_; }
  /// The degree of a polynomial kernel.
  [[nodiscard]] int degree() const { return degree_; }
  /// The offset of a polynomial kernel.
  [[nodiscard]] double offset() const { return offset_; }
  /// The function of a custom kernel.
  [[nodiscard]] const Function& function() const& { return function_; }
  MENSURA_COPY_IF_TEMPORARY(function)

 private:
  static constexpr std::array<std::string_view, 8> names{"rbf",       "laplacian",  "chi_squared",
                                                         "hellinger", "polynomial", "linear",
                                                         "custom",    "exponential"};

  Kernel(Kind kind, std::optional<double> bandwidth) : kind_(kind), bandwidth_(bandwidth) {
    detail::check_positive(bandwidth, "the kernel's bandwidth");
  }

  Kind kind_;
  std::optional<double> bandwidth_;
  int degree_ = 1;
  double offset_ = 0;
  Function function_;
};

}  // namespace mensura
