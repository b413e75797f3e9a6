#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <mensura/learn/adaptive_rkml.hpp>
#include <mensura/learn/cdml.hpp>

// The metrics that `Auto` blends, for each kind of supervision.

namespace mensura::detail {

struct PartPlan {
  const char* name;
  double weight;  ///< Before held-out rows have their say. Each part has a spread of 1.
};

/// The first is no learning. The weights did well on tables of many kinds.
template <class Supervision>
std::vector<PartPlan> plan_parts() {
  std::vector<PartPlan> plans{{"no learning", 0}};
  if constexpr (OneOf<Supervision, Pairs, Triplets>) {
    plans.insert(plans.end(), {{"straight lines", 1}, {"curves", 1}});
  } else {
    const double of_rows = std::same_as<Supervision, Labels> ? 1 : 0.25;
    plans.insert(plans.end(), {{"stretched rows", of_rows},
                               {"exponential kernel's predictions", 1},
                               {"weighted columns", of_rows},
                               {"Laplacian kernel's predictions", 1}});
    if constexpr (std::same_as<Supervision, Labels>) plans.push_back({"curves", 4});
  }
  return plans;
}

/// Fits the planned parts to one set of rows, whose columns share a unit.
template <Real S>
class PartFitter {
 public:
  /// A part whose entry in `weights` is 0 is not fitted: no learning stands in for it.
  PartFitter(const Rows<S>& rows, std::vector<double> weights, Index landmarks,
             const Control& control)
      : rows_(rows),
        weights_(std::move(weights)),
        landmarks_(std::min<Index>(landmarks, rows.rows())),
        control_(control) {}

  template <OneOf<Labels, Tags, Targets> Supervision>
  std::vector<AnyMetric<S>> fit(const Supervision& supervision) {
    const KernelAdaptation<S> adaptation({.landmarks = landmarks_, .scaling = Scaling::uniform},
                                         rows_, &supervision, control_);
    for (const Kernel& kernel : {Kernel::exponential(), Kernel::laplacian()}) {
      const AnyMetric<S> map = adaptation.map_for(kernel);
      parts_.push_back(map);
      add([&] {
        return Chain(map, AnyMetric<S>(adaptation.predictor(kernel, map, &supervision).metric));
      });
    }
    if constexpr (std::same_as<Supervision, Labels>) {
      // Curves learn from class-mates, and some hold-outs leave none.
      if (count_filled_classes(supervision) == supervision.size()) weights_.back() = 0;
      Cdml curves{.scaling = Scaling::uniform};
      // Where rows are many and cheap, larger batches are worth twice the time.
      if (rows_.rows() >= 12000 && rows_.cols() <= 64) {
        curves.steps = 700;
        curves.batch_size = 3072;
      }
      add_curves(curves, supervision);
    }
    return parts_;
  }

  template <class Item>
  std::vector<AnyMetric<S>> fit(const Comparisons<Item>& given) {
    for (const int degree : {1, 2})
      add_curves({.degree = degree, .scaling = Scaling::uniform}, given);
    return parts_;
  }

 private:
  template <std::invocable Fit>
  void add(const Fit& fit_part) {
    const bool is_wanted = weights_[parts_.size()] > 0;
    parts_.push_back(is_wanted ? AnyMetric<S>(fit_part()) : parts_.front());
  }

  template <class Supervision>
  void add_curves(const Cdml& learner, const Supervision& supervision) {
    add([&] { return fit_cdml<S>(learner, rows_, supervision, control_).metric; });
  }

  Rows<S> rows_;
  std::vector<double> weights_;
  Index landmarks_;
  Control control_;
  std::vector<AnyMetric<S>> parts_{Euclidean<S>(rows_.cols())};
};

}  // namespace mensura::detail
