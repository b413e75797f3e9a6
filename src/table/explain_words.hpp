#pragma once

#include <mensura/core/random.hpp>
#include <mensura/metric/any_metric.hpp>
#include <mensura/table/encoder.hpp>

#include "coder_bundle.hpp"

// Which words of a column of text count.

namespace mensura::detail {

inline bool reads_text(const TableEncoder& encoder) {
  return std::ranges::any_of(encoder.coders().columns,
                             [](const ColumnCoder& coder) { return coder.text != nullptr; });
}

/// Gives the largest of these `amounts` their part of the column's share.
inline void add_words(Explanation& explanation, const std::string& column,
                      const std::map<std::string, double>& amounts) {
  constexpr std::size_t most_words = 10;
  const double share = std::ranges::find(explanation.shares, column, &ColumnShare::column)->share;
  double total = 0;
  for (const auto& entry : amounts) total += entry.second;
  const auto by_share = [](const WordShare& a, const WordShare& b) {
    return std::tie(b.share, a.column, a.word) < std::tie(a.share, b.column, b.word);
  };
  std::vector<WordShare> words;
  for (const auto& [word, amount] : amounts) {
    if (amount > 0 && share > 0) words.push_back({column, word, share * amount / total});
  }
  std::ranges::sort(words, by_share);
  words.resize(std::min(words.size(), most_words));
  explanation.words.insert(explanation.words.end(), words.begin(), words.end());
  std::ranges::sort(explanation.words, by_share);
}

/// For each word, the squared distance that the `encoded` row moves without it. `first` is the
/// place of the text's outputs.
template <Real S>
void add_moves(const AnyMetric<S>& metric, const RowVector<S>& encoded, Index first,
               const std::map<std::string, RowVector<double>>& parts,
               std::map<std::string, double>& amounts) {
  Matrix<S> rows = encoded.replicate(std::ssize(parts) + 1, 1);
  for (Index i = 1; const auto& entry : parts)
    rows.row(i++).segment(first, entry.second.size()) -= entry.second.template cast<S>();
  const Matrix<S> embedded = metric.embed(rows, {.threads = 1});
  for (Index i = 1; const auto& entry : parts)
    amounts[entry.first] += (embedded.row(i++) - embedded.row(0)).squaredNorm();
}

/// Adds the words that move some rows of `table` most. Between two rows, those that both have do
/// not count.
template <Real S>
void explain_words(Explanation& explanation, const AnyMetric<S>& metric,
                   const TableEncoder& encoder, const DataFrame& table, const Control& control) {
  constexpr Index most_rows = 1000;
  constexpr Index most_moves = 30'000;  // Each embeds a row.
  const std::vector<ColumnCoder>& coders = encoder.coders().columns;
  const DataFrame some =
      table.select(Random(control.seed).sample(table.rows(), std::min(table.rows(), most_rows)));
  const Matrix<S> encoded = encoder.encode<S>(some, control);
  const Workers workers(control);
  for (Index end = 0; const ColumnCoder& coder : coders) {
    end += coder.width();
    if (!coder.text) continue;
    const auto words_in = [&](Index row) {
      return coder.text->by_word(encoder.coders().cell(coder, some.column(coder.name), row).text());
    };
    std::map<std::string, double> amounts;
    for (Index row = 0, moves = 0; row < some.rows() && moves < most_moves; ++row) {
      workers.check_stop();
      auto parts = words_in(row);
      for (const auto& entry : some.rows() == 2 ? words_in(1 - row) : decltype(parts)())
        parts.erase(entry.first);
      add_moves<S>(metric, encoded.row(row), end - coder.text->width(), parts, amounts);
      moves += std::ssize(parts);
    }
    add_words(explanation, coder.name, amounts);
  }
}

}  // namespace mensura::detail
