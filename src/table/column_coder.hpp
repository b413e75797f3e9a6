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
#include <mensura/table/column_type.hpp>
#include <mensura/table/value.hpp>

#include "dates.hpp"
#include "local_numbers.hpp"
#include "text_coder.hpp"

// From one cell to its outputs.

namespace mensura::detail {

/// The value of a number, of true or false, or of an amount such as $1,200.50 or 12.5%. Empty for
/// an amount whose decimal mark is ambiguous.
inline std::optional<double> amount_of(const Value& value) {
  if (value.number() || value.is_gap()) return value.number();
  const std::string text = value.text();
  const std::optional<Amount> amount = split_amount(text);
  if (!amount) return parse_boolean(text);
  const std::optional<double> by_point = parse_local_number(amount->number, '.', true);
  const std::optional<double> by_comma = parse_local_number(amount->number, ',', true);
  if (!by_point || !by_comma) return by_point ? by_point : by_comma;
  const bool is_fraction = amount->unit == "%" && parse_number(amount->number);
  return by_point == by_comma || amount->implies_point || is_fraction ? by_point : std::nullopt;
}

/// For a spelling of true or false: twice the number of its pair of words, plus 1 if it is true.
inline std::optional<Index> truth_word(const Value& value) {
  constexpr std::array<std::string_view, 10> words{"0", "1",  "false", "true", "f",
                                                   "t", "no", "yes",   "n",    "y"};
  const Index place = std::ranges::find(words, folded(value.text())) - words.begin();
  return place < std::ssize(words) ? std::optional(place) : std::nullopt;
}

/// The cells that the option `missing` turns into gaps.
class GapMarks {
 public:
  explicit GapMarks(const std::vector<std::string>& texts) : marks_(texts.begin(), texts.end()) {}

  [[nodiscard]] Value apply(Value value) const {
    for (const Value& mark : marks_) {
      if (mark.number() ? mark.number() == value.number() : mark.text() == value.text()) return {};
    }
    return value;
  }

 private:
  std::vector<Value> marks_;
};

/// A number, a date or a time: its robust scale; then a cosine and a sine for each of its cycles;
/// then, if training had gaps, sqrt 2 for a gap. A gap otherwise counts as the median.
struct NumberCoder {
  /// A day, a week and a year, in days. With a deduced type, MinGW's g++ 12 fails to link it.
  static constexpr std::array<double, 3> periods{1.0, 7.0, 365.2425};

  RobustScale scale{};
  std::array<bool, periods.size()> has_cycle{};
  bool has_gaps = false;
  DateStyle dates{};

  [[nodiscard]] Index width() const {
    return (scale.is_constant() ? 0 : 1) +
           2 * std::count(has_cycle.begin(), has_cycle.end(), true) + (has_gaps ? 1 : 0);
  }

  /// Empty for a gap, and for a cell that is not of this `type`.
  [[nodiscard]] std::optional<double> read(const Value& value, ColumnType type) const {
    if (type == ColumnType::number) return amount_of(value);
    const std::optional<Instant> instant = dates.parse(value.text());
    return instant && instant->has_date == (type == ColumnType::date) ? std::optional(instant->days)
                                                                      : std::nullopt;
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

/// Categories, any two of them about sqrt 2 apart. A level is a category, or the pool of rare ones.
///
/// Each level has an indicator of its own, or two share one. If there are more levels than outputs,
/// the commonest get half the outputs, and rarer categories are hashed to random +-1 codes in the
/// other half.
///
/// A category without a level of its own also gets a small offset in each output, from a hash of
/// its text. So two different ones are never at distance 0.
class CategoryCoder {
 public:
  CategoryCoder() = default;

  /// `categories` has the commonest first, and "" for a gap. Those of a boolean are "0" and "1".
  CategoryCoder(const std::vector<std::string>& categories, bool has_pool, Index max_width)
      : has_pool_(has_pool) {
    for (const std::string& category : categories) {
      const Index level = categories_.add_class(category);
      level_of_folded_.emplace(folded(category), level);
      if (const std::optional<double> value = label_value(category))
        level_of_number_.emplace(*value, level);
    }
    width_ = levels() <= 2 ? std::max<Index>(levels() - 1, 0) : std::min(levels(), max_width);
    if (categories.empty() && has_pool) width_ = std::min<Index>(8, max_width);  // For the offsets.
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
        type == ColumnType::boolean ? truth_word(value) : std::nullopt;
    return word ? std::to_string(*word % 2) : value.text();
  }

  [[nodiscard]] const std::vector<std::string>& categories() const { return categories_.classes(); }
  [[nodiscard]] bool has_pool() const { return has_pool_; }
  [[nodiscard]] Index width() const { return width_; }

  /// Empty for a category that is not known. A number is also found in another spelling, and so is
  /// text if it `folds`.
  [[nodiscard]] std::optional<Index> level_of(const Value& value, ColumnType type,
                                              bool folds = true) const {
    const std::string key = key_of(value, type);
    std::optional<Index> level = categories_.find(key);
    if (!level && folds) {
      const auto entry = level_of_folded_.find(folded(key));
      if (entry != level_of_folded_.end()) level = entry->second;
    }
    const std::optional<double> number = value.number();
    if (!level && number && level_of_number_.contains(*number))
      level = level_of_number_.at(*number);
    return level && forgotten_.contains(*level) ? std::nullopt : level;
  }

  /// From now on the category of this level is not known. The others keep their outputs.
  void forget(Index level) { forgotten_.insert(level); }

  /// Adds the hashed offsets of an unknown or target-encoded category. Saved encoders rely on them,
  /// so the formula must never change.
  void add_offsets(const Value& value, double* out) const {
    // Among indicators, a standard deviation of 1/8: a length of 1 in 64 outputs.
    const double range = means_.size() > 0 ? 0.01 : 0.433;
    if (value.is_gap()) return;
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
    const Index indicators = levels() == width_ ? width_ : width_ / 2;
    if (levels() == 2) {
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
  [[nodiscard]] Index levels() const { return categories_.class_count() + (has_pool_ ? 1 : 0); }

  Labels categories_;
  std::unordered_map<std::string, Index> level_of_folded_;
  std::map<double, Index> level_of_number_;
  std::set<Index> forgotten_;
  Matrix<double> means_;
  double gain_ = 0;
  bool has_pool_ = false;
  Index width_ = 0;
};

/// What was learned of one column. Only the coder that suits its type has any outputs, but
/// categories may be text too. Those outputs come last.
struct ColumnCoder {
  std::string name{};
  ColumnType type = ColumnType::number;
  NumberCoder numbers{};
  CategoryCoder categories{};
  std::shared_ptr<const TextCoder> text{};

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

  /// The cell's number; empty for a gap. Throws DataError, at `place()`, for anything else.
  template <std::invocable Where>
  [[nodiscard]] std::optional<double> number_in(const Value& value, const Where& place) const {
    const std::optional<double> number = numbers.read(value, type);
    if (number || value.is_gap()) return number;
    if (type == ColumnType::date && !numbers.dates.day_first &&
        InstantParser::parse(value.text(), true).value_or(Instant{}).has_date)
      fail<DataError>(place(), ", column ", quoted_text(name), ": ", quoted_text(value.text()),
                      " could have the day or the month first; set the day_first option");
    fail<DataError>(
        place(), ", column ", quoted_text(name), ": ", quoted_text(value.text()), " is not a ",
        type == ColumnType::number ? "finite number" : to_string(type),
        "; if it stands for a gap, name it in the missing option, and if the column holds "
        "something else, say so in the types option");
  }

  /// Fills `width()` outputs. See `TableCoders::is_literal`.
  template <std::invocable Where>
  void encode(const Value& value, bool is_literal, double* out, const Where& place) const {
    if (text) text->write(value.text(), out + width_without_text());
    if (type == ColumnType::text) return;
    if (!has_categories()) return numbers.write(number_in(value, place), out);
    const std::optional<Index> level = categories.level_of(value, type, !is_literal);
    categories.write(level, out);
    if ((!level || categories.means().size() > 0) && !is_literal)
      categories.add_offsets(value, out);
  }
};

}  // namespace mensura::detail
