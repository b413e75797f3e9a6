#pragma once

#include <variant>

#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/model/options.hpp>
#include <mensura/table/fit_table.hpp>

#include "../learners/auto.hpp"

// A learner whose type is known only at run time.

namespace mensura::detail {

using LearnerOptions =
    std::variant<ScaledEuclidean, Cdml, Rkml, Nystrom, Nca, Lmnn, Mlkr, Itml, Lfda, Rca, Kissme,
                 Whitening, AdaptiveRkml, Auto, Adapter, Mmc, Sdml, Lsml, Scml, ColumnWeights>;

inline std::map<std::string, LearnerOptions> learners_by_name() {
  return {{"adapter", Adapter{}},
          {"adaptive-rkml", AdaptiveRkml{}},
          {"auto", Auto{}},
          {"cdml", Cdml{}},
          {"column-weights", ColumnWeights{}},
          {"euclidean", ScaledEuclidean{}},
          {"itml", Itml{}},
          {"kissme", Kissme{}},
          {"lfda", Lfda{}},
          {"lmnn", Lmnn{}},
          {"lsml", Lsml{}},
          {"mlkr", Mlkr{}},
          {"mmc", Mmc{}},
          {"nca", Nca{}},
          {"nystrom", Nystrom{}},
          {"pca", Whitening{.whiten = false}},
          {"rca", Rca{}},
          {"rkml", Rkml{}},
          {"scml", Scml{}},
          {"sdml", Sdml{}},
          {"straight", Cdml{.degree = 1}},
          {"whitening", Whitening{}}};
}

/// Calls `visitor` with what `supervision` holds, or with `std::monostate`.
template <class Visitor>
auto visit_supervision(const Visitor& visitor, const Supervision& supervision) {
  if (const auto* const given = supervision.get_if<Labels>()) return visitor(*given);
  if (const auto* const given = supervision.get_if<Targets>()) return visitor(*given);
  if (const auto* const given = supervision.get_if<Tags>()) return visitor(*given);
  if (const auto* const given = supervision.get_if<Pairs>()) return visitor(*given);
  if (const auto* const given = supervision.get_if<Triplets>()) return visitor(*given);
  if (const auto* const given = supervision.get_if<Quadruplets>()) return visitor(*given);
  if (const auto* const given = supervision.get_if<Matches>()) return visitor(*given);
  return visitor(std::monostate());
}

template <class L>
concept Unsupervised = requires(const L& learner, const Matrix<float>& rows) { learner.fit(rows); };

/// `fit_learner` for one type of learner and one of supervision.
template <class L, Real S, class T>
Fitted<AnyMetric<S>> fit_from(const L& learner, const std::string& name, const Rows<S>& rows,
                              const Rows<S>* queries, const T& given, const Control& control) {
  const auto erased = [](auto fitted) -> Fitted<AnyMetric<S>> {
    return {std::move(fitted.metric), std::move(fitted.report)};
  };
  if constexpr (Unsupervised<L> && OneOf<T, std::monostate, Labels, Targets, Tags, Matches>) {
    return erased(learner.fit(rows, control));  // A baseline.
  } else if constexpr (std::same_as<T, Matches> && MatchLearner<L, S>) {
    return erased(fit_matches(learner, *queries, rows, given, control));
  } else if constexpr (LearnerFrom<L, T, S>) {
    return erased(learner.fit(rows, given, control));
  } else {
    fail<OptionError>(name, " cannot learn from ",
                      queries != nullptr ? "matches" : "this kind of supervision");
  }
}

template <class L, Real S>
Fitted<AnyMetric<S>> fit_one(const L& learner, const std::string& name, const Rows<S>& rows,
                             const Rows<S>* queries, const Supervision& supervision,
                             const Control& control) {
  return visit_supervision(
      [&](const auto& given) { return fit_from(learner, name, rows, queries, given, control); },
      supervision);
}

/// It has the `fit` of any other learner.
struct Learner {
  std::string name;
  LearnerOptions options;
  const Method* method;
  bool is_scaling_given = false;

  [[nodiscard]] bool is_unsupervised() const {
    return std::visit([]<class L>(const L&) { return Unsupervised<L>; }, options);
  }

  [[nodiscard]] bool takes_mean_targets() const {
    return std::visit([](const auto& each) { return options_for(each, {}).mean_targets == true; },
                      options);
  }

  /// Set up for the rows. If their columns share a unit, as encoded ones do, standardising would
  /// spoil it.
  [[nodiscard]] Learner suited(bool share_a_unit) const {
    if (!share_a_unit) return *this;
    return {name,
            std::visit([](const auto& each) -> LearnerOptions { return for_encoded_rows(each); },
                       options),
            method, true};
  }

  template <RowData X, class S = typename X::Scalar>
  [[nodiscard]] Fitted<AnyMetric<S>> fit(const X& rows, const Supervision& supervision,
                                         const Control& control) const {
    return run<S>(Rows<S>(rows), nullptr, supervision, control);
  }

  template <RowData Q, RowData D, class S = typename Q::Scalar>
  [[nodiscard]] Fitted<AnyMetric<S>> fit(const Q& queries, const D& documents,
                                         const Matches& matches, const Control& control) const {
    const Rows<S> asking(queries, "queries");
    return run<S>(Rows<S>(documents, "documents"), &asking, matches, control);
  }

 private:
  template <Real S>
  Fitted<AnyMetric<S>> run(const Rows<S>& rows, const Rows<S>* queries,
                           const Supervision& supervision, const Control& control) const {
    if constexpr (std::same_as<S, double>) {
      return method->fit_double_(*this, rows, queries, supervision, control);
    } else if (method->fit_float_ != nullptr) {
      return method->fit_float_(*this, rows, queries, supervision, control);
    } else if (const auto* const automatic = std::get_if<Auto>(&options)) {  // No method was named.
      return fit_one(*automatic, name, rows, queries, supervision, control);
    } else {
      return fit_one(std::get<ScaledEuclidean>(options), name, rows, queries, supervision, control);
    }
  }
};

template <>
inline constexpr bool holds_rows_out<Learner> = true;

/// Whether `learner` would standardise rows that do better without, as `Auto` finds out by itself.
template <Real S>
bool needs_uniform_scaling(const Learner& learner, const Rows<S>& rows,
                           const Supervision& supervision, const Control& control) {
  const auto standardises = []<class L>(const L& each) {
    if constexpr (requires { each.kernel; }) {
      if (each.kernel.is_for_histograms()) return false;
    }
    return !Unsupervised<L> && !OneOf<L, Auto, Adapter>;
  };
  return !learner.is_scaling_given && std::visit(standardises, learner.options) &&
         visit_supervision(
             [&](const auto& given) { return favours_uniform_scaling(rows, given, control); },
             supervision);
}

template <Real S>
Fitted<AnyMetric<S>> fit_learner(const Learner& learner, const Rows<S>& rows,
                                 const Rows<S>* queries, const Supervision& supervision,
                                 const Control& control) {
  const bool is_uniform = needs_uniform_scaling(learner, rows, supervision, control);
  Fitted<AnyMetric<S>> fitted = std::visit(
      [&](const auto& each) {
        return fit_one(each, learner.name, rows, queries, supervision, control);
      },
      learner.suited(is_uniform).options);
  if (is_uniform) fitted.report.notes.emplace_back(uniform_scaling_note);
  return fitted;
}
MENSURA_EXTERN(fit_learner);

}  // namespace mensura::detail
