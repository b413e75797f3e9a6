#include "explain.hpp"

namespace mensura::detail {
namespace {

/// Fills the words of `reason` from the two `cells` of a field, whose records have these `uses`.
void add_words(Reason& reason, const TablePair& tables, const std::array<std::string, 2>& cells,
               const std::array<Uses, 2>& uses) {
  constexpr std::size_t most_words = 3;
  std::vector<std::tuple<float, Index, std::string, bool>>
      ranked;  // The heaviest, then the longest.
  for (std::size_t side = 0; side < 2; ++side) {
    for (const auto& [token, word] : spellings_in(cells[side])) {
      if (!token.is_word() || word.find(' ') != std::string::npos) continue;
      const Index number = tables.number_of(token);
      ranked.emplace_back(
          -tables.weighting().tokens[number].learned, -std::ssize(word), word,
          std::ranges::binary_search(uses[1 - side], number, {}, &Records::Use::token));
    }
  }
  std::sort(ranked.begin(), ranked.end());
  for (const auto& [weight, length, word, is_shared] : ranked) {
    std::vector<std::string>& words = is_shared ? reason.shared : reason.unshared;
    const auto has_it = [&own = word](const std::string& listed) {
      return listed.find(own) != std::string::npos;
    };
    if (words.size() < most_words && std::ranges::none_of(words, has_it)) words.push_back(word);
  }
}

/// A record under `Matcher::metric`, with the field and the word that each token first comes from.
class SpelledRecord {
 public:
  SpelledRecord(const TokenWeights& weights, const std::vector<std::string>& texts) {
    for (Index field = 0; field < std::ssize(texts); ++field) {
      for (const auto& [token, word] : spellings_in(texts[field]))
        items_.try_emplace(token, Item{field, word}).first->second.value +=
            weights.of_fields[field] * weights.weight_if_shared(token, 1, 1);
    }
    double squares = 0;
    for (const auto& entry : items_) squares += square(entry.second.value);
    for (auto& entry : items_) entry.second.value /= std::sqrt(squares);
  }

  /// Adds the squared difference in each token where this record has the greater value, by field
  /// and word.
  void add_excess_over(const SpelledRecord& other,
                       std::vector<std::map<std::string, double>>& amounts) const {
    for (const auto& [token, item] : items_) {
      const double excess =
          item.value - (other.items_.contains(token) ? other.items_.at(token).value : 0);
      if (excess > 0) amounts[item.field][item.word] += square(excess);
    }
  }

 private:
  struct Item {
    Index field;
    std::string word;
    double value = 0;
  };

  std::map<Token, Item> items_;
};

}  // namespace

std::vector<std::string> texts_of(const DataFrame& table, const FieldColumns& columns, Index row) {
  std::vector<std::string> texts;
  for (Index field = 0; field < std::ssize(columns.names); ++field)
    texts.push_back(columns.compared(table, row, field).text());
  return texts;
}

std::vector<Reason> reasons_for(const MatcherParts& parts, const TablePair& tables, Index query,
                                Index document,
                                const std::array<std::vector<std::string>, 2>& texts,
                                const std::array<double, 3>& stages, double log_odds) {
  PairFeatures pair(tables);
  const RowVector<double>& features = pair.of(query, document);
  Vector<double> coefficients = Vector<double>::Zero(features.size());
  for (std::size_t s = 0; s < parts.judge.stages.size(); ++s)
    coefficients += stages[s] * parts.judge.stages[s].head(features.size());
  const Vector<double> terms = coefficients.cwiseProduct(features.transpose());
  // What the records as a whole add is divided among the fields by their mass. A field that shares
  // more of its mass than the others do gets the cosines' credit for that.
  const double of_whole = log_odds - terms.tail(terms.size() - PairFeatures::of_whole).sum();
  const double slope = coefficients[0] + coefficients[1];
  double all_mass = std::numeric_limits<double>::min();
  double all_shared = 0;
  for (Index field = 0; field < parts.fields(); ++field) {
    all_mass += pair.mass_in(field)[0];
    all_shared += pair.mass_in(field)[1];
  }
  std::vector<Reason> reasons;
  for (Index field = 0; field < parts.fields(); ++field) {
    if (texts[0][field].empty() && texts[1][field].empty()) continue;
    const auto [mass, shared] = pair.mass_in(field);
    const double own = terms.segment<PairFeatures::of_field>(PairFeatures::count(field)).sum();
    const double lead = shared - mass * all_shared / all_mass;
    reasons.push_back({parts.name_of(field), own + (of_whole * mass + slope * lead) / all_mass});
    add_words(reasons.back(), tables, {texts[0][field], texts[1][field]},
              {tables.queries()[query], tables.documents()[document]});
  }
  std::ranges::sort(reasons, {}, [](const Reason& each) {
    return std::pair(-std::abs(each.log_odds), each.about);
  });
  return reasons;
}

Explanation explain_records(const MatcherParts& parts,
                            const std::vector<std::vector<std::string>>& texts) {
  std::vector<std::map<std::string, double>> amounts(parts.fields());
  for (std::size_t i = 0; i < texts.size(); i += 2) {
    const std::array pair{SpelledRecord(parts.weights, texts[i]),
                          SpelledRecord(parts.weights, texts[i + 1])};
    pair[0].add_excess_over(pair[1], amounts);
    pair[1].add_excess_over(pair[0], amounts);
  }
  Explanation explanation;
  double total = 0;
  for (Index field = 0; field < parts.fields(); ++field) {
    ColumnShare& own = explanation.shares.emplace_back(ColumnShare{parts.name_of(field)});
    for (const auto& entry : amounts[field]) own.share += entry.second;
    total += own.share;
  }
  explanation.distance = std::sqrt(2 * total / static_cast<double>(texts.size()));
  for (ColumnShare& each : explanation.shares) each.share /= total > 0 ? total : 1;
  std::ranges::sort(explanation.shares, {},
                    [](const ColumnShare& each) { return std::pair(-each.share, each.column); });
  for (Index field = 0; field < parts.fields(); ++field)
    add_words(explanation, parts.name_of(field), amounts[field]);
  return explanation;
}

}  // namespace mensura::detail
