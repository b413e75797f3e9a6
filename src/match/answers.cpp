#include "answers.hpp"

#include <mensura/data/components.hpp>

namespace mensura::detail {
namespace {

std::string row_called(Index row, const Labels& ids) {
  return row < ids.size() ? quoted_text(ids[row]) : concat("row ", row);
}

/// The rows from `first` to `last`, each of which is said to be the next.
std::string chain_between(Index first, Index last, const Pairs& pairs, const Labels& ids) {
  std::multimap<Index, Index> same;
  for (const Pair& pair : pairs) {
    if (pair.similar && pair.weight > 0)
      same.insert({{pair.first, pair.second}, {pair.second, pair.first}});
  }
  std::map<Index, Index> next{{last, last}};
  std::vector<Index> reached{last};
  for (std::size_t i = 0; !next.contains(first); ++i) {
    for (auto [edge, end] = same.equal_range(reached[i]); edge != end; ++edge) {
      if (next.emplace(edge->second, edge->first).second) reached.push_back(edge->second);
    }
  }
  std::string text = row_called(first, ids);
  for (Index row = first; row != last; row = next[row]) text += " = " + row_called(next[row], ids);
  return text;
}

}  // namespace

KeptAnswers KeptAnswers::of(const KnownPairs& known, const TablePair& tables) {
  const Vocabulary& queries = tables.queries().keys();
  KeptAnswers answers;
  for (const auto& [pair, is_match] : known.judged())
    answers.of_pairs[{queries[pair.first], tables.documents().keys()[pair.second]}] = is_match;
  for (Index row = 0; row < std::ssize(known.entities()); ++row) {
    if (known.entities()[row] >= 0)
      answers.entities.emplace_back(queries[row], known.entities()[row]);
  }
  std::sort(answers.entities.begin(), answers.entities.end());
  return answers;
}

KeptAnswers KeptAnswers::from_bundle(const Bundle& bundle) {
  const auto lines_of = [&](const char* name, std::size_t width, const auto& take) {
    if (!bundle.contains(name)) return;
    const std::vector<std::uint64_t> all(bundle.integers(name).begin(),
                                         bundle.integers(name).end());
    if (all.size() % width != 0) fail<DataError>("array \"", name, "\" is cut short");
    for (std::size_t i = 0; i < all.size(); i += width) take(std::span(all).subspan(i));
  };
  KeptAnswers answers;
  lines_of("answers", 3,
           [&](auto line) { answers.of_pairs[{{line[0]}, {line[1]}}] = line[2] != 0; });
  lines_of("entities", 2, [&](auto line) {
    answers.entities.emplace_back(Token{line[0]}, static_cast<Index>(line[1]));
  });
  return answers;
}

void KeptAnswers::add_to(Bundle& bundle) const {
  const auto bits_of = [](Token key) { return static_cast<std::int64_t>(key.bits); };
  std::vector<std::int64_t> lines;
  for (const auto& [pair, is_match] : of_pairs)
    lines.insert(lines.end(), {bits_of(pair.first), bits_of(pair.second), is_match ? 1 : 0});
  if (!lines.empty()) bundle.set("answers", {{std::ssize(lines)}, lines});
  lines.clear();
  for (const auto& [key, entity] : entities) lines.insert(lines.end(), {bits_of(key), entity});
  if (!lines.empty()) bundle.set("entities", {{std::ssize(lines)}, lines});
}

KnownPairs KeptAnswers::in(const TablePair& tables) const {
  const Vocabulary& queries = tables.queries().keys();
  if (tables.is_one_table() && !entities.empty()) {
    std::vector<std::string> names(queries.size());
    for (const auto& [key, entity] : entities) {
      if (const Index row = queries.find(key); row >= 0) names[row] = std::to_string(entity);
    }
    return KnownPairs(Labels(names));
  }
  std::vector<Match> judged;
  for (Index query = 0; query < queries.size(); ++query) {
    for (auto entry = of_pairs.lower_bound({queries[query], {}});
         entry != of_pairs.end() && entry->first.first == queries[query]; ++entry) {
      if (const Index row = tables.documents().keys().find(entry->first.second); row >= 0)
        judged.push_back({query, row, entry->second ? 1.0 : 0.0});
    }
  }
  return KnownPairs(Matches(judged));
}

void check_answers(const Pairs& pairs, Index rows, const Labels& ids) {
  check_comparisons(pairs, rows);
  Components groups(rows);
  for (const Pair& pair : pairs) {
    if (pair.similar && pair.weight > 0) groups.join(pair.first, pair.second);
  }
  for (const auto& [first, second, similar, weight] : pairs) {
    if (!similar && weight > 0 && first != second &&
        groups.first_of(first) == groups.first_of(second))
      fail<DataError>("the answers contradict each other: ", row_called(first, ids), " is not ",
                      row_called(second, ids), ", but ", chain_between(first, second, pairs, ids));
  }
}

}  // namespace mensura::detail
