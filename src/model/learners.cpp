#include "learners.hpp"

#include "../table/coder_bundle.hpp"

namespace mensura::detail {
namespace {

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

/// Whether `learner` would standardise rows that do better without, as `Auto` finds out by itself.
template <Real S>
bool needs_uniform_scaling(const Learner& learner, const Rows<S>& rows,
                           const Supervision& supervision, const Control& control) {
  const auto standardises = []<class L>(const L& each) {
    if constexpr (requires { each.kernel; }) {
      if (each.kernel.is_for_histograms()) return false;
    }
    return !Unsupervised<L> && !OneOf<L, Auto, Adapter, Network>;
  };
  return !learner.is_scaling_given && std::visit(standardises, learner.options) &&
         visit_supervision(
             [&](const auto& given) { return favours_uniform_scaling(rows, given, control); },
             supervision);
}

}  // namespace

Learner Learner::suited(const std::optional<TableEncoder>& encoder) const {
  if (!encoder) return *this;
  Learner learner = suited(true);
  for (Index output = 0; const ColumnCoder& coder : encoder->coders().columns) {
    for (const Index end = output + coder.width(); output < end; ++output) {
      if (coder.names_groups) learner.group_codes.push_back(output);
    }
  }
  if (std::ssize(learner.group_codes) == encoder->output_dimension()) learner.group_codes.clear();
  return learner;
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
MENSURA_INSTANTIATE(fit_learner);

}  // namespace mensura::detail
