#pragma once

#include "candidates.hpp"

namespace mensura::detail {

/// What the judge sees of a pair of records: some numbers on the whole, and then some for each
/// field. Swapping the two records changes none.
class PairFeatures {
 public:
  /// The learned cosine comes first. Then the plain TF-IDF cosine, and the codes that both have,
  /// that only one has, and that clash.
  static constexpr Index of_whole = 5;
  /// The cosine of the two cells; how much of one is anywhere in the other record; and for numbers,
  /// two measures of their relative gap.
  static constexpr Index of_field = 4;

  static Index count(Index fields) { return of_whole + fields * of_field; }

  /// It borrows the tables.
  explicit PairFeatures(const TablePair& tables)
      : tables_(&tables), sums_(tables.documents().fields()), values_(count(std::ssize(sums_))) {}

  /// Valid until the next call.
  const RowVector<double>& of(Index query, Index document) {
    std::ranges::fill(sums_, FieldSums{});
    Cosine learned;
    Cosine plain;
    std::array<double, 3> codes{};  // Of the query alone, of the document alone, and of both.
    const Weighting& weighting = tables_->weighting();
    for_tokens_of_both(tables_->queries()[query], tables_->documents()[document],
                       [&](Index token, Uses a, Uses b) {
                         const auto [weight, idf, is_code] = weighting.tokens[token];
                         learned.add(weight * weighting.field_sum(a),
                                     weight * weighting.field_sum(b));
                         plain.add(a.empty() ? 0 : idf, b.empty() ? 0 : idf);
                         if (is_code) ++codes[(a.empty() ? 0 : 1) + (b.empty() ? 0 : 2) - 1];
                         add_to_fields(square<double>(weight), a, b);
                       });
    values_.setZero();
    values_.head<of_whole>() << learned.value(), plain.value(), std::log1p(codes[2]) / 2,
        std::log1p(codes[0] + codes[1]) / 2, std::log1p(std::min(codes[0], codes[1])) / 2;
    for (Index f = 0; f < std::ssize(sums_); ++f)
      set_field(f, tables_->queries().number(query, f), tables_->documents().number(document, f));
    return values_;
  }

 private:
  struct Cosine {
    double product = 0;
    std::array<double, 2> squares{};

    void add(double a, double b) {
      product += a * b;
      squares[0] += a * a;
      squares[1] += b * b;
    }
    [[nodiscard]] double value() const {
      return product > 0 ? product / std::sqrt(squares[0] * squares[1]) : 0;
    }
  };

  struct FieldSums : Cosine {
    std::array<double, 2> found{};  ///< Of the squares, those that are in any field of the other.
  };

  void add_to_fields(double weight, Uses a, Uses b) {
    for (const Records::Use use : a) {
      sums_[use.field].squares[0] += weight;
      if (b.empty()) continue;
      sums_[use.field].found[0] += weight;
      if (std::ranges::binary_search(b, use)) sums_[use.field].product += weight;
    }
    for (const Records::Use use : b) {
      sums_[use.field].squares[1] += weight;
      if (!a.empty()) sums_[use.field].found[1] += weight;
    }
  }

  void set_field(Index field, std::optional<double> a, std::optional<double> b) {
    const FieldSums& sums = sums_[field];
    auto out = values_.segment<of_field>(count(field));
    // All are centred, so that a gap, which leaves them 0, is no evidence either way.
    const auto share_found = [&](std::size_t side) {
      return sums.squares[side] > 0 ? sums.found[side] / sums.squares[side] : 0;
    };
    if (sums.squares[0] > 0 && sums.squares[1] > 0) out[0] = sums.value() - 0.5;
    if (sums.squares[0] > 0 || sums.squares[1] > 0)
      out[1] = std::max(share_found(0), share_found(1)) - 0.5;
    if (!a || !b) return;
    const double gap = std::abs(*a / 2 - *b / 2) / (std::abs(*a / 2) + std::abs(*b / 2) + 1e-300);
    out[2] = -std::log10(gap + 1e-4) / 2 - 0.5;
    out[3] = 0.5 - std::sqrt(gap);
  }

  const TablePair* tables_;
  std::vector<FieldSums> sums_;
  RowVector<double> values_;
};

}  // namespace mensura::detail
