#pragma once

#include <utility>

#include <mensura/core/report.hpp>
#include <mensura/metric/chain.hpp>

namespace mensura {

/// Two learners in a row: the second learns from the first one's embeddings, and the result is a
/// `Chain`. For example `Pipeline{Nystrom{}, Nca{.scaling = Scaling::uniform}}`.
template <class First, class Second>
struct Pipeline {
  First first{};
  Second second{};

  /// The first learner gets the supervision only if it needs some. The embeddings are held in
  /// memory. The report is the second learner's, with the first one's choices and warnings added.
  template <RowData X, class Supervision>
    requires requires(const Second& learner, const Matrix<typename X::Scalar>& x,
                      const Supervision& y) { learner.fit(x, y); }
  [[nodiscard]] auto fit(const X& rows, const Supervision& supervision,
                         const Control& control = {}) const {
    auto front = [&] {
      if constexpr (requires { first.fit(rows, control); }) {
        return first.fit(rows, control);
      } else {
        return first.fit(rows, supervision, control);
      }
    }();
    auto [back, report] = second.fit(front.metric.embed(rows, control), supervision, control);
    for (const auto& [option, value] : front.report.chosen)
      report.chosen["first." + option] = value;
    report.warnings.insert(report.warnings.begin(), front.report.warnings.begin(),
                           front.report.warnings.end());
    Chain chain(std::move(front.metric), std::move(back));
    return Fitted<decltype(chain)>{std::move(chain), std::move(report)};
  }
};

template <class First, class Second>
Pipeline(First, Second) -> Pipeline<First, Second>;

}  // namespace mensura
