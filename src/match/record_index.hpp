#pragma once

#include "token_weights.hpp"

namespace mensura::detail {

/// The weights of the tokens of one vocabulary, and of the fields.
struct Weighting {
  struct OfToken {
    float learned;
    float idf;
    bool is_code;  ///< A word with a digit.
  };

  std::vector<OfToken> tokens{};
  std::vector<float> fields{};
  double usual_size = 0;  ///< See `TokenWeights`.

  void set(Index number, Token token, const TokenWeights& weights, const TokenTraits& traits) {
    tokens[number] = {weights.weight(token, traits), static_cast<float>(traits.idf),
                      token.is_word() && token.has_digit()};
  }

  /// The record under the learned metric, at a length of 1, with these weights of the fields.
  [[nodiscard]] std::vector<Entry<float>> embed(Uses uses, std::span<const float> of_fields) const {
    std::vector<Entry<float>> row;
    row.reserve(uses.size());
    while (!uses.empty()) {
      const Uses own = take_token(uses);
      if (const float weight = field_sum(own, of_fields); weight > 0)
        row.push_back({own[0].token, tokens[own[0].token].learned * weight});
    }
    double squares = 0;
    for (const Entry<float> entry : row) squares += square<double>(entry.value);
    for (Entry<float>& entry : row) entry.value *= static_cast<float>(1 / std::sqrt(squares));
    return row;
  }
};

/// Documents, with an inverted index of their tokens.
class RecordIndex {
 public:
  explicit RecordIndex(Index fields) : records_(fields) {}

  /// `weigh` must follow.
  void append(const DataFrame& table, const FieldColumns& columns, const Workers& workers) {
    records_.append(table, columns, [&](Token token) { return vocabulary_.add(token); }, workers);
    counts_ = count_records(records_, vocabulary_.size());
  }

  void weigh(const TokenWeights& weights, const Workers& workers) {
    weighting_ = {std::vector<Weighting::OfToken>(vocabulary_.size()), weights.of_fields,
                  weights.usual_size};
    Weighting if_shared = weighting_;
    for_each_block(vocabulary_.size(), 4096, workers, [&](Block block) {
      for (Index t = block.first; t < block.first + block.size; ++t) {
        const Token token = vocabulary_[t];
        weighting_.set(t, token, weights, weights.traits(token, {count(t)}, rows()));
        if_shared.tokens[t].learned = weights.weight_if_shared(token, count(t), rows().documents);
      }
    });
    // Each end starts at its token's start, and moves on as the postings come.
    const std::vector<std::int32_t> sizes = count_records(records_, vocabulary_.size(), false);
    ends_.resize(sizes.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), ends_.begin(), Index{0});
    postings_.resize(std::accumulate(sizes.begin(), sizes.end(), Index{0}));
    for_each_block(records_.size(), 4096, workers.serial(), [&](Block block) {
      for (Index row = block.first; row < block.first + block.size; ++row) {
        for (const auto [token, value] : if_shared.embed(records_[row], weights.of_fields))
          postings_[ends_[token]++] = {static_cast<std::int32_t>(row), value};
      }
    });
  }

  [[nodiscard]] const Records& records() const { return records_; }
  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }
  [[nodiscard]] const Weighting& weighting() const { return weighting_; }
  [[nodiscard]] RecordCounts rows() const { return {static_cast<double>(records_.size())}; }

  /// Of the distinct documents that have it.
  [[nodiscard]] double count(Index token) const {
    return token < vocabulary_.size() ? counts_[token] : 0;
  }

  /// All its documents, ascending, each with the token's value there.
  [[nodiscard]] SparseRow<float> postings(Index token) const {
    if (token >= vocabulary_.size()) return {};
    return {postings_.data() + (token > 0 ? ends_[token - 1] : 0), postings_.data() + ends_[token]};
  }

 private:
  Records records_;
  Vocabulary vocabulary_;
  std::vector<std::int32_t> counts_;
  Weighting weighting_;
  std::vector<Index> ends_;
  std::vector<Entry<float>> postings_;
};

/// Queries beside the documents of an index, which it borrows. Their tokens count towards the
/// weights too. Without a table of queries, the documents are set against one another.
class TablePair {
 public:
  explicit TablePair(const RecordIndex& index) : index_(&index) {}

  TablePair(const RecordIndex& index, const DataFrame& queries, const FieldColumns& columns,
            const Workers& workers)
      : index_(&index), queries_(index.records().fields()) {
    const auto add = [&](Token token) {
      const std::int32_t number = index.vocabulary().find(token);
      return number >= 0 ? number
                         : static_cast<std::int32_t>(index.vocabulary().size()) + more_.add(token);
    };
    queries_->append(queries, columns, add, workers);
    counts_ = count_records(*queries_, token_count());
  }

  /// Follows that of the index.
  void weigh(const TokenWeights& weights) {
    if (!queries_) return;
    weighting_ = index_->weighting();
    weighting_.tokens.resize(token_count());
    for (Index t = 0; t < token_count(); ++t) {
      if (counts_[t] > 0)
        weighting_.set(t, token(t), weights, weights.traits(token(t), counts(t), rows()));
    }
  }

  [[nodiscard]] bool is_one_table() const { return !queries_; }
  [[nodiscard]] const RecordIndex& index() const { return *index_; }
  [[nodiscard]] const Records& documents() const { return index_->records(); }
  [[nodiscard]] const Records& queries() const { return queries_ ? *queries_ : documents(); }
  [[nodiscard]] const Weighting& weighting() const {
    return queries_ ? weighting_ : index_->weighting();
  }

  [[nodiscard]] Index token_count() const { return index_->vocabulary().size() + more_.size(); }
  [[nodiscard]] Token token(Index number) const {
    const Index indexed = index_->vocabulary().size();
    return number < indexed ? index_->vocabulary()[number] : more_[number - indexed];
  }
  [[nodiscard]] Index number_of(Token token) const {
    const Index number = index_->vocabulary().find(token);
    return number >= 0 ? number : index_->vocabulary().size() + more_.find(token);
  }
  [[nodiscard]] RecordCounts counts(Index token) const {
    return {index_->count(token), queries_ ? counts_[token] : 0.0};
  }
  [[nodiscard]] RecordCounts rows() const {
    return {index_->rows().documents, queries_ ? static_cast<double>(queries_->size()) : 0};
  }

 private:
  const RecordIndex* index_;
  std::optional<Records> queries_;
  Vocabulary more_;  // The tokens that only queries have, which are numbered after the others.
  std::vector<std::int32_t> counts_;
  Weighting weighting_;
};

}  // namespace mensura::detail
