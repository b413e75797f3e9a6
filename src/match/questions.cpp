#include "questions.hpp"

#include <set>

namespace mensura::detail {
namespace {

/// Of the latest pair of `features`. -1 if no field conflicts.
Index most_conflicting(const PairFeatures& features, Index fields) {
  constexpr double conflicting = 0.05;  // A slip in a short name still leaves more of a cosine.
  std::pair<double, Index> most{0, -1};
  for (Index field = 0; field < fields; ++field) {
    if (features.cosine_in(field).value_or(1) < conflicting)
      most = std::max(most, {features.mass_in(field)[0], field});
  }
  return most.second;
}

double doubt(double probability) { return square(probability * (1 - probability)); }

/// Each with its turn in a race.
using Drawn = std::vector<std::pair<double, const Question*>>;

/// A "no" to a doubtful pair is put down to its other slips. One to a pair that has nothing against
/// it but a conflict shows that this is enough. So two of those are asked early.
void bring_surest_forward(Drawn& drawn) {
  for (const Index place : {0, 2}) {
    if (place >= std::ssize(drawn)) return;
    const auto surest =
        std::ranges::min_element(drawn.begin() + place, drawn.end(), {},
                                 [](const auto& each) { return each.second->worth; });
    std::rotate(drawn.begin() + place, surest, surest + 1);
  }
}

}  // namespace

std::vector<Question> questions_on_links(const TablePair& tables, const JudgedPairs& pairs,
                                         const KnownPairs& answered) {
  std::vector<Question> all;
  PairFeatures features(tables);
  for (Index query = 0; query < pairs.size(); ++query) {
    for (const JudgedPairs::Pair& pair : pairs[query]) {
      if (answered.verdict(query, pair.document)) continue;
      const double probability = pairs.probability(query, pair);
      all.push_back({query, pair.document, {false, -1}, doubt(probability)});
      if (probability < 0.5) continue;
      features.of(query, pair.document);
      all.back().kind = {true, most_conflicting(features, tables.documents().fields())};
    }
  }
  return all;
}

std::vector<Question> questions_on_duplicates(const TablePair& table, const Judge& judge,
                                              const KnownPairs& answered, const Control& control) {
  constexpr Index enough_rows = 50'000;
  const Workers workers(control);
  DuplicateSearch search(table, judge, answered, 0.5, control);
  search.run();
  const AverageLinkage& found = search.linkage();
  const AverageLinkage told(table.documents().size(), {}, answered);
  Random random(control.seed);
  const std::vector<Index> rows =
      thinned(first_indices(table.documents().size()), enough_rows, random);
  const std::array lists{find_candidates(table, rows, {}, workers),
                         find_candidates(table, rows, {.groups = found.groups()}, workers)};

  // By the two groups, or within one group, by the two rows.
  std::map<std::tuple<bool, Index, Index>, Question> best;
  PairFeatures features(table);
  for (std::size_t i = 0; i < 2 * rows.size(); ++i) {
    workers.check_stop();
    const Index row = rows[i / 2];
    for (const Candidate other : lists[i % 2][i / 2]) {
      const auto [a, b] = std::pair(found.groups()[row], found.groups()[other.row]);
      const auto [told_a, told_b] = std::pair(told.groups()[row], told.groups()[other.row]);
      if (told_a == told_b || told.must_differ(told_a, told_b) ||
          (a != b && found.must_differ(a, b)))
        continue;
      const double probability = logistic(judge.without_margins(0, features.of(row, other.row)));
      Question question{row, other.row, {a == b, -1}, doubt(probability)};
      if (a == b) {
        question.kind.second = most_conflicting(features, table.documents().fields());
      } else {
        const auto [m, n] =
            std::pair<double, double>(found.group(row).size(), found.group(other.row).size());
        question.worth *= 2 * m * n / (m + n);  // As a merge changes the B-cubed scores.
      }
      const auto [low, high] = a == b ? std::minmax<Index>({row, other.row}) : std::minmax({a, b});
      Question& kept = best.try_emplace({a == b, low, high}, question).first->second;
      if (question.worth > kept.worth) kept = question;
    }
  }
  std::vector<Question> all;
  for (const auto& entry : best) all.push_back(entry.second);
  return all;
}

std::vector<Question> draw_questions(const std::vector<Question>& all, Index count,
                                     bool is_one_table, std::uint64_t seed) {
  // This share goes to pairs that are apart. The kinds of the others divide the rest by the fourth
  // roots of their counts, so that a rare one is heard.
  constexpr double apart = 0.4;
  std::map<std::pair<bool, Index>, Drawn> kinds;
  Random random(seed);
  for (const Question& each : all)  // Weighted, by an exponential race.
    kinds[each.kind].emplace_back(-std::log(1 - random.uniform()) / (each.worth + 1e-30), &each);
  const auto share_of = [](const auto& drawn) {
    return std::pow(static_cast<double>(drawn.size()), 0.25);
  };
  double total = 0;
  for (const auto& [kind, drawn] : kinds) total += kind.first ? share_of(drawn) : 0;
  Drawn order;
  for (auto& [kind, drawn] : kinds) {
    std::sort(drawn.begin(), drawn.end());
    if (kind.second >= 0) bring_surest_forward(drawn);
    const double share = kind.first ? (1 - apart) * share_of(drawn) / total : apart;
    for (double turn = 0.5; const auto& entry : drawn)
      order.emplace_back(turn++ / share, entry.second);
  }
  std::sort(order.begin(), order.end());

  std::vector<Question> chosen;
  std::set<Index> used;
  for (const bool may_repeat : {false, true}) {
    for (auto& [turn, question] : order) {
      if (std::ssize(chosen) == count) return chosen;
      if (question == nullptr) continue;
      const Index second = is_one_table ? question->second : -1 - question->second;
      if (!may_repeat && (used.contains(question->first) || used.contains(second))) continue;
      used.insert({question->first, second});
      chosen.push_back(*std::exchange(question, nullptr));
    }
  }
  return chosen;
}

}  // namespace mensura::detail
