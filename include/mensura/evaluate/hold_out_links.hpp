#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include <mensura/data/links.hpp>
#include <mensura/evaluate/hold_out.hpp>

namespace mensura::detail {

/// Groups of links that are held out. Each link's query must then find its match among those of the
/// other held-out links. Too few give no folds.
template <>
class HoldOut<Links> {
 public:
  struct Fold {
    std::vector<Index> train;  ///< All rows.
    Links supervision;
    std::vector<Index> judged;  ///< The query of each tested link, then the documents, ascending.
    std::vector<Link> tested;
  };

  [[nodiscard]] static const char* measure() { return "1 - reciprocal rank"; }

  [[nodiscard]] std::string description() const { return description_; }

  /// A link has the group and the time of its query.
  template <Real S>
  HoldOut(const Rows<S>& rows, const Links& links, HoldOutPlan plan, const Control& control) {
    if (links.items.size() < 10) return;
    std::vector<Index> queries;
    std::vector<Index> groups;
    for (const Link& link : links.items) {
      queries.push_back(link.query);
      groups.push_back(link.group);
    }
    const Relations relations = provenance_of(rows).relations.select(queries);
    if (relations.has_time() || !relations.groups.empty()) description_ = relations.description();
    const Folds folds = make_folds_of_units(relations, groups, 5, control.seed);
    Random random(control.seed);
    Index tested = 0;
    std::set<Index> tested_groups;
    for (const Split& split : folds.splits()) {
      if (tested >= plan.tested && std::ssize(tested_groups) >= fewest_tested_groups) break;
      Fold fold{first_indices(rows.rows()), {{}, links.answers}, {}, {}};
      for (const Index link : split.train) fold.supervision.items.push_back(links.items[link]);
      for (const Index link : split.test) {
        fold.tested.push_back(links.items[link]);
        tested_groups.insert(groups[link]);
      }
      fold.tested = thinned(fold.tested, plan.most_tested, random);
      for (const Link& link : fold.tested) fold.judged.push_back(link.query);
      for (const Index row : documents_for(fold, random)) fold.judged.push_back(row);
      tested += std::ssize(fold.tested);
      folds_.push_back(std::move(fold));
    }
  }

  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  /// By group. A link's rank is 1 more than the count of wrong answers that are at least as near.
  template <Real S>
  [[nodiscard]] VoteErrors errors(std::span<const Points<S>> embeddings, const Control& control,
                                  Index first = 0) const {
    std::vector<std::pair<Index, double>> errors;
    for (Index f = 0; f < std::ssize(embeddings); ++f) {
      const Fold& fold = folds_[first + f];
      const Index queries = std::ssize(fold.tested);
      const std::span<const Index> documents = std::span(fold.judged).subspan(queries);
      const Matrix<S> points = embeddings[f].dense.bottomRows(std::ssize(documents));
      const GalleryScanner<S> scanner(points);
      const Index earlier = std::ssize(errors);
      errors.resize(earlier + queries);
      for_each_block(queries, scanner.block_size(), Workers(control), [&](Block block) {
        Scratch<S> distances(block.size, points.rows());
        scanner.scan(embeddings[f].dense.middleRows(block.first, block.size), *distances);
        for (Index i = 0; i < block.size; ++i) {
          const Link& link = fold.tested[block.first + i];
          const S own =
              (*distances)(i, std::ranges::lower_bound(documents, link.match) - documents.begin());
          double rank = 1;
          for (Index j = 0; j < points.rows(); ++j)
            rank += (*distances)(i, j) <= own &&
                            !fold.supervision.answers->is_right(link.query, documents[j])
                        ? 1
                        : 0;
          errors[earlier + block.first + i] = {link.group, 1 - 1 / rank};
        }
      });
    }
    return errors_by_group(errors);
  }

 private:
  static constexpr Index fewest_documents = 500;

  /// The tested links' matches. If those are few, some that were trained on make up the number.
  static std::set<Index> documents_for(const Fold& fold, Random& random) {
    std::set<Index> rows;
    for (const Link& link : fold.tested) rows.insert(link.match);
    for (const Index row : thinned(fold.supervision.matches(),
                                   std::max<Index>(fewest_documents - std::ssize(rows), 0), random))
      rows.insert(row);
    return rows;
  }

  std::string description_ = "hold-outs take queries at random, each with its group and its copies";
  std::vector<Fold> folds_;
};

}  // namespace mensura::detail
