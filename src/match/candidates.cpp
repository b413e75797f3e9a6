#include "candidates.hpp"

namespace mensura::detail {
namespace {

/// Searches for one query after another.
class CandidateSearch {
 public:
  CandidateSearch(const TablePair& tables, const CandidateOptions& options)
      : tables_(&tables),
        groups_(options.groups),
        fields_(options.fields.empty() ? tables.weighting().fields : options.fields),
        most_postings_(postings_per_candidate * std::max(options.count, usual_count)),
        sums_(tables.documents().size(), 0),
        values_(tables.token_count(), 0) {}

  /// About the `count` nearest, with their exact cosines. A record does not find itself.
  std::vector<Candidate> find(Index query, Index count) {
    const std::vector<Entry<float>> embedded =
        tables_->weighting().embed(tables_->queries()[query], fields_);
    std::vector<Candidate> found = by_rare_tokens(query, embedded);
    keep_first(found, rescored_per_candidate * count);
    for (const auto [token, value] : embedded) values_[token] = value;
    for (Candidate& each : found) each.cosine = cosine_with(each.row);
    for (const Entry<float> entry : embedded) values_[entry.column] = 0;
    keep_first(found, count);
    return found;
  }

 private:
  /// The postings that a query may read. So its time does not grow with the documents, and a token
  /// that most of them have costs nothing.
  static constexpr Index postings_per_candidate = 100;
  static constexpr Index usual_count = 30;
  static constexpr Index rescored_per_candidate = 2;

  static void keep_first(std::vector<Candidate>& found, Index count) {
    const auto end = found.begin() + std::min(count, std::ssize(found));
    std::partial_sort(found.begin(), end, found.end());
    found = {found.begin(), end};
  }

  /// With the part of each cosine that the query's rarest tokens give.
  std::vector<Candidate> by_rare_tokens(Index query, std::vector<Entry<float>> tokens) {
    const RecordIndex& index = tables_->index();
    const std::size_t own = tables_->is_one_table() ? 1 : 0;
    std::erase_if(tokens,
                  [&](Entry<float> entry) { return index.postings(entry.column).size() <= own; });
    std::ranges::sort(tokens, {}, [&](Entry<float> entry) {
      return std::pair(index.postings(entry.column).size(), entry.column);
    });
    std::vector<Candidate> found;
    Index left = most_postings_;
    for (const auto [token, value] : tokens) {
      SparseRow<float> documents = index.postings(token);
      if (std::ssize(documents) > left) {
        if (2 * left < most_postings_) break;
        // It has only common tokens. Rows around its own suffice to chain many copies together.
        const Index place = std::ranges::lower_bound(documents, query, {}, &Entry<float>::column) -
                            documents.begin();
        documents = documents.subspan(
            std::clamp<Index>(place - left / 2, 0, std::ssize(documents) - left), left);
      }
      left -= std::ssize(documents);
      for (const auto [row, other] : documents) {
        if (sums_[row] == 0) found.push_back({row, 0});
        sums_[row] += value * other + std::numeric_limits<float>::min();
      }
    }
    for (Candidate& each : found) each.cosine = std::exchange(sums_[each.row], 0);
    if (tables_->is_one_table())
      std::erase_if(found, [&](Candidate each) {
        return groups_.empty() ? each.row == query : groups_[each.row] == groups_[query];
      });
    return found;
  }

  [[nodiscard]] float cosine_with(Index document) const {
    const Weighting& weighting = tables_->weighting();
    double product = 0;
    double squares = 0;
    for (Uses uses = tables_->documents()[document]; !uses.empty();) {
      const Uses own = take_token(uses);
      const double value = weighting.tokens[own[0].token].learned * field_sum(own, fields_);
      product += value * values_[own[0].token];
      squares += square(value);
    }
    return squares > 0 ? static_cast<float>(product / std::sqrt(squares)) : 0;
  }

  const TablePair* tables_;
  std::span<const Index> groups_;
  std::span<const float> fields_;
  Index most_postings_;
  std::vector<float> sums_;    // By document, and
  std::vector<float> values_;  // by token. Both are 0 between searches.
};

}  // namespace

CandidateLists find_candidates(const TablePair& tables, std::span<const Index> queries,
                               const CandidateOptions& options, const Workers& workers) {
  CandidateLists lists(queries.size());
  // Each block pays for the memory of a search.
  const Index block_size = std::max<Index>(128, tables.documents().size() / 128);
  for_each_block(std::ssize(queries), block_size, workers, [&](Block block) {
    CandidateSearch search(tables, options);
    for (Index i = block.first; i < block.first + block.size; ++i) {
      workers.check_stop();
      lists[i] = search.find(queries[i], options.count);
    }
  });
  return lists;
}

}  // namespace mensura::detail
