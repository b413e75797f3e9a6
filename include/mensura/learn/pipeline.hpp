#pragma once

#include <utility>

#include <mensura/core/reporting.hpp>
#include <mensura/data/scaling.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/embedded_rows.hpp>

namespace mensura {

/// Two learners in a row: the second learns from the first one's embeddings, and the result is a
/// `Chain`. For example `Pipeline{Nystrom{}, Nca{.scaling = Scaling::uniform}}`.
template <class First, class Second>
struct Pipeline {
  /// The learner that sees the raw rows.
  First first{};
  /// The learner that sees the embeddings of the first.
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
    auto [back, report] = fit_second(front.metric, rows, supervision, control);
    detail::drop_warning(report, Warning::Kind::embeddings);  // They are the first learner's.
    for (const auto& [option, value] : front.report.chosen)
      report.chosen["first." + option] = value;
    for (const auto& [option, name] : front.report.choices)
      report.choices["first." + option] = name;
    if (front.report.stop_reason == StopReason::stopped) report.stop_reason = StopReason::stopped;
    report.warnings.insert(report.warnings.begin(), front.report.warnings.begin(),
                           front.report.warnings.end());
    Chain chain(std::move(front.metric), std::move(back));
    return Fitted<decltype(chain)>{std::move(chain), std::move(report)};
  }

 private:
  template <EmbeddingMetric M, RowData X, class Supervision>
  [[nodiscard]] auto fit_second(const M& front, const X& rows, const Supervision& supervision,
                                const Control& control) const {
    // The library's learners take any rows, and read only a sample once they have been stopped.
    if constexpr (requires {
                    { second.scaling } -> std::same_as<const Scaling&>;
                    second.fit(EmbeddedRows(front, rows), supervision, control);
                  }) {
      try {
        return second.fit(front.embed(rows, control), supervision, control);
      } catch (const Stopped&) {
        return second.fit(EmbeddedRows(front, rows, control), supervision, control);
      }
    } else {
      return second.fit(front.embed(rows, {.threads = control.threads}), supervision, control);
    }
  }
};

/// Deduces the learners' types.
template <class First, class Second>
Pipeline(First, Second) -> Pipeline<First, Second>;

}  // namespace mensura
