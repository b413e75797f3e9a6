#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <mensura/data/labels.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/numeric/robust_scale.hpp>

#include "cells.hpp"
#include "text_coder.hpp"

// From one cell to its outputs.

namespace mensura::detail {

/// A number, a date or a time: its robust scale; then a cosine and a sine for each of its cycles;
/// then, if training had gaps, sqrt 2 for a gap. A gap otherwise counts as the median.
struct NumberCoder {
  /// A day, a week and a year, in days. With a deduced type, MinGW's g++ 12 fails to link it.
  static constexpr std::array<double, 3> periods{1.0, 7.0, 365.2425};

  RobustScale scale{};
  std::array<bool, periods.size()> has_cycle{};
  bool has_gaps = false;

  [[nodiscard]] Index width() const {
    return (scale.is_constant() ? 0 : 1) +
           2 * std::count(has_cycle.begin(), has_cycle.end(), true) + (has_gaps ? 1 : 0);
  }

  void write(std::optional<double> value, double* out) const {
    if (!scale.is_constant()) *out++ = scale(value.value_or(scale.centre()));
    for (std::size_t c = 0; c < periods.size(); ++c) {
      if (!has_cycle[c]) continue;
      // The two have half the variance of a number, since they may well not matter.
      const double radius = value ? std::sqrt(0.5) : 0;
      const double angle = 2 * std::numbers::pi * std::fmod(value.value_or(0) / periods[c], 1);
      *out++ = radius * std::cos(angle);
      *out++ = radius * std::sin(angle);
    }
    if (has_gaps) *out = value ? 0 : std::numbers::sqrt2;
  }
};

/// The hashes by which a category is found. Files keep them, so they must never change.
struct CategoryKeys {
  std::uint64_t text = 0;
  std::uint64_t folded_text = 0;
  std::uint64_t number = 0;  ///< Of its value's shortest spelling, or 0 if it has none.
  bool is_whole = false;

  static std::uint64_t hash(const std::string& spelling) { return hash_of(std::span(spelling)); }

  static CategoryKeys of(const std::string& category) {
    const std::optional<double> value = label_value(category);
    return {hash(category), hash(folded(category)), value ? hash(Value(*value + 0.0).text()) : 0,
            whole_value(category).has_value()};
  }
};

/// Categories, any two of them about sqrt 2 apart. A level is a category, or the pool of rare ones.
///
/// Each level has an indicator of its own, or two share one. If there are more levels than outputs,
/// the commonest get half the outputs, and rarer categories are hashed to random +-1 codes in the
/// other half.
///
/// A category without a level of its own also gets a small offset in each output, from a hash of
/// its text. So two different ones are never at distance 0.
///
/// The names of groups are coded otherwise: each known one has a code of length 1, and any other 0.
class CategoryCoder {
 public:
  CategoryCoder() = default;

  /// `categories` has the commonest first, and "" for a gap. Those of a boolean are "0" and "1".
  /// Where their names are hidden, the `keys` are given.
  CategoryCoder(const std::vector<std::string>& categories, bool has_pool, Index max_width,
                std::vector<CategoryKeys> keys = {})
      : categories_(categories),
        keys_(std::move(keys)),
        has_pool_(has_pool),
        are_names_hidden_(!keys_.empty()) {
    if (keys_.empty())
      std::ranges::transform(categories, std::back_inserter(keys_), CategoryKeys::of);
    for (Index level = 0; const CategoryKeys& each : keys_) {
      level_of_text_.emplace(each.text, level);
      level_of_folded_.emplace(each.folded_text, level);
      level_of_number_.emplace(each.number, level++);
    }
    width_ = levels() <= 2 ? std::max<Index>(levels() - 1, 0) : std::min(levels(), max_width);
    if (categories.empty() && has_pool) width_ = std::min<Index>(8, max_width);  // For the offsets.
  }

  /// From now on the categories are the names of groups.
  void use_unit_codes(Index max_width) {
    are_groups_ = true;
    width_ = std::min(levels(), max_width);
  }

  /// From now on a category becomes its row of `means` times `gain`, and an unknown one 0. Each
  /// also gets a tiny offset, which keeps apart those with equal means.
  void use_means(Matrix<double> means, double gain) {
    width_ = means.cols();
    means_ = std::move(means);
    gain_ = gain;
  }

  [[nodiscard]] const Matrix<double>& means() const { return means_; }
  [[nodiscard]] double gain() const { return gain_; }

  static std::string key_of(const Value& value, ColumnType type) {
    const std::optional<Index> word =
        type == ColumnType::boolean ? truth_word(value.text()) : std::nullopt;
    return word ? std::to_string(*word % 2) : value.text();
  }

  /// From now on only their hashes are kept, but for NA and its like.
  void hide_names() {
    are_names_hidden_ = true;
    for (std::string& name : categories_) {
      if (!marks_missing_value(name)) name.clear();
    }
  }

  [[nodiscard]] bool are_names_hidden() const { return are_names_hidden_; }
  [[nodiscard]] const std::vector<std::string>& categories() const { return categories_; }
  [[nodiscard]] const std::vector<CategoryKeys>& keys() const { return keys_; }
  [[nodiscard]] bool has_pool() const { return has_pool_; }
  [[nodiscard]] Index width() const { return width_; }

  /// Empty for a category that is not known. A cell's number is also found in another spelling: any
  /// if it `takes_any_spelling`, and else that of a whole number. So is text, if it `folds`.
  [[nodiscard]] std::optional<Index> level_of(const Value& value, ColumnType type, bool folds,
                                              bool takes_any_spelling) const {
    const std::string key = key_of(value, type);
    std::optional<Index> level = find(level_of_text_, key);
    if (!level && folds) level = find(level_of_folded_, folded(key));
    if (const std::optional<double> number = value.number(); !level && number) {
      level = find(level_of_text_, Value(*number).text());
      const std::optional<Index> spelled = find(level_of_number_, Value(*number + 0.0).text());
      if (!level && spelled && (takes_any_spelling || keys_[*spelled].is_whole)) level = spelled;
    }
    return level && forgotten_.contains(*level) ? std::nullopt : level;
  }

  /// From now on the category of this level is not known. The others keep their outputs.
  void forget(Index level) { forgotten_.insert(level); }

  /// Adds the hashed offsets of an unknown or target-encoded category. Saved encoders rely on them,
  /// so the formula must never change.
  void add_offsets(const Value& value, double* out) const {
    // Among indicators, a standard deviation of 1/8: a length of 1 in 64 outputs.
    const double range = means_.size() > 0 ? 0.01 : 0.433;
    if (value.is_gap() || are_groups_) return;
    const std::optional<double> number = value.number();
    const std::string text =
        number && std::abs(*number) < 0x1p53 ? Value(*number).text() : folded(value.text());
    const std::uint64_t hash = hash_of(std::span(text));
    for (Index j = 0; j < width_; ++j)
      out[j] += range * (static_cast<double>(mixed_bits(hash + j) >> 11U) * 0x1p-53 - 0.5);
  }

  /// An unknown category joins the pool. Without one, it is equally far from all that are known.
  void write(std::optional<Index> known, double* out) const {
    std::fill_n(out, width_, 0.0);
    if (means_.size() > 0) {
      for (Index j = 0; known && j < width_; ++j) out[j] = gain_ * means_(*known, j);
      return;
    }
    if (width_ == 0 || (!known && !has_pool_)) return;
    const Index level = known.value_or(levels() - 1);
    const Index beside_codes = are_groups_ ? 0 : width_ / 2;
    const Index indicators = levels() == width_ ? width_ : beside_codes;
    if (levels() == 2 && !are_groups_) {
      *out = (level == 0 ? -1 : 1) / std::numbers::sqrt2;
    } else if (level < indicators) {
      out[level] = 1;
    } else {
      const double size = 1 / std::sqrt(static_cast<double>(width_ - indicators));
      for (Index j = indicators; j < width_; ++j)
        out[j] = mixed_bits(level * width_ + j) % 2 == 0 ? size : -size;
    }
  }

 private:
  using Levels = std::unordered_map<std::uint64_t, Index>;

  static std::optional<Index> find(const Levels& levels, const std::string& spelling) {
    const auto entry = levels.find(CategoryKeys::hash(spelling));
    return entry != levels.end() ? std::optional(entry->second) : std::nullopt;
  }

  [[nodiscard]] Index levels() const { return std::ssize(keys_) + (has_pool_ ? 1 : 0); }

  std::vector<std::string> categories_;
  std::vector<CategoryKeys> keys_;
  Levels level_of_text_;
  Levels level_of_folded_;
  Levels level_of_number_;
  std::set<Index> forgotten_;
  Matrix<double> means_;
  double gain_ = 0;
  bool has_pool_ = false;
  bool are_names_hidden_ = false;
  bool are_groups_ = false;
  Index width_ = 0;
};

/// What was learned of one column. Only the coder that suits its type has any outputs, but
/// categories may be text too. Those outputs come last.
struct ColumnCoder : ColumnSchema {
  NumberCoder numbers{};
  CategoryCoder categories{};
  std::shared_ptr<const TextCoder> text{};
  bool gives_answer_away = false;  ///< By itself, in training. It is not saved.

  [[nodiscard]] bool has_categories() const {
    return type == ColumnType::category || type == ColumnType::boolean;
  }
  [[nodiscard]] Index width_without_text() const {
    return has_categories() ? categories.width() : numbers.width();
  }
  [[nodiscard]] Index width() const { return width_without_text() + (text ? text->width() : 0); }
  [[nodiscard]] bool depends_on_targets() const {
    return categories.means().size() > 0 || (text && text->predictions > 0);
  }
};

}  // namespace mensura::detail
