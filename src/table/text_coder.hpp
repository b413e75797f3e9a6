#pragma once

#include <mensura/data/sparse_block.hpp>

#include "../text/vocabulary.hpp"

namespace mensura::detail {

/// A text as a linear map of its TF-IDF. The outputs are some principal axes, and then perhaps the
/// predictions of a ridge regression.
struct TextCoder {
  Vocabulary vocabulary{};  ///< The tokens of at least two training rows.
  RowVector<float> idf{};   ///< Of each, and last that of any other token.
  Matrix<float> factors{};  ///< tokens x outputs.
  RowVector<float> centre{};
  Index predictions = 0;
  double gain = 1;          ///< The factor that those have.
  bool has_symbols = true;  ///< Whether symbols are tokens, as they are from format 4 on.

  /// Throws DataError if the arrays do not agree.
  static TextCoder from_bundle(const Bundle& bundle) {
    TextCoder coder{Vocabulary::from_bundle(bundle),  bundle.vector<float>("idf"),
                    bundle.numbers<float>("factors"), bundle.vector<float>("centre"),
                    bundle.integer("predictions"),    bundle.number("gain"),
                    bundle.contains("has_symbols")};
    check_one_per_row(coder.idf.size() - 1, coder.vocabulary.size(), "idf");
    check_one_per_row(coder.factors.rows(), coder.vocabulary.size(), "factors");
    check_columns(coder.centre.size(), coder.width(), "centre");
    check_between(coder.predictions, 0, coder.width(), "predictions");
    check_positive(coder.idf.minCoeff(), "idf");
    return coder;
  }

  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle;
    vocabulary.add_to(bundle);
    bundle.set_vector("idf", idf);
    bundle.set_matrix("factors", factors);
    bundle.set_vector("centre", centre);
    bundle.set_integer("predictions", predictions);
    bundle.set_number("gain", gain);
    if (has_symbols) bundle.set_integer("has_symbols", 1);
    return bundle;
  }

  [[nodiscard]] Index width() const { return factors.cols(); }

  /// The known ones of these tokens. With the others, which count as rare, its length would be 1.
  [[nodiscard]] std::vector<Entry<float>> tf_idf(std::span<const Token> tokens) const {
    std::vector<Entry<float>> row;
    double squares = 0;
    for (const Token token : tokens) {
      const std::int32_t number = vocabulary.find(token);
      const float value = idf[number >= 0 ? number : vocabulary.size()];
      if (number >= 0) row.push_back({number, value});
      squares += square<double>(value);
    }
    for (Entry<float>& entry : row)
      entry.value = static_cast<float>(entry.value / std::sqrt(squares));
    return row;
  }

  void write(std::string_view text, double* out) const {
    Eigen::Map<RowVector<double>> outputs(out, width());
    outputs = -centre.cast<double>();
    for (const auto [token, value] : tf_idf(tokens_of(text, has_symbols)))
      outputs += (value * factors.row(token)).cast<double>();
  }

  /// What each word of `text` adds to the outputs.
  [[nodiscard]] std::map<std::string, RowVector<double>> by_word(std::string_view text) const {
    const std::map<Token, std::string> spellings = spellings_in(text, has_symbols);
    std::map<std::string, RowVector<double>> parts;
    for (const auto [token, value] : tf_idf(tokens_of(text, has_symbols)))
      parts.try_emplace(spellings.at(vocabulary[token]), RowVector<double>::Zero(width()))
          .first->second += (value * factors.row(token)).cast<double>();
    return parts;
  }
};

}  // namespace mensura::detail
