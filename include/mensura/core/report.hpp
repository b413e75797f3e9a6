#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <mensura/core/error.hpp>
#include <mensura/core/types.hpp>
#include <mensura/core/vote.hpp>

namespace mensura {

namespace detail {
struct HeldOutVotes;
}  // namespace detail

/// Why a fit ended. None of these is an error: the model is usable after each.
enum class StopReason : std::uint8_t {
  solved,            ///< A closed form.
  completed,         ///< The planned steps were all taken.
  converged,         ///< An iteration met its tolerance.
  step_limit,        ///< An iteration ran out of steps before it met its tolerance.
  nothing_violated,  ///< The supervision holds: there is nothing more to learn from it.
  stopped,           ///< `Control::stop` asked for it.
  diverged,          ///< A step overflowed; the model is the last one that did not.
  stopped_early,     ///< Held-out rows got no better; the model is the one that suited them best.
};

/// Something about the input that the user may not know.
struct Warning {
  /// What a warning is about.
  enum class Kind : std::uint8_t {
    constant_columns,
    singleton_classes,
    skipped_comparisons,
    metric_unchanged,
    option_reduced,
    unused_tags,
    untagged_rows,
    unstable,
    rounding_noise,   ///< Columns that may hold nothing else, and that scaling magnifies.
    doubtful_labels,  ///< A class that may mean "no class", or two that are spelled alike.
    unlabelled_rows,
    left_out,        ///< A spreadsheet's summary rows, or judgements of rows that are not there.
    unknown_name,    ///< An option names a column or a label that a file does not have.
    unused_columns,  ///< Row numbers, distinct codes, and text in which no word repeats.
    label_leak,      ///< One column alone gives the labels or targets away.
    unseen_values,   ///< Categories or gaps that the training rows did not have.
    embeddings,      ///< The rows look like a network's, which this learner may make worse.
    zero_rows,       ///< Rows of zeros, which have no cosine.
    sparse_rows,     ///< Sparse rows were standardised, which magnifies their rare columns.
    wild_targets,    ///< A few real targets lie far beyond all others.
    out_of_range,    ///< A column's numbers have left the range that they had in training.
  };

  Kind kind{};            ///< What this one is about.
  Index count = 0;        ///< Of the columns, classes or rows concerned.
  std::string message{};  ///< A sentence for people to read.
};

/// How a model did on rows that it was not trained on. Lower is better.
struct HeldOutScore {
  std::string measure{};  ///< The name of the loss, such as "error".
  Index count = 0;        ///< Of the held-out rows, pairs, triplets, classes or groups.
  double learned = 0;     ///< The loss of the learned metric.
  double untrained = 0;   ///< The same without learning.
};

/// What a fit did.
struct Report {
  /// Why the fit ended.
  StopReason stop_reason = StopReason::solved;
  /// The count of training steps or sweeps; 0 for a closed form.
  Index steps = 0;
  /// The objective before and after, on one fixed sample, without noise or dropout.
  std::optional<double> first_loss{};
  /// See `first_loss`.
  std::optional<double> last_loss{};
  /// The independent directions of the training rows that the metric has to work with: at most the
  /// rank of the centred rows, and at most the output dimension. For a kernel method, the rank
  /// of the kernel matrix that it used.
  Index rank = 0;
  /// The number of each option that was left automatic or had to be reduced, by the option's name.
  std::map<std::string, double> chosen{};
  /// What the user may want to know about the input.
  std::vector<Warning> warnings{};
  /// Where a kernel matrix was cut to a rank: the gap between the last eigenvalue kept and the
  /// next, over the matrix's size. The RKML paper's error bound grows as 1 / (sqrt(rows) gap).
  std::optional<double> eigengap{};
  /// What was tried and chosen, in words.
  std::vector<std::string> notes{};
  /// Where rows were held out, with `vote` and at the metric's output dimension. They also chose
  /// the model, so `learned` is a little optimistic.
  std::optional<HeldOutScore> held_out{};
  /// The vote that suits the metric, if the learner found one. `Auto` always gives one.
  std::optional<Vote> vote{};
  /// For each automatic option whose values have names, that name: "landmark_choice" is "kmeans".
  std::map<std::string, std::string> choices{};
  /// For the library: the neighbours of the held-out rows, in the units of the metric.
  std::shared_ptr<const detail::HeldOutVotes> held_out_votes{};

  /// The count in the warning of this kind, or 0 if there is none.
  [[nodiscard]] Index count(Warning::Kind kind) const {
    for (const Warning& warning : warnings) {
      if (warning.kind == kind) return warning.count;
    }
    return 0;
  }
};

/// What every `fit` returns: `auto [metric, report] = learner.fit(...)`.
template <class M, class R = Report>
struct Fitted {
  M metric;  ///< The learned metric.
  R report;  ///< What the fit did.
};

/// The best of several candidates, and how each of them did.
template <class M, class Trial, class R = Report>
struct Choice {
  M metric;                   ///< The metric of the best candidate.
  R report;                   ///< The report of its fit.
  std::vector<Trial> trials;  ///< The result of each candidate, in order.
  std::size_t best = 0;       ///< The earliest of the trials with the best score.
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(StopReason reason) {
  switch (reason) {
    case StopReason::solved: return "solved";
    case StopReason::completed: return "completed";
    case StopReason::converged: return "converged";
    case StopReason::step_limit: return "step limit";
    case StopReason::nothing_violated: return "nothing violated";
    case StopReason::stopped: return "stopped";
    case StopReason::diverged: return "diverged";
    case StopReason::stopped_early: return "stopped early";
  }
  return "unknown";
}

/// A few lines for people to read.
inline std::ostream& operator<<(std::ostream& out, const Report& report) {
  out << to_string(report.stop_reason);
  if (report.steps > 0) out << " after " << report.steps << " steps";
  if (report.first_loss && report.last_loss) {
    out << "; loss " << *report.first_loss << " -> " << *report.last_loss;
  }
  out << "; rank " << report.rank;
  if (report.eigengap) out << "; eigengap " << *report.eigengap;
  out << '\n';
  for (const auto& [option, value] : report.chosen)
    out << "chose " << option << " = " << value << '\n';
  for (const auto& [option, name] : report.choices)
    out << "chose " << option << " = " << name << '\n';
  for (const std::string& note : report.notes) out << note << '\n';
  if (const std::optional<HeldOutScore>& score = report.held_out) {
    out << score->measure << " on " << score->count << " held out: " << score->learned << ", and "
        << score->untrained << " without learning\n";
  }
  for (const Warning& warning : report.warnings) out << "warning: " << warning.message << '\n';
  return out;
}

}  // namespace mensura
