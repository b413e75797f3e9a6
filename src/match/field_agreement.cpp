#include "field_agreement.hpp"

#include <set>

#include "candidates.hpp"
#include "logistic.hpp"

namespace mensura::detail {
namespace {

/// Enough for a standard error of a few points on a rate.
constexpr Index sampled_rows = 500;

/// How far a pair at this cosine counts as a likely match.
double likeness(double cosine) { return logistic(20 * (cosine - 0.6)); }

/// The fields' cosines in random pairs.
class Chance {
 public:
  Chance(const TablePair& tables, Random& random, const Workers& workers)
      : means_(tables.documents().fields()),
        overlaps_(Matrix<double>::Zero(means_.size(), means_.size())) {
    constexpr Index most_pairs = 10'000;
    const Index count = std::min(most_pairs, tables.queries().size() * tables.documents().size());
    Matrix<double> cosines = Matrix<double>::Zero(count, means_.size());
    RowVector<double> both = RowVector<double>::Ones(means_.size());
    PairFeatures features(tables);
    for (Index i = 0; i < count; ++i) {
      workers.check_stop();
      const Index query = random.below(tables.queries().size());
      const Index document = random.below(tables.documents().size());
      if (tables.is_one_table() && query == document) continue;
      add_overlaps(tables.queries()[query]);
      add_overlaps(tables.documents()[document]);
      features.of(query, document);
      for (Index field = 0; field < means_.size(); ++field) {
        both[field] += features.cosine_in(field) ? 1 : 0;
        cosines(i, field) = features.cosine_in(field).value_or(0);
      }
    }
    means_ = cosines.colwise().sum().cwiseQuotient(both);
    cosines.rowwise() -= cosines.colwise().mean().eval();
    covariances_ = product(Matrix<double>(cosines.transpose()), cosines, workers);
  }

  /// 0 for the mean cosine, and about 1 for a full agreement, unless next to all pairs have that.
  [[nodiscard]] double excess(Index field, double cosine) const {
    return (cosine - means_[field]) / std::max(1 - means_[field], 0.1);
  }

  /// Whether two records seldom agree in it by chance, unlike in a sex or a country.
  [[nodiscard]] bool is_telling(Index field) const { return means_[field] < 0.2; }

  /// Whether the two say the same, as a state and its code do, or one repeats the other, as an
  /// airport's name does its city. Then they cannot vouch for each other.
  [[nodiscard]] bool are_redundant(Index a, Index b) const {
    constexpr double correlation = 0.9;
    constexpr double repeated = 0.4;
    return a == b || overlaps_(a, b) > repeated * std::min(overlaps_(a, a), overlaps_(b, b)) ||
           covariances_(a, b) > correlation * std::sqrt(covariances_(a, a) * covariances_(b, b));
  }

 private:
  void add_overlaps(Uses record) {
    while (!record.empty()) {
      const Uses own = take_token(record);
      for (const Records::Use a : own) {
        for (const Records::Use b : own) ++overlaps_(a.field, b.field);
      }
    }
  }

  RowVector<double> means_;
  Matrix<double> overlaps_;  // The tokens that two fields of one record both have.
  Matrix<double> covariances_;
};

/// Some queries that have the field.
std::vector<Index> rows_with(const Records& records, Index field, std::span<const Index> among) {
  std::vector<Index> rows;
  for (auto row = among.begin(); row != among.end() && std::ssize(rows) < sampled_rows; ++row) {
    if (std::ranges::count(records[*row], field, &Records::Use::field) > 0) rows.push_back(*row);
  }
  return rows;
}

/// Whether these rows have a few words in the field, and seldom the same. No rate of agreement can
/// tell such a name from noise, since the rows of one town agree in all else too.
bool holds_names(const TablePair& tables, Index field, std::span<const Index> rows) {
  constexpr Index most_tokens_of_a_name = 120;  // About 15 words, as in a title.
  constexpr Index most_rows_per_name = 5;
  Index tokens = 0;
  Index with_digits = 0;
  std::set<std::uint64_t> cells;
  for (const Index row : rows) {
    std::uint64_t hash = 0;
    for (const auto [token, own] : tables.queries()[row]) {
      if (own != field) continue;
      ++tokens;
      with_digits += tables.token(token).has_digit() ? 1 : 0;
      hash += tables.token(token).bits;
    }
    cells.insert(hash);
  }
  return 2 * with_digits < tokens && tokens < most_tokens_of_a_name * std::ssize(rows) &&
         most_rows_per_name * std::ssize(cells) > std::ssize(rows);
}

/// A pair that was found without one field.
struct Trial {
  double cosine;  ///< By the other fields.
  double excess;  ///< In that field.
  bool is_nearest;
};

std::vector<Trial> trials_of(const TablePair& tables, Index field, std::span<const Index> rows,
                             std::vector<float> weights, const Chance& chance,
                             const Workers& workers) {
  for (Index other = 0; other < std::ssize(weights); ++other) {
    if (chance.are_redundant(field, other)) weights[other] = 0;
  }
  const CandidateLists lists =
      find_candidates(tables, rows, {.count = 3, .fields = weights}, workers);
  PairFeatures features(tables);
  std::vector<Trial> trials;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const Candidate other : lists[i]) {
      features.of(rows[i], other.row);
      if (const std::optional<double> cosine = features.cosine_in(field))
        trials.push_back(
            {other.cosine, chance.excess(field, *cosine), other.row == lists[i][0].row});
    }
  }
  return trials;
}

/// How far a field agrees beyond chance in the pairs that the others find alike. That is its rate
/// of agreement among matches, times their share there.
struct Excess {
  double sum = 0;
  double pairs = 0;

  explicit Excess(std::span<const Trial> trials) {
    for (const auto [cosine, excess, is_nearest] : trials) {
      const double weight = is_nearest ? likeness(cosine) : 0;
      sum += weight * excess;
      pairs += weight;
    }
  }

  /// From 0 to 1. Without pairs it is `prior`.
  [[nodiscard]] double rate(double prior) const {
    constexpr double prior_pairs = 2;
    return std::clamp((sum + prior * prior_pairs) / (pairs + prior_pairs), 0.0, 1.0);
  }
};

/// What is known of one field.
struct FieldFacts {
  std::vector<Index> rows;  ///< Some queries that have it.
  bool holds_names;
  double as_key;  ///< `excess_of_others`.
  std::vector<Trial> trials{};
  double excess = 0;  ///< The rate of `Excess` in those.
};

/// The sum of the excesses and their count, for the cosines from `low` to `high`.
std::pair<double, double> between(std::span<const Trial> trials, double low, double high) {
  std::pair<double, double> total;
  for (const Trial& each : trials) {
    if (each.cosine < low || each.cosine >= high) continue;
    total.first += each.excess;
    ++total.second;
  }
  return total;
}

/// The lowest cosine at which the fields that were left out agree at a fair part of their rate in
/// the likest pairs. That part estimates the share of matches there.
double cut_of(std::span<const FieldFacts> fields) {
  constexpr double lowest = 0.47;  // Average linkage asks more of a group than of its nearest pair.
  constexpr double likest = 0.85;
  constexpr double step = 0.05;
  constexpr double fair_part = 0.3;  // Under a half, since a poor match is poor in all fields.
  constexpr double prior_pairs = 3;
  constexpr int most_steps = 6;  // Further on, the pairs at the cut would be the likest themselves.
  double cut = lowest;
  for (int taken = 0; taken < most_steps; ++taken) {
    double found = prior_pairs;
    double expected = prior_pairs;
    for (const FieldFacts& field : fields) {
      const auto [top_sum, top_count] = between(field.trials, likest, largest<double>);
      const double rate = std::max(top_sum, 0.0) / (top_count + prior_pairs);
      const auto [sum, count] = between(field.trials, cut, cut + 2 * step);
      found += rate * sum;
      expected += rate * rate * count;
    }
    if (found > fair_part * expected) break;
    cut += step;
  }
  return cut;
}

/// The other way round: how far the other fields agree beyond chance where this one alone picks out
/// a document. That finds a key even if the others pick out nobody, as first names do not.
double excess_of_others(const TablePair& tables, Index field, std::span<const Index> rows,
                        const Chance& chance, const Workers& workers) {
  constexpr double clear_lead = 1.5;  // Over the cosine of the next.
  constexpr double prior_pairs = 10;
  std::vector<float> alone(tables.documents().fields(), 0);
  alone[field] = 1;
  const CandidateLists lists =
      find_candidates(tables, rows, {.count = 3, .fields = alone}, workers);
  PairFeatures features(tables);
  double sum = 0;
  double count = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<Candidate>& list = lists[i];
    if (list.empty() || (list.size() > 1 && list[0].cosine < clear_lead * list[1].cosine)) continue;
    features.of(rows[i], list[0].row);
    for (Index other = 0; other < std::ssize(alone); ++other) {
      const std::optional<double> cosine = features.cosine_in(other);
      if (!cosine || chance.are_redundant(field, other)) continue;
      sum += chance.excess(other, *cosine);
      ++count;
    }
  }
  return std::max(sum, 0.0) / (count + prior_pairs);
}

/// Where the nearest document next to never conflicts in a field, one that does is its sibling, as
/// the next episode of a series is. These are the log odds that it loses, for each field.
std::vector<double> conflict_penalties(const TablePair& tables, std::span<const Index> rows,
                                       const Workers& workers) {
  constexpr double usual_rate = 0.1;
  const CandidateLists lists = find_candidates(tables, rows, {}, workers);
  // One conflict is added to each count.
  std::vector<double> conflicts(tables.documents().fields(), 1);
  std::vector<double> pairs = conflicts;
  PairFeatures features(tables);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (lists[i].empty()) continue;
    const RowVector<double>& values = features.of(rows[i], lists[i][0].row);
    for (Index field = 0; field < std::ssize(pairs); ++field) {
      const double weight = features.cosine_in(field) ? likeness(values[0]) : 0;
      conflicts[field] += weight * values[PairFeatures::count(field) + PairFeatures::conflict];
      pairs[field] += weight;
    }
  }
  std::vector<double> penalties;
  for (std::size_t field = 0; field < pairs.size(); ++field)
    penalties.push_back(std::max(0.0, 3 * std::log(usual_rate * pairs[field] / conflicts[field])));
  return penalties;
}

constexpr double at_chance = 0.1;
constexpr double strong = 0.6;

/// A name that agrees only by chance tells apart things that are otherwise alike. But where several
/// other fields each identify a record, it is a mere remark.
void find_remarks(std::vector<FieldFacts>& fields) {
  constexpr Index several = 3;
  const auto identifies = [](const FieldFacts& each) {
    return each.excess > strong && each.as_key > at_chance;
  };
  if (std::ranges::count_if(fields, identifies) < several) return;
  for (FieldFacts& each : fields) each.holds_names = each.holds_names && each.excess > at_chance;
}

/// Whether there are enough alike pairs to tell, and no field vouches for them.
bool are_namesakes(std::span<const FieldFacts> fields) {
  constexpr double enough_pairs = 5;
  constexpr double vouching = 0.3;  // Related columns of distinct things stay below this excess.
  bool can_tell = false;
  for (const FieldFacts& field : fields) {
    const Excess excess(field.trials);
    if (excess.rate(0) > vouching) return false;
    can_tell = can_tell || excess.pairs >= enough_pairs;
  }
  return can_tell;
}

/// The count of telling fields that do not repeat an earlier one.
Index count_independent(std::span<const FieldFacts> fields, const Chance& chance) {
  std::vector<Index> kept;
  for (Index f = 0; f < std::ssize(fields); ++f) {
    const auto is_repeated = [&](Index other) { return chance.are_redundant(f, other); };
    if (!fields[f].trials.empty() && chance.is_telling(f) &&
        std::ranges::none_of(kept, is_repeated))
      kept.push_back(f);
  }
  return std::ssize(kept);
}

/// For `FieldAgreement::disagreement_penalties`.
std::vector<double> disagreement_penalties(std::span<const FieldFacts> fields, const Chance& chance,
                                           bool is_one_table) {
  constexpr double veto = 10;  // More than the log odds of a cosine of 1.
  // Namesakes may agree in two fields. The others share the veto, so that in a wide record one slip
  // or gap does not hide a match. Two tables may spell a few fields quite differently.
  const Index others = count_independent(fields, chance) - 2;
  const bool must_all_agree = are_namesakes(fields) && (is_one_table || others > 1);
  std::vector<double> penalties;
  for (const FieldFacts& each : fields) {
    const bool is_odd_name = each.holds_names && std::max(each.excess, each.as_key) < at_chance;
    if (must_all_agree && !each.trials.empty()) {
      penalties.push_back(veto / static_cast<double>(std::max<Index>(others, 1)));
    } else {
      penalties.push_back(is_one_table && is_odd_name ? veto : 0);
    }
  }
  return penalties;
}

float weight_of(const FieldFacts& field, bool is_one_table) {
  constexpr double least_weight = 0.05;  // From which labels can still raise it.
  if (field.holds_names) return 1;
  // Two tables spell things differently, so there any agreement beyond chance counts in full.
  const double weight = is_one_table
                            ? std::max(field.excess, field.as_key > strong ? field.as_key : 0)
                            : std::max(field.excess, field.as_key) / at_chance;
  return static_cast<float>(std::clamp(weight, least_weight, 1.0));
}

}  // namespace

FieldAgreement estimate_agreement(const TablePair& tables, std::uint64_t seed,
                                  const Workers& workers) {
  constexpr int most_rounds = 4;
  constexpr float settled = 0.25;       // A smaller change of a weight needs no further round.
  constexpr double usual_excess = 0.8;  // For a field of which no pair tells.
  const Index count = tables.documents().fields();
  Random random(seed);
  const Chance chance(tables, random, workers);
  const std::vector<Index> some =
      random.sample(tables.queries().size(), std::min(tables.queries().size(), 20 * sampled_rows));
  std::vector<FieldFacts> fields;
  for (Index f = 0; f < count; ++f) {
    const std::vector<Index> rows = rows_with(tables.queries(), f, some);
    fields.push_back(
        {rows, holds_names(tables, f, rows), excess_of_others(tables, f, rows, chance, workers)});
  }

  FieldAgreement found{.weights = std::vector<float>(count, 1),
                       .conflict_penalties = std::vector<double>(count, 0)};
  if (!tables.is_one_table())
    found.conflict_penalties = conflict_penalties(
        tables, std::span(some).first(std::min(std::ssize(some), sampled_rows)), workers);
  float change = 1;
  for (int round = 0; round < most_rounds && change > settled && !are_namesakes(fields); ++round) {
    for (Index f = 0; f < count; ++f) {
      fields[f].trials = trials_of(tables, f, fields[f].rows, found.weights, chance, workers);
      fields[f].excess = Excess(fields[f].trials).rate(usual_excess);
    }
    find_remarks(fields);
    change = 0;
    for (Index f = 0; f < count; ++f) {
      const float weight =
          found.conflict_penalties[f] > 0 ? 1 : weight_of(fields[f], tables.is_one_table());
      change = std::max(change, std::abs(weight - found.weights[f]));
      found.weights[f] = weight;
    }
  }
  found.disagreement_penalties = disagreement_penalties(fields, chance, tables.is_one_table());
  if (tables.is_one_table()) found.cut = cut_of(fields);
  return found;
}

}  // namespace mensura::detail
