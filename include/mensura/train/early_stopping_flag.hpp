#pragma once

#include <tuple>

#include <mensura/train/early_stopping.hpp>

namespace mensura {

/// The option `early_stopping` of a learner that takes these `Kinds` of supervision. Use it as a
/// bool.
///
/// Holding rows out needs folds, search and evaluation. Only a program that sets this compiles
/// them.
template <class... Kinds>
class EarlyStoppingFlag {
 public:
  /// Off.
  EarlyStoppingFlag() = default;

  // NOLINTBEGIN(*-explicit-*)
  /// On or off.
  constexpr EarlyStoppingFlag(bool is_on)
      : hold_outs_(is_on ? detail::hold_out_validation<float, Kinds> : nullptr...,
                   is_on ? detail::hold_out_validation<double, Kinds> : nullptr...) {}

  /// As that of another learner is.
  template <class... Others>
  constexpr EarlyStoppingFlag(const EarlyStoppingFlag<Others...>& other)
      : EarlyStoppingFlag(static_cast<bool>(other)) {}

  /// Whether it is on.
  constexpr operator bool() const { return std::get<0>(hold_outs_) != nullptr; }
  // NOLINTEND(*-explicit-*)

  /// For the library: `train(rows, supervision, validation)` on all but a part that is held out;
  /// or, if it is off, on all the supervision with a null validation.
  template <Real S, OneOf<Kinds...> Supervision,
            std::invocable<detail::ShardedRows<S>, Supervision, detail::Validation<S>*> Train>
  [[nodiscard]] auto fit(const detail::ShardedRows<S>& rows, const Supervision& supervision,
                         const Control& control, const Train& train) const {
    if (!*this) return train(rows, supervision, nullptr);
    if (rows.shard().team != nullptr)
      detail::fail<OptionError>("early_stopping does not work across processes");
    auto part = std::get<HoldOut<S, Supervision>>(hold_outs_)(rows, supervision, control);
    if (!part) {
      auto fitted = train(rows, supervision, nullptr);
      fitted.report.warnings.push_back(
          {Warning::Kind::option_reduced, 1,
           "early_stopping was turned off: there is too little to hold any out"});
      return fitted;
    }
    auto fitted = train(detail::ShardedRows<S>(part->rows), part->supervision, &part->validation);
    fitted.report.notes.push_back(part->description);
    return fitted;
  }

 private:
  template <Real S, class Supervision>
  using HoldOut = std::optional<detail::ValidatedPart<S, Supervision>> (*)(const detail::Rows<S>&,
                                                                           const Supervision&,
                                                                           const Control&);

  std::tuple<HoldOut<float, Kinds>..., HoldOut<double, Kinds>...> hold_outs_;  // Null if it is off.
};

}  // namespace mensura
