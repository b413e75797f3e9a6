#pragma once

#include "candidates.hpp"

namespace mensura::detail {

/// What the judge sees of a pair of records: some numbers on the whole, and then some for each
/// field. Swapping the two records changes none.
class PairFeatures {
 public:
  /// The learned cosine comes first. Then the plain TF-IDF cosine, and the codes that both have,
  /// that only one has, and that clash. Then the evidence: how thin the smaller record is, and how
  /// much the two share and how much conflicts.
  static constexpr Index of_whole = 8;
  static constexpr Index thinness = 5;
  /// The cosine of the two cells; how much of one is anywhere in the other record; and for numbers,
  /// two measures of their relative gap; and whether the two cells have next to nothing in common.
  static constexpr Index of_field = 5;
  static constexpr Index conflict = 4;

  static Index count(Index fields) { return of_whole + fields * of_field; }

  /// Whether this place has one of the features of evidence or of conflict.
  static bool is_of_evidence(Index place, Index fields) {
    if (place < of_whole) return place >= thinness;
    return place < count(fields) && (place - of_whole) % of_field == conflict;
  }

  /// It borrows the tables.
  explicit PairFeatures(const TablePair& tables)
      : tables_(&tables), sums_(tables.documents().fields()), values_(count(std::ssize(sums_))) {}

  /// Valid until the next call.
  const RowVector<double>& of(Index query, Index document) {
    std::ranges::fill(sums_, FieldSums{});
    Cosine learned;
    Cosine plain;
    Evidence evidence;
    std::array<double, 3> codes{};  // Of the query alone, of the document alone, and of both.
    const Weighting& weighting = tables_->weighting();
    for_tokens_of_both(tables_->queries()[query], tables_->documents()[document],
                       [&](Index token, Uses a, Uses b) {
                         const auto [weight, idf, is_code] = weighting.tokens[token];
                         const std::array in{field_sum(a, weighting.fields),
                                             field_sum(b, weighting.fields)};
                         learned.add(weight * in[0], weight * in[1]);
                         evidence.add(idf, in);
                         plain.add(a.empty() ? 0 : idf, b.empty() ? 0 : idf);
                         if (is_code) ++codes[(a.empty() ? 0 : 1) + (b.empty() ? 0 : 2) - 1];
                         add_to_fields(square<double>(weight), a, b);
                       });
    values_.setZero();
    values_.head<of_whole>() << learned.value(), plain.value(), std::log1p(codes[2]) / 2,
        std::log1p(codes[0] + codes[1]) / 2, std::log1p(std::min(codes[0], codes[1])) / 2,
        thinness_of(evidence), on_scale(evidence.shared),
        on_scale(std::ranges::min(evidence.unshared));
    for (Index f = 0; f < std::ssize(sums_); ++f)
      set_field(f, tables_->queries().number(query, f), tables_->documents().number(document, f));
    return values_;
  }

  // These two are of the latest pair.

  /// None unless both records have the field.
  [[nodiscard]] std::optional<double> cosine_in(Index field) const {
    const FieldSums& sums = sums_[field];
    return sums.squares[0] > 0 && sums.squares[1] > 0 ? std::optional(sums.value()) : std::nullopt;
  }

  /// The squared weights of the field's tokens in both records, and of those that they share.
  [[nodiscard]] std::array<double, 2> mass_in(Index field) const {
    const FieldSums& sums = sums_[field];
    const double weight = square<double>(tables_->weighting().fields[field]);
    return {weight * (sums.squares[0] + sums.squares[1]), weight * (sums.found[0] + sums.found[1])};
  }

 private:
  /// Sums of IDF, as in Fellegi and Sunter's likelihood ratio, at the weights of the fields.
  struct Evidence {
    double shared = 0;
    double rarest = 0;  ///< The greatest IDF of a shared token.
    std::array<double, 2> unshared{};
    std::array<double, 2> sizes{};  ///< Without the IDF.

    void add(double idf, std::array<float, 2> weights) {
      const float both = std::min(weights[0], weights[1]);
      shared += idf * both;
      if (both > 0) rarest = std::max(rarest, idf);
      for (std::size_t side = 0; side < 2; ++side) {
        sizes[side] += weights[side];
        if (both == 0) unshared[side] += idf * weights[side];
      }
    }
  };

  /// 0 for the evidence of half a usual record, whose tokens have an IDF of about 4.
  [[nodiscard]] double on_scale(double sum) const {
    const double usual = 2 * tables_->weighting().usual_size + 1;
    return sum / (sum + usual) - 0.5;
  }

  /// 0 unless a record has under half of the usual tokens, and the two share no rare one.
  [[nodiscard]] double thinness_of(const Evidence& evidence) const {
    const double size = std::ranges::min(evidence.sizes);
    const double shortfall = std::log((tables_->weighting().usual_size / 2 + 1) / (size + 1));
    const double commonness = 1 - evidence.rarest / std::log(1 + tables_->rows().total());
    return std::max(shortfall, 0.0) * std::max(commonness, 0.0);
  }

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
    constexpr double next_to_nothing = 0.1;
    if (const std::optional<double> cosine = cosine_in(field)) {
      out[0] = *cosine - 0.5;
      out[conflict] = std::max(0.0, 1 - *cosine / next_to_nothing);
    }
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
