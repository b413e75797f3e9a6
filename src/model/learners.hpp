#pragma once

#include <variant>

#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/model/options.hpp>
#include <mensura/table/fit_table.hpp>

#include "../learners/auto.hpp"

// A learner whose type is known only at run time.

namespace mensura::detail {

using LearnerOptions = std::variant<ScaledEuclidean, Cdml, Rkml, Nystrom, Nca, Lmnn, Mlkr, Itml,
                                    Lfda, Rca, Kissme, Whitening, AdaptiveRkml, Auto, Adapter, Mmc,
                                    Sdml, Lsml, Scml, ColumnWeights, Network>;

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
          {"network", Network{}},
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

struct Learner;

/// Fits `learner` to `rows`; with `Matches`, those are the documents.
template <Real S>
Fitted<AnyMetric<S>> fit_learner(const Learner& learner, const Rows<S>& rows,
                                 const Rows<S>* queries, const Supervision& supervision,
                                 const Control& control);

/// The same for rows in which some columns are the `Learner::group_codes`, from labels or targets.
template <Real S>
Fitted<AnyMetric<S>> fit_beside_groups(const Learner& learner, const Rows<S>& rows,
                                       const Supervision& supervision, const Control& control);

/// It has the `fit` of any other learner.
struct Learner {
  std::string name;
  LearnerOptions options;
  bool is_scaling_given = false;
  std::vector<Index> group_codes{};  ///< The columns that name groups, ascending.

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
            true};
  }

  /// Set up for the rows of this encoder, if there is one.
  [[nodiscard]] Learner suited(const std::optional<TableEncoder>& encoder) const;

  template <RowData X, class S = typename X::Scalar>
  [[nodiscard]] Fitted<AnyMetric<S>> fit(const X& rows, const Supervision& supervision,
                                         const Control& control) const {
    const auto fit_to = [&](const Supervision& given) {
      return group_codes.empty() ? fit_learner<S>(*this, Rows<S>(rows), nullptr, given, control)
                                 : fit_beside_groups<S>(*this, Rows<S>(rows), given, control);
    };
    const auto* const targets = supervision.get_if<Targets>();
    return targets != nullptr && !is_unsupervised() ? fit_tamed(*targets, fit_to)
                                                    : fit_to(supervision);
  }

  template <RowData Q, RowData D, class S = typename Q::Scalar>
  [[nodiscard]] Fitted<AnyMetric<S>> fit(const Q& queries, const D& documents,
                                         const Matches& matches, const Control& control) const {
    const Rows<S> asking(queries, "queries");
    return fit_learner<S>(*this, Rows<S>(documents, "documents"), &asking, matches, control);
  }
};

template <>
inline constexpr bool holds_rows_out<Learner> = true;

}  // namespace mensura::detail
