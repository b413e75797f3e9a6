#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

#include <mensura/data/links.hpp>
#include <mensura/prepare/training_rows.hpp>
#include <mensura/search/scan.hpp>

namespace mensura::detail {

/// For each query, the wrong answers that are nearest before any training. They are mined on first
/// use, among the documents that match some query, or a sample of those with 8 million numbers in
/// all.
template <Real S>
class HardNegatives {
 public:
  /// It borrows the rows.
  HardNegatives(const TrainingRows<S>& rows, const Links& links, std::uint64_t seed,
                const Workers& workers)
      : rows_(&rows), answers_(links.answers), workers_(workers) {
    Random random(seed);
    candidates_ = thinned(links.matches(), (Index{1} << 23) / rows.cols() + 1, random);
    store_ = store_of<S>(rows.gather(candidates_), workers);
  }

  /// Makes `of` ready for these.
  void find(std::span<const Index> queries) {
    std::vector<Index> fresh;
    for (const Index query : queries) {
      if (found_.try_emplace(query).second) fresh.push_back(query);
    }
    const auto keep = [&](Index i, const std::vector<Neighbour<S>>& nearest) {
      std::vector<Index>& wrong = found_.at(fresh[i]);
      for (const Neighbour<S>& other : nearest) {
        if (std::ssize(wrong) < kept && !answers_->is_right(fresh[i], candidates_[other.id]))
          wrong.push_back(candidates_[other.id]);
      }
    };
    scan<S>(store_, {rows_->gather(fresh), {}, {.k = 4 * kept}, {}, keep}, workers_);
  }

  [[nodiscard]] const std::vector<Index>& of(Index query) const { return found_.at(query); }

 private:
  static constexpr Index kept = 16;

  const TrainingRows<S>* rows_;
  std::shared_ptr<const Answers> answers_;
  Workers workers_;
  std::vector<Index> candidates_;
  PointStore<S> store_;
  std::unordered_map<Index, std::vector<Index>> found_;
};

}  // namespace mensura::detail
