#pragma once

#include <map>
#include <variant>

#include <mensura/learn/auto.hpp>
#include <mensura/learn/cdml.hpp>
#include <mensura/learn/itml.hpp>
#include <mensura/learn/kissme.hpp>
#include <mensura/learn/lfda.hpp>
#include <mensura/learn/lmnn.hpp>
#include <mensura/learn/lsml.hpp>
#include <mensura/learn/mlkr.hpp>
#include <mensura/learn/mmc.hpp>
#include <mensura/learn/nca.hpp>
#include <mensura/learn/nystrom.hpp>
#include <mensura/learn/rca.hpp>
#include <mensura/learn/rkml.hpp>
#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/learn/scml.hpp>
#include <mensura/learn/sdml.hpp>
#include <mensura/learn/whitening.hpp>
#include <mensura/table/fit_table.hpp>

#include "inputs.hpp"

// From a method's name and the command line's settings to a learner.

namespace cli {

using Learner =
    std::variant<mensura::ScaledEuclidean, mensura::Cdml, mensura::Rkml, mensura::Nystrom,
                 mensura::Nca, mensura::Lmnn, mensura::Mlkr, mensura::Itml, mensura::Lfda,
                 mensura::Rca, mensura::Kissme, mensura::Whitening, mensura::AdaptiveRkml,
                 mensura::Auto, mensura::Adapter, mensura::Mmc, mensura::Sdml, mensura::Lsml,
                 mensura::Scml>;

template <class T>
const T& look_up(const std::map<std::string, T>& choices, const std::string& name,
                 const char* flag) {
  if (const auto choice = choices.find(name); choice != choices.end()) return choice->second;
  std::string known;
  for (const auto& choice : choices) known += (known.empty() ? "" : ", ") + choice.first;
  throw mensura::OptionError(flag + (" is \"" + name) + "\"; it must be one of " + known);
}

/// Moves the setting, if it is given, into the learner's option.
template <class Option, class T>
void take(Option& option, std::optional<T>& setting) {
  if (setting) option = T{*setting};
  setting.reset();
}

template <class Option, class T>
void take(Option& option, Text& setting, const char* flag,
          const std::map<std::string, T>& choices) {
  if (setting) option = look_up(choices, *setting, flag);
  setting.reset();
}

inline void take_model(std::optional<mensura::StartingMetric>& option, Text& path, Inputs& inputs) {
  if (path) option = mensura::load_with_metadata<double>(inputs.open(*path)).metric;
  path.reset();
}

inline void take_own(mensura::Cdml& learner, Settings& settings) {
  using mensura::Cdml;
  take(learner.curves, settings.dimensions);
  take(learner.curves, settings.curves);
  if (!learner.degree) take(learner.degree, settings.degree);
  take(learner.lambda, settings.lambda);
  take(learner.dropout, settings.dropout);
  take(learner.loss, settings.loss, "--loss",
       std::map<std::string, Cdml::Loss>{{"neighbourhood", Cdml::Loss::neighbourhood},
                                         {"hinge", Cdml::Loss::squared_hinge}});
  take(learner.start, settings.start, "--start",
       std::map<std::string, Cdml::Start>{{"straight", Cdml::Start::straight},
                                          {"threaded", Cdml::Start::threaded}});
}

template <mensura::OneOf<mensura::Rkml, mensura::AdaptiveRkml, mensura::Nystrom> L>
void take_own(L& learner, Settings& settings) {
  using mensura::Kernel;
  using mensura::LandmarkChoice;
  if (settings.kernel) learner.kernel = Kernel::from_name(*settings.kernel);
  if (settings.bandwidth) learner.kernel = learner.kernel.with_bandwidth(*settings.bandwidth);
  if (settings.degree && learner.kernel.kind() == Kernel::Kind::polynomial) {
    learner.kernel = Kernel::polynomial(*settings.degree);
    settings.degree.reset();
  }
  settings.kernel.reset();
  settings.bandwidth.reset();
  take(learner.landmarks, settings.landmarks);
  if constexpr (requires { learner.rank; }) {
    take(learner.rank, settings.rank);
    take(learner.landmark_choice, settings.landmark_choice, "--landmark-choice",
         std::map<std::string, LandmarkChoice>{{"random", LandmarkChoice::random},
                                               {"kmeans", LandmarkChoice::kmeans}});
  }
  if constexpr (requires { learner.ridge; }) {
    using Form = mensura::Rkml::TagForm;
    take(learner.ridge, settings.ridge);
    take(learner.tag_form, settings.tag_form, "--tag-form",
         std::map<std::string, Form>{{"raw", Form::raw}, {"soft", Form::soft}});
  }
}

inline void take_own(mensura::Adapter& learner, Settings& settings) {
  take(learner.query_only, settings.query_only);
  take(learner.rank, settings.rank);
  take(learner.hard_negatives, settings.hard_negatives);
  take(learner.temperature, settings.temperature);
}

inline mensura::Goal goal_called(const std::string& name) {
  using mensura::Goal;
  return look_up(std::map<std::string, Goal>{{"known-classes", Goal::known_classes},
                                             {"new-classes", Goal::new_classes}},
                 name, "--goal");
}

template <class L>
void take_settings(L& learner, Settings& settings, Inputs& inputs) {
  using mensura::Scaling;
  if constexpr (requires { learner.scaling; }) {
    take(learner.scaling, settings.scaling, "--scaling",
         std::map<std::string, Scaling>{{"standardize", Scaling::standardize},
                                        {"uniform", Scaling::uniform},
                                        {"none", Scaling::none}});
  }
  if constexpr (requires { learner.goal; }) {
    if (settings.goal) learner.goal = goal_called(*settings.goal);
    settings.goal.reset();
  }
  if constexpr (requires { learner.dimensions; }) take(learner.dimensions, settings.dimensions);
  if constexpr (requires { learner.shrinkage; }) take(learner.shrinkage, settings.shrinkage);
  if constexpr (requires { learner.k; }) take(learner.k, settings.neighbours);
  if constexpr (requires { learner.diagonal; }) take(learner.diagonal, settings.diagonal);
  if constexpr (requires { learner.prior_weight; })
    take(learner.prior_weight, settings.prior_weight);
  if constexpr (requires { learner.sparsity; }) take(learner.sparsity, settings.sparsity);
  if constexpr (requires { learner.balance; }) take(learner.balance, settings.balance);
  if constexpr (requires { learner.basis_size; }) take(learner.basis_size, settings.basis_size);
  if constexpr (requires { learner.gamma; }) take(learner.gamma, settings.gamma);
  if constexpr (requires { learner.prior; }) take_model(learner.prior, settings.prior, inputs);
  if constexpr (requires { learner.warm_start; })
    take_model(learner.warm_start, settings.warm_start, inputs);
  if constexpr (requires { learner.impostors; }) take(learner.impostors, settings.impostors);
  if constexpr (requires { learner.noise; }) take(learner.noise, settings.noise);
  if constexpr (requires { learner.steps; }) take(learner.steps, settings.steps);
  if constexpr (requires { learner.batch_size; }) take(learner.batch_size, settings.batch_size);
  if constexpr (requires { learner.effort; }) take(learner.effort, settings.effort);
  if constexpr (requires { learner.early_stopping; })
    take(learner.early_stopping, settings.early_stopping);
  if constexpr (requires { take_own(learner, settings); }) take_own(learner, settings);
}

/// The learner called `name`. What it has options for is taken out of `settings`.
inline Learner make_learner(const std::string& name, Settings& settings, Inputs& inputs) {
  const std::map<std::string, Learner> learners{
      {"euclidean", mensura::ScaledEuclidean{}},
      {"straight", mensura::Cdml{.degree = 1}},
      {"cdml", mensura::Cdml{}},
      {"rkml", mensura::Rkml{}},
      {"adaptive-rkml", mensura::AdaptiveRkml{}},
      {"auto", mensura::Auto{}},
      {"adapter", mensura::Adapter{}},
      {"nystrom", mensura::Nystrom{}},
      {"nca", mensura::Nca{}},
      {"lmnn", mensura::Lmnn{}},
      {"mlkr", mensura::Mlkr{}},
      {"itml", mensura::Itml{}},
      {"mmc", mensura::Mmc{}},
      {"sdml", mensura::Sdml{}},
      {"lsml", mensura::Lsml{}},
      {"scml", mensura::Scml{}},
      {"lfda", mensura::Lfda{}},
      {"rca", mensura::Rca{}},
      {"kissme", mensura::Kissme{}},
      {"whitening", mensura::Whitening{}},
      {"pca", mensura::Whitening{.whiten = false}},
  };
  Learner learner = look_up(learners, name, "the method");
  std::visit([&](auto& chosen) { take_settings(chosen, settings, inputs); }, learner);
  return learner;
}

/// A learner whose type is known only at run time, with the `fit` of any other.
struct Method {
  std::string name;
  Learner learner;

  [[nodiscard]] bool is_made_for_tables() const {
    return name == "auto" || name == "adaptive-rkml";
  }

  [[nodiscard]] Method for_encoded_rows() const {
    return {
        name,
        std::visit([](const auto& chosen) -> Learner { return mensura::for_encoded_rows(chosen); },
                   learner)};
  }

  [[nodiscard]] bool is_unsupervised() const {
    return std::visit(
        []<class L>(const L&) {
          return requires(L chosen, Matrix<float> rows) { chosen.fit(rows); };
        },
        learner);
  }

  template <mensura::RowData X, class Supervision, class S = typename X::Scalar>
  [[nodiscard]] mensura::Fitted<mensura::AnyMetric<S>> fit(const X& rows,
                                                           const Supervision& supervision,
                                                           const mensura::Control& control) const {
    return std::visit(
        [&](const auto& chosen) -> mensura::Fitted<mensura::AnyMetric<S>> {
          if constexpr (requires { chosen.fit(rows, supervision, control); }) {
            auto [metric, report] = chosen.fit(rows, supervision, control);
            return {std::move(metric), std::move(report)};
          } else if constexpr (std::same_as<Supervision, mensura::Targets> &&
                               requires { chosen.fit(rows, control); }) {  // A baseline.
            auto [metric, report] = chosen.fit(rows, control);
            return {std::move(metric), std::move(report)};
          } else {
            throw mensura::OptionError(name + " cannot learn from this kind of supervision");
          }
        },
        learner);
  }

  template <mensura::RowData Q, mensura::RowData D, class S = typename Q::Scalar>
  [[nodiscard]] mensura::Fitted<mensura::AnyMetric<S>> fit(const Q& queries, const D& documents,
                                                           const mensura::Matches& matches,
                                                           const mensura::Control& control) const {
    return std::visit(
        [&]<class L>(const L& chosen) -> mensura::Fitted<mensura::AnyMetric<S>> {
          if constexpr (mensura::MatchLearner<L, S>) {
            auto [metric, report] =
                mensura::fit_matches(chosen, queries, documents, matches, control);
            return {std::move(metric), std::move(report)};
          } else if constexpr (requires { chosen.fit(documents, control); }) {  // A baseline.
            auto [metric, report] = chosen.fit(documents, control);
            return {std::move(metric), std::move(report)};
          } else {
            throw mensura::OptionError(name + " cannot learn from matches");
          }
        },
        learner);
  }
};

}  // namespace cli
