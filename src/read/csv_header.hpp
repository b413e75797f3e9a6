#pragma once

#include <mensura/data/labels.hpp>

#include "../table/dates.hpp"
#include "csv_dialect.hpp"

// Whether a table's first line names its columns. It is compared with the lines below it.

namespace mensura::detail {

/// With fewer rows below it, a first line of numbers may look unlike them by chance.
inline constexpr std::size_t fewest_rows_to_judge_a_header = 8;

/// Whether headers often have this text, and rows seldom: as "city", "customer_id" and "First
/// Name".
inline bool is_usual_name(std::string_view text) {
  constexpr std::string_view endings =
      " id ids name names code key no number date time url path file text type ";
  constexpr std::string_view words =
      " address answer author authors brand category city class comment company country "
      "description "
      "email embedding filename image label labels manufacturer message phone product question "
      "sentence surname tag tags target timestamp title user vector year ";
  const std::string whole = lower_case(text);
  const std::string last = ' ' + whole.substr(whole.find_last_of("_ -.") + 1) + ' ';
  const bool is_one_name = whole.find(' ') == std::string::npos;
  return std::ranges::none_of(text, is_digit) && last.size() > 2 &&
         (endings.find(last) != std::string_view::npos ||
          (is_one_name && words.find(last) != std::string_view::npos) || text.ends_with("Id") ||
          text.ends_with("Name"));
}

enum class FirstLine : std::uint8_t {
  row,
  unclear,
  lone_words,     ///< Text above other text, with no sign either way.
  likely_header,  ///< By how it differs from the rows. A known count of those overrules it.
  header,
};

class HeaderJudge {
 public:
  /// Judges the first of `lines`, which it borrows.
  HeaderJudge(std::span<const SampledRecord> lines, const CsvDialect& dialect)
      : first_(lines.front()), below_(lines.subspan(1)), dialect_(dialect) {
    for (Index j = 0; j < first_.used; ++j) {
      const std::optional<double> number = value_in(first_, j);
      number ? weigh_number(j, *number) : weigh_text(j);
    }
  }

  /// Text above a column of numbers is a name. Where the line has no other names than numbers, such
  /// as wavelengths or pandas' 0, 1, 2, it takes two of three signs:
  /// - its text, or its gap, is none of its column's classes;
  /// - its numbers form a sequence, as those of most rows do not;
  /// - they are unlike those of their columns.
  [[nodiscard]] FirstLine verdict() const {
    const Index count = std::ssize(numbers_);
    if (has_label_name_ || (names_ > 0 && count == 0) || (names_ > 1 && names_ >= count))
      return FirstLine::header;
    if (count == 0) return verdict_on_words();
    if (below_.empty()) return FirstLine::row;
    const bool is_sequence = forms_sequence();
    if (first_[0].empty() && counts_from_zero()) return FirstLine::header;  // Beside pandas' index.
    const bool has_odd_text = names_ > 0 || has_lone_class() || first_[0].empty();
    const bool has_rows = below_.size() >= fewest_rows_to_judge_a_header;
    const bool is_unlike = has_rows && 2 * unlike_numbers_ > count;
    const int signs = (has_odd_text ? 1 : 0) + (is_sequence ? 1 : 0) + (is_unlike ? 1 : 0);
    if (has_rows && signs >= 2 && (names_ == 0 || is_sequence)) return FirstLine::likely_header;
    if (names_ > 0 || (count >= 3 && is_sequence && (signs >= 2 || counts_from_zero())))
      return FirstLine::unclear;
    const bool is_far = is_unlike && far_numbers_ == count;
    return signs >= 2 || is_far ? FirstLine::unclear : FirstLine::row;
  }

 private:
  /// A word that comes again in its column is a value. One that does not is a name if it is a usual
  /// one, or if the words below it do repeat.
  [[nodiscard]] FirstLine verdict_on_words() const {
    if (usual_names_ > repeated_)
      return first_.used > 1 ? FirstLine::header : FirstLine::likely_header;
    if (lone_texts_ == 0 || repeated_ > 0) return FirstLine::row;
    return has_lone_class() ? FirstLine::likely_header : FirstLine::lone_words;
  }

  [[nodiscard]] bool has_lone_class() const {
    return std::ranges::any_of(above_classes_,
                               [&](Index j) { return !occurs_below(j, first_[j]); });
  }

  static bool is_value(const SampledRecord& record, Index j) {
    return looks_numeric(record[j]) || parse_boolean(record[j]) ||
           InstantParser::parse(record[j], true) || InstantParser::parse(record[j], false) ||
           (j < record.width() && is_vector(record.cells[j]));
  }

  static std::optional<double> value_in(const SampledRecord& record, Index j) {
    for (const char decimal : {'.', ','}) {
      if (const auto value = parse_number(record[j], decimal)) return value;
    }
    const auto grouped = parse_local_number(record[j], '.', true);
    return grouped ? grouped : parse_local_number(record[j], ',', true);
  }

  void weigh_number(Index j, double number) {
    double least = largest<double>;
    double greatest = -largest<double>;
    std::size_t fractions = 0;
    for (const SampledRecord& record : below_) {
      const double value = value_in(record, j).value_or(number);
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      fractions += record[j].find_first_of(".,") != std::string_view::npos ? 1 : 0;
    }
    const bool is_far = std::max(least - number, number - greatest) > greatest - least;
    const bool is_only_whole =
        fractions == below_.size() && first_[j].find_first_of(".,") == std::string_view::npos;
    far_numbers_ += is_far ? 1 : 0;
    unlike_numbers_ += is_far || is_only_whole ? 1 : 0;
    numbers_.push_back(number);
    positions_.push_back(j);
  }

  void weigh_text(Index j) {
    const std::string_view text = first_[j];
    if (text.empty() || is_value(first_, j)) return;
    Index values = 0;
    Index repeats = 0;
    Labels classes;
    for (const SampledRecord& record : below_) {
      values += is_value(record, j) ? 1 : 0;
      repeats += record[j] == text ? 1 : 0;
      classes.push_back(record[j]);
    }
    if (repeats > 0 && 2 * values < std::ssize(below_)) {
      ++repeated_;
      return;
    }
    has_label_name_ = has_label_name_ || is_label_name(text);
    if (2 * values >= std::ssize(below_)) {
      const bool is_gap = marks_missing_value(text) || is_word(text, "inf") ||
                          is_word(text, "-inf") || is_word(text, "-nan") || text == "-" ||
                          text == ".";
      names_ += is_gap ? 0 : 1;
      return;
    }
    ++lone_texts_;
    const bool has_digit = std::ranges::any_of(text, is_digit);  // As in user17.
    const bool is_above_prose = below_.size() >= fewest_rows_to_judge_a_header &&
                                std::ranges::all_of(below_, [&](const SampledRecord& record) {
                                  return record[j].size() > 2 * text.size();
                                });
    usual_names_ += is_usual_name(text) || (!has_digit && is_above_prose) ? 1 : 0;
    // Where other texts stand alone too, this one may by chance.
    const auto is_alone = [](const std::vector<Index>& rows) { return rows.size() == 1; };
    const bool has_rare_classes = below_.size() >= fewest_rows_to_judge_a_header &&
                                  std::ranges::any_of(classes.rows_by_class(), is_alone);
    if (2 * classes.class_count() <= classes.size() && !has_rare_classes &&
        above_classes_.size() < 8)
      above_classes_.push_back(j);
  }

  /// In the whole file.
  [[nodiscard]] bool occurs_below(Index j, std::string_view text) const {
    TextCursor at = below_.front().start;
    TextRecord record;
    for (CsvDialect::Flaws flaws; dialect_.read(at, record, flaws);) {
      if (j < std::ssize(record.cells) && record.cells[j].text == text) return true;
    }
    return false;
  }

  [[nodiscard]] bool counts_from_zero() const {
    for (std::size_t i = 0; i < numbers_.size(); ++i) {
      if (numbers_[i] != static_cast<double>(i)) return false;
    }
    return true;
  }

  /// Whether each is above the last, or each below it.
  static bool is_monotonic(const std::vector<double>& values) {
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i] == values[i - 1] || (values[i] > values[i - 1]) != (values[1] > values[0]))
        return false;
    }
    return true;
  }

  [[nodiscard]] bool forms_sequence() const {
    const std::vector<double>& x = numbers_;
    if (counts_from_zero() && x.size() >= 2) return true;
    if (x.size() < 3 || !is_monotonic(x)) return false;
    const bool has_even_steps = std::abs(x[2] - 2 * x[1] + x[0]) < 1e-6 * std::abs(x[1] - x[0]);
    std::size_t monotonic_rows = 0;
    std::vector<double> row(x.size());
    for (const SampledRecord& record : below_) {
      for (std::size_t i = 0; i < row.size(); ++i)
        row[i] = value_in(record, positions_[i]).value_or(0);
      monotonic_rows += is_monotonic(row) ? 1 : 0;
    }
    return (has_even_steps && has_lone_class()) ||
           ((has_even_steps || x.size() >= 6) && 2 * monotonic_rows < below_.size());
  }

  const SampledRecord& first_;
  std::span<const SampledRecord> below_;
  CsvDialect dialect_;
  bool has_label_name_ = false;
  Index names_ = 0;                   // Text above a column of numbers.
  Index lone_texts_ = 0;              // Text above other text, which the sample does not repeat.
  Index usual_names_ = 0;             // Such text that headers often have, or that is far shorter.
  std::vector<Index> above_classes_;  // The columns where it stands above texts that repeat.
  Index repeated_ = 0;                // Text that comes again below.
  std::vector<double> numbers_;
  std::vector<Index> positions_;
  Index far_numbers_ = 0;     // Further outside their column's range than that is wide.
  Index unlike_numbers_ = 0;  // Those, and whole numbers above nothing but fractions.
};

}  // namespace mensura::detail
