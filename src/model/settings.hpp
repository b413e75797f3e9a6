#pragma once

#include <set>

#include <mensura/model/front_end.hpp>
#include <mensura/store/index_contents.hpp>

#include "learners.hpp"

// From a `Method`'s names and settings to learners.

namespace mensura::detail {

/// Makes the learners of one `Method`, which it borrows. Each takes the settings that it has.
class Learners {
 public:
  explicit Learners(const Method& method) : method_(&method) {
    for (const char* const setting : {"prior", "warm_start"}) {
      if (!has(setting)) continue;
      const auto* const given = object<Model>(setting);
      start_name_ = given != nullptr ? setting : method.settings_.at(setting).text();
      start_ = given != nullptr ? *given : Model::load(start_name_, Precision::float64);
    }
  }

  /// The method's, or else these.
  [[nodiscard]] std::vector<std::string> names(std::string_view usual) const {
    std::vector<std::string> all(1);
    for (const char c : method_->names_.empty() ? usual : method_->names_) {
      c == ',' ? all.emplace_back() : all.back() += c;
    }
    return all;
  }

  /// For a `Method` without a name: `Auto`, unless the settings are those of curves.
  [[nodiscard]] std::string usual_method() const {
    const auto has_all = [&](const char* name) {
      Learners trial = *this;
      trial.make(name);
      return trial.unused().empty();
    };
    return method_->names_.empty() && !has_all("auto") && has_all("cdml") ? "cdml" : "auto";
  }

  /// Throws OptionError for an unknown name, or a setting of the wrong type.
  Learner make(const std::string& name) {
    const std::map<std::string, LearnerOptions> known = learners_by_name();
    std::vector<std::string_view> all;
    for (const auto& entry : known) all.emplace_back(entry.first);
    Learner learner{name, std::next(known.begin(), place_among(all, name, "the method"))->second,
                    has("scaling") || start_};
    std::visit([&](auto& options) { take_all(options); }, learner.options);
    return learner;
  }

  /// For a message: the settings that nothing has taken so far.
  [[nodiscard]] std::string unused() const {
    std::string list;
    for (const auto& entry : method_->settings_) {
      if (!used_.contains(entry.first))
        list += concat(list.empty() ? "" : ", ", "the ", entry.first, " option");
    }
    return list;
  }

  [[nodiscard]] bool has(const std::string& setting) const {
    return method_->settings_.contains(setting);
  }
  [[nodiscard]] bool is(const std::string& setting, const Value& value) const {
    return has(setting) && method_->settings_.at(setting) == value;
  }
  [[nodiscard]] std::optional<Precision> precision() const { return method_->precision_; }

  /// The model that a learner starts from, and its file.
  [[nodiscard]] const std::optional<Model>& start() const { return start_; }
  [[nodiscard]] const std::string& start_name() const { return start_name_; }

  Goal goal() {
    Goal goal = Goal::known_classes;
    take("goal", goal, {"known-classes", "new-classes"});
    return goal;
  }

 private:
  /// Null unless `Method::with` gave the setting a `T`.
  template <class T>
  [[nodiscard]] const T* object(const std::string& setting) const {
    const auto found = method_->objects_.find(setting);
    return found != method_->objects_.end() ? std::any_cast<T>(&found->second) : nullptr;
  }

  const Value* use(const std::string& setting) {
    if (!has(setting)) return nullptr;
    used_.insert(setting);
    return &method_->settings_.at(setting);
  }

  /// For an enumeration, `names` are those of its values.
  template <class T>
  void take(const std::string& setting, T& option,
            std::initializer_list<std::string_view> names = {}) {
    const Value* const value = use(setting);
    if (value == nullptr) return;
    const std::string what = "the " + setting + " option";
    if constexpr (std::is_enum_v<T>) {
      option = static_cast<T>(place_among(names, value->text(), what));
    } else if constexpr (std::same_as<T, bool>) {
      option = place_among({"false", "true"}, value->text(), what) == 1;
    } else {
      const std::optional<double> number = value->number();
      if (!number ||
          (std::integral<T> && (*number != std::floor(*number) || std::abs(*number) > 2e9)))
        fail<OptionError>(what, " is ", quoted_text(value->text()),
                          std::integral<T> ? "; it must be a whole number, of at most 2,000,000,000"
                                           : "; it must be a number");
      option = static_cast<T>(*number);
    }
  }

  template <class T>
  void take(const std::string& setting, std::optional<T>& option,
            std::initializer_list<std::string_view> names = {}) {
    if (has(setting)) take(setting, option.emplace(), names);
  }

  template <class... Kinds>
  void take(const std::string& setting, EarlyStoppingFlag<Kinds...>& option) {
    bool is_on = option;
    take(setting, is_on);
    option = is_on;
  }

  void take(const std::string& setting, std::optional<StartingMetric>& option) {
    if (use(setting) == nullptr || !start_) return;
    option = with_metric(*start_, [](const auto& metric) { return StartingMetric(metric); });
  }

  void take(const std::string& setting, std::optional<Matrix<double>>& option) {
    if (use(setting) == nullptr) return;
    const auto* const given = object<Matrix<double>>(setting);
    if (given == nullptr) fail<OptionError>("the ", setting, " option must be a matrix");
    option = *given;
  }

  void take(const std::string& setting, std::optional<Margins>& option) {
    if (has(setting)) take(setting, option.emplace());
  }

  void take(const std::string& setting, Margins& option) {
    if (use(setting) == nullptr) return;
    const auto* const given = object<Matrix<double>>(setting);
    if (given == nullptr || given->size() != 2)
      fail<OptionError>("the ", setting, " option must be two numbers");
    option = {(*given)(0), (*given)(1)};
  }

  void take_kernel(Kernel& kernel) {
    if (const Value* const name = use("kernel")) kernel = Kernel::from_name(name->text());
    std::optional<double> bandwidth;
    take("bandwidth", bandwidth);
    if (bandwidth) kernel = kernel.with_bandwidth(*bandwidth);
    std::optional<int> degree;
    if (kernel.kind() == Kernel::Kind::polynomial) take("degree", degree);
    if (degree) kernel = Kernel::polynomial(*degree);
  }

  template <class L>
  void take_all(L& learner) {
#define MENSURA_TAKE(option, ...)             \
  if constexpr (requires { learner.option; }) \
  take(#option, learner.option __VA_OPT__(, {__VA_ARGS__}))
    if constexpr (std::same_as<L, Cdml>) {
      take("dimensions", learner.curves);
      if (!learner.degree) take("degree", learner.degree);
      take("loss", learner.loss, {"neighbourhood", "hinge"});
    }
    if constexpr (std::same_as<L, Nca>) {  // Beside `Cdml`, the loss may be meant for that.
      if (!is("loss", "neighbourhood") && !is("loss", "hinge"))
        take("loss", learner.loss, {"expected_error", "log"});
    }
    if constexpr (requires { learner.kernel; }) take_kernel(learner.kernel);
    if constexpr (requires { learner.goal; }) learner.goal = goal();
    if constexpr (requires { learner.k; }) take("neighbours", learner.k);
    MENSURA_TAKE(landmark_choice, "random", "kmeans");
    MENSURA_TAKE(method, "nystrom", "exact", "literal");
    MENSURA_TAKE(scaling, "standardize", "uniform", "none");
    MENSURA_TAKE(start, "straight", "threaded");
    MENSURA_TAKE(tag_form, "raw", "soft");
    MENSURA_TAKE(anchors);
    MENSURA_TAKE(axes);
    MENSURA_TAKE(balance);
    MENSURA_TAKE(basis);
    MENSURA_TAKE(basis_size);
    MENSURA_TAKE(batch_size);
    MENSURA_TAKE(bend_penalty);
    MENSURA_TAKE(curves);
    MENSURA_TAKE(diagonal);
    MENSURA_TAKE(dimensions);
    MENSURA_TAKE(dropout);
    MENSURA_TAKE(early_stopping);
    MENSURA_TAKE(effort);
    MENSURA_TAKE(epochs);
    MENSURA_TAKE(gamma);
    MENSURA_TAKE(group_size);
    MENSURA_TAKE(hard_negatives);
    MENSURA_TAKE(impostors);
    MENSURA_TAKE(k);
    MENSURA_TAKE(lambda);
    MENSURA_TAKE(landmark_rows);
    MENSURA_TAKE(landmarks);
    MENSURA_TAKE(learning_rate);
    MENSURA_TAKE(margins);
    MENSURA_TAKE(noise);
    MENSURA_TAKE(pairs);
    MENSURA_TAKE(prior);
    MENSURA_TAKE(prior_weight);
    MENSURA_TAKE(push);
    MENSURA_TAKE(quadruplets);
    MENSURA_TAKE(query_only);
    MENSURA_TAKE(rank);
    MENSURA_TAKE(ridge);
    MENSURA_TAKE(rounds);
    MENSURA_TAKE(row_weight);
    MENSURA_TAKE(shrinkage);
    MENSURA_TAKE(sparsity);
    MENSURA_TAKE(steps);
    MENSURA_TAKE(temperature);
    MENSURA_TAKE(tolerance);
    MENSURA_TAKE(warm_start);
    MENSURA_TAKE(whiten);
    MENSURA_TAKE(width);
#undef MENSURA_TAKE
  }

  const Method* method_;
  std::optional<Model> start_;
  std::string start_name_;
  std::set<std::string> used_;
};

}  // namespace mensura::detail
