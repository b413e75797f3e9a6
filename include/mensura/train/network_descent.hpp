#pragma once

#include <mensura/core/report.hpp>
#include <mensura/numeric/adam.hpp>
#include <mensura/train/network_loss.hpp>

namespace mensura::detail {

/// Lowers a `NetworkLoss` by AdamW at a constant rate. The result is a moving average of the
/// parameters, which does what a falling rate would, with no need to know the count of steps.
template <Real S>
class NetworkDescent {
 public:
  /// It borrows the `loss`, whose hidden layers have `width` units.
  NetworkDescent(const NetworkLoss<S>& loss, Index width, Index batch_size, double dropout,
                 std::uint64_t seed)
      : loss_(&loss),
        batch_size_(batch_size),
        random_(seed),
        parameters_(loss.start(random_)),
        gradient_(parameters_.size()),
        average_(parameters_),
        best_(parameters_),
        adam_(Vector<S>::Constant(parameters_.size(), static_cast<S>(rate)), {}, {0.9, 0.95}) {
    constexpr Index distinct_masks = 1 << 14;
    if (dropout > 0) masks_.resize(distinct_masks + width);
    for (S& mask : masks_)
      mask = static_cast<S>(random_.uniform() < dropout ? 0 : 1 / (1 - dropout));
  }

  /// Trains until the loss of the `validation` rows, if there are any, has stopped falling.
  void run(std::vector<Index> training, std::span<const Index> validation, Index most_epochs,
           const Control& control, Report& report) {
    constexpr Index patience = 4;
    const Workers workers(control);
    double least = largest<double>;
    Index best_epoch = 0;
    report.stop_reason = StopReason::completed;
    for (Index epoch = 1; epoch <= most_epochs; ++epoch) {
      random_.sample_to_front(training, std::ssize(training));
      // Equal batches, since a short last one would give a noisy step.
      const Index batches = ceil_divide(std::ssize(training), batch_size_);
      const Index size = std::ssize(training) / batches;
      for (Index b = 0; b < batches; ++b) {
        notify(control, {"training the network", report.steps, most_epochs * batches});
        step(std::span(training).subspan(b * size, size), workers, report);
      }
      if (!validation.empty()) {
        loss_->forward(loss_->weights_at(average_), validation, validation_pass_, workers);
        if (validation_pass_.loss < least) {
          least = validation_pass_.loss;
        } else if (epoch < best_epoch + patience) {
          continue;
        } else {
          report.stop_reason = StopReason::stopped_early;
          return;
        }
      }
      best_epoch = epoch;
      best_ = average_;
      report.chosen["epochs"] = static_cast<double>(epoch);
    }
  }

  /// Those of the best epoch, also if it was stopped.
  [[nodiscard]] NetworkWeights<S> best() const { return loss_->weights_at(best_); }

 private:
  static constexpr double rate = 0.006;
  static constexpr double weight_decay = 0.1;
  static constexpr double averaged_steps = 64;

  void step(std::span<const Index> batch, const Workers& workers, Report& report) {
    const NetworkWeights<S> weights = loss_->weights_at(parameters_);
    loss_->forward(weights, batch, pass_, workers, masks_, random_.bits());
    report.last_loss = pass_.loss;
    if (!report.first_loss) report.first_loss = pass_.loss;
    loss_->backward(weights, pass_, gradient_, workers);
    parameters_ *= static_cast<S>(1 - rate * weight_decay);
    adam_.step(parameters_, gradient_);
    const double share = 1 / std::min(static_cast<double>(++report.steps), averaged_steps);
    average_ *= static_cast<S>(1 - share);
    add_scaled(values_of(average_), static_cast<S>(share), values_of(parameters_));
  }

  const NetworkLoss<S>* loss_;
  Index batch_size_;
  Random random_;
  Vector<S> parameters_;
  Vector<S> gradient_;
  Vector<S> average_;
  Vector<S> best_;
  Adam<S> adam_;
  std::vector<S> masks_;
  typename NetworkLoss<S>::Pass pass_;
  typename NetworkLoss<S>::Pass validation_pass_;
};

}  // namespace mensura::detail
