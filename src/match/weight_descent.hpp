#pragma once

#include <map>

#include <mensura/core/report.hpp>
#include <mensura/numeric/adam.hpp>
#include <mensura/numeric/linear_algebra.hpp>

#include "candidates.hpp"

// Learns `TokenWeights`.

namespace mensura::detail {

/// A query, and documents of which the first matches it and the others do not.
struct Contrast {
  Index query;
  std::vector<Index> documents;
};

/// The InfoNCE loss of each match against its negatives, on the cosines times `sharpness`. Its
/// parameters are the fields' log weights, the traits' slopes, and then the offsets of `tokens()`.
class ContrastLoss {
 public:
  ContrastLoss(const TablePair& tables, const TokenWeights& weights,
               std::span<const Contrast> contrasts)
      : fields_(tables.documents().fields()) {
    std::map<std::pair<const Records*, Index>, Index> places;
    const auto place_of = [&](const Records& records, Index row) {
      const auto [entry, is_new] = places.try_emplace({&records, row}, std::ssize(places));
      if (is_new) add_record(tables, weights, records[row]);
      return entry->second;
    };
    for (const auto& [query, documents] : contrasts) {
      std::vector<Compared>& pairs = contrasts_.emplace_back();
      for (const Index document : documents)
        pairs.push_back(
            compared(place_of(tables.queries(), query), place_of(tables.documents(), document)));
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(contrasts_); }
  [[nodiscard]] const Vocabulary& tokens() const { return tokens_; }
  [[nodiscard]] Index first_offset() const { return fields_ + TokenTraits::count; }

  /// Returns the loss, and sets `gradient`.
  double at(const Vector<double>& parameters, Vector<double>& gradient) const {
    const Vector<double> of_fields = parameters.head(fields_).array().exp();
    const std::vector<double> values = unit_values(parameters, of_fields);
    // With u = v / |v|, the slope of a . b by log v_t is a_t b_t - (a . b) a_t^2.
    std::vector<double> slopes(values.size(), 0);
    std::vector<double> radial(starts_.size(), 0);
    double loss = 0;
    for (const std::vector<Compared>& pairs : contrasts_) {
      Eigen::ArrayXd cosines = Eigen::ArrayXd::Zero(std::ssize(pairs));
      for (Index p = 0; p < cosines.size(); ++p) {
        for (const auto [a, b] : pairs[p].shared) cosines[p] += values[a] * values[b];
      }
      Eigen::ArrayXd shares = (sharpness * cosines).exp();
      shares /= shares.sum();
      loss -= std::log(shares[0]);
      shares[0] -= 1;
      for (Index p = 0; p < cosines.size(); ++p) {
        const double slope = sharpness * shares[p];
        for (const auto [a, b] : pairs[p].shared) {
          slopes[a] += slope * values[a] * values[b];
          slopes[b] += slope * values[a] * values[b];
        }
        for (const Index record : pairs[p].records) radial[record] += slope * cosines[p];
      }
    }
    for (std::size_t record = 0; record + 1 < starts_.size(); ++record) {
      for (Index e = starts_[record]; e < starts_[record + 1]; ++e)
        slopes[e] -= radial[record] * square(values[e]);
    }
    const auto count = static_cast<double>(contrasts_.size());
    gradient = by_parameters(slopes, of_fields) / count;
    return loss / count;
  }

 private:
  static constexpr double sharpness = 15;

  /// A token in a record.
  struct Item {
    std::int32_t token;  ///< Among `tokens_`.
    Uses uses;
  };

  struct Compared {
    std::array<Index, 2> records;
    std::vector<std::array<std::int32_t, 2>> shared;  ///< The items with one token.
  };

  void add_record(const TablePair& tables, const TokenWeights& weights, Uses uses) {
    while (!uses.empty()) {
      const Uses own = take_token(uses);
      const Token token = tables.token(own[0].token);
      items_.push_back({tokens_.add(token), own});
      if (tokens_.size() > std::ssize(traits_))
        traits_.push_back(weights.traits(token, tables.counts(own[0].token), tables.rows()));
    }
    starts_.push_back(static_cast<std::int32_t>(items_.size()));
  }

  [[nodiscard]] Compared compared(Index first, Index second) const {
    Compared pair{{first, second}, {}};
    for (std::int32_t a = starts_[first], b = starts_[second];
         a < starts_[first + 1] && b < starts_[second + 1];) {
      const auto order = items_[a].uses[0].token <=> items_[b].uses[0].token;
      if (order == 0) pair.shared.push_back({a, b});
      a += order <= 0 ? 1 : 0;
      b += order >= 0 ? 1 : 0;
    }
    return pair;
  }

  static double field_sum(const Item& item, const Vector<double>& of_fields) {
    double sum = 0;
    for (const Records::Use use : item.uses) sum += of_fields[use.field];
    return sum;
  }

  /// Of each item, with each record at a length of 1.
  [[nodiscard]] std::vector<double> unit_values(const Vector<double>& parameters,
                                                const Vector<double>& of_fields) const {
    std::vector<double> of_tokens;
    for (Index t = first_offset(); const TokenTraits& traits : traits_)
      of_tokens.push_back(
          traits.idf * std::exp(traits.values.dot(parameters.segment<TokenTraits::count>(fields_)) +
                                parameters[t++]));
    std::vector<double> values;
    values.reserve(items_.size());
    for (const Item& item : items_)
      values.push_back(of_tokens[item.token] * field_sum(item, of_fields));
    for (std::size_t record = 0; record + 1 < starts_.size(); ++record) {
      const auto own =
          std::span(values).subspan(starts_[record], starts_[record + 1] - starts_[record]);
      if (!own.empty()) scale(own, 1 / std::sqrt(squared_length<double>(own)));
    }
    return values;
  }

  /// From the slopes by the logarithms of the items' values.
  [[nodiscard]] Vector<double> by_parameters(std::span<const double> slopes,
                                             const Vector<double>& of_fields) const {
    Vector<double> gradient = Vector<double>::Zero(first_offset() + tokens_.size());
    for (std::size_t e = 0; e < items_.size(); ++e) {
      gradient[first_offset() + items_[e].token] += slopes[e];
      const double per_weight = slopes[e] / field_sum(items_[e], of_fields);
      for (const Records::Use use : items_[e].uses)
        gradient[use.field] += per_weight * of_fields[use.field];
    }
    for (Index t = first_offset(); const TokenTraits& traits : traits_)
      gradient.segment<TokenTraits::count>(fields_) += gradient[t++] * traits.values;
    return gradient;
  }

  Index fields_;
  Vocabulary tokens_;
  std::vector<TokenTraits> traits_;
  std::vector<Item> items_;
  std::vector<std::int32_t> starts_{0};  // Of each record's items.
  std::vector<std::vector<Compared>> contrasts_;
};

/// Moves `weights` from those without labels by Adam. Gaussian priors keep them near that for as
/// long as the contrasts are few. Only known tokens get an offset.
inline void descend(TokenWeights& weights, const ContrastLoss& loss, const Workers& workers,
                    Report& report) {
  constexpr Index steps = 25;
  constexpr double step_size = 0.08;
  // As counts of contrasts. Offsets that fit the training pairs too well would mislead the judge.
  constexpr double prior = 3;
  constexpr double prior_of_offsets = 6;
  const Index first = loss.first_offset();
  const Index fields = std::ssize(weights.of_fields);
  Vector<double> start = Vector<double>::Zero(first + loss.tokens().size());
  for (Index f = 0; f < fields; ++f) start[f] = std::log(weights.of_fields[f]);
  Vector<double> parameters = start;
  Vector<double> rates = Vector<double>::Constant(parameters.size(), step_size);
  Vector<double> priors = Vector<double>::Constant(parameters.size(), prior_of_offsets);
  priors.head(first).setConstant(prior);
  for (Index t = 0; t < loss.tokens().size(); ++t) {
    if (weights.known.find(loss.tokens()[t]) < 0) rates[first + t] = 0;
  }

  Adam<double> adam(std::move(rates), {});
  Vector<double> gradient;
  for (; report.steps < steps; ++report.steps) {
    workers.check_stop();
    report.last_loss = loss.at(parameters, gradient);
    if (!report.first_loss) report.first_loss = report.last_loss;
    gradient += priors.cwiseProduct(parameters - start) / static_cast<double>(loss.size());
    adam.step(parameters, gradient,
              std::min(1.0, 2 - 2 * static_cast<double>(report.steps) / steps));
  }

  for (Index f = 0; f < fields; ++f)
    weights.of_fields[f] = static_cast<float>(std::exp(parameters[f]));
  weights.slopes = parameters.segment<TokenTraits::count>(fields);
  for (Index t = 0; t < loss.tokens().size(); ++t) {
    if (const Index number = weights.known.find(loss.tokens()[t]); number >= 0)
      weights.offsets[number] = static_cast<float>(parameters[first + t]);
  }
}

}  // namespace mensura::detail
