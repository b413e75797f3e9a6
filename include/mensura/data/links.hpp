#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <mensura/data/implied_pairs.hpp>
#include <mensura/data/matches.hpp>

// Supervision of any kind as "this row should find that one", within one set of rows.
// `representatives` has for each row the one that stands for all its copies; only those are named.

namespace mensura::detail {

struct Link {
  Index query = 0;
  Index match = 0;
  double weight = 1;
  Index group = 0;  ///< The links of one are held out together.
};

/// What is known of each row as a query. Any other row counts as a wrong answer.
struct Answers {
  std::vector<Index> component;  ///< Rows of one component all match.
  std::vector<std::vector<Index>> right = std::vector<std::vector<Index>>(component.size());
  /// Said to be wrong, and so worth training on.
  std::vector<std::vector<Index>> wrong = right;

  [[nodiscard]] bool is_right(Index query, Index row) const {
    return component[query] == component[row] ||
           std::binary_search(right[query].begin(), right[query].end(), row);
  }
};

struct Links {
  std::vector<Link> items;
  std::shared_ptr<const Answers> answers;

  /// The distinct rows that some link leads to, ascending.
  [[nodiscard]] std::vector<Index> matches() const {
    std::vector<Index> rows;
    for (const Link& link : items) rows.push_back(link.match);
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return rows;
  }
};

/// Notes the links as right answers, and brings their weights to a mean of 1.
inline Links finish_links(std::vector<Link> items, Answers answers) {
  std::erase_if(items,
                [](const Link& link) { return link.query == link.match || link.weight == 0; });
  double mean = 0;
  for (const Link& link : items) {
    answers.right[link.query].push_back(link.match);
    mean += link.weight / static_cast<double>(items.size());
  }
  for (Link& link : items) link.weight /= mean;
  for (std::vector<Index>& rows : answers.right) std::sort(rows.begin(), rows.end());
  return {std::move(items), std::make_shared<const Answers>(std::move(answers))};
}

/// For `StackedRows`, whose queries begin at row `documents`.
inline Links links_of(const Matches& matches, Index documents,
                      const std::vector<Index>& representatives) {
  Answers answers{first_indices(std::ssize(representatives))};
  std::vector<Link> items;
  const Labels& groups = matches.groups();
  for (const Match& match : matches) {
    const Index query = representatives[documents + match.query];
    const Index group = groups.size() > 0 ? groups.codes()[query - documents] : query;
    items.push_back({query, representatives[match.document], match.grade, group});
    if (const Index own = matches.own_document(match.query); own >= 0)
      answers.right[query].push_back(representatives[own]);
    if (match.grade == 0) answers.wrong[query].push_back(representatives[match.document]);
  }
  return finish_links(std::move(items), std::move(answers));
}

/// A similar pair links both ways.
inline Links links_of(const Pairs& given, const std::vector<Index>& representatives) {
  Pairs pairs;
  for (const auto& [first, second, similar, weight] : given)
    pairs.push_back({representatives[first], representatives[second], similar, weight});
  Answers answers{connected_components(pairs, std::ssize(representatives))};
  std::vector<Link> items;
  for (const auto& [first, second, similar, weight] : pairs) {
    for (const auto& [a, b] : {std::pair(first, second), std::pair(second, first)}) {
      if (similar) items.push_back({a, b, weight, answers.component[std::min(a, b)]});
      if (!similar && weight > 0) answers.wrong[a].push_back(b);
    }
  }
  return finish_links(std::move(items), std::move(answers));
}

inline Links links_of(const Triplets& triplets, const std::vector<Index>& representatives) {
  Answers answers{first_indices(std::ssize(representatives))};
  std::vector<Link> items;
  for (const auto& [anchor, positive, negative, weight] : triplets) {
    items.push_back(
        {representatives[anchor], representatives[positive], weight, representatives[anchor]});
    if (weight > 0) answers.wrong[representatives[anchor]].push_back(representatives[negative]);
  }
  return finish_links(std::move(items), std::move(answers));
}

/// Each row links to a random other of its class.
inline Links links_of(const Labels& labels, const std::vector<Index>& representatives) {
  std::vector<Link> items;
  Random random(0);
  for (std::vector<Index>& members : labels.rows_by_class()) {
    random.sample_to_front(members, std::ssize(members));
    for (std::size_t i = 0; i < members.size(); ++i)
      items.push_back(
          {representatives[members[i]], representatives[members[(i + 1) % members.size()]]});
  }
  return finish_links(std::move(items), {{labels.codes().begin(), labels.codes().end()}});
}

}  // namespace mensura::detail
