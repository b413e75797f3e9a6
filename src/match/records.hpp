#pragma once

#include <mensura/system/parallel.hpp>
#include <mensura/table/data_frame.hpp>

#include "../instances/search.hpp"
#include "../table/cells.hpp"
#include "../text/vocabulary.hpp"

namespace mensura::detail {

/// What people type where a form demands a value: "unknown", or one digit or x over and over.
inline bool is_placeholder(std::string_view text) {
  constexpr std::size_t shortest_run = 5;
  constexpr std::array words{"unknown", "none", "not known", "not given", "tbd", "xxx", "xxxx"};
  if (std::ranges::any_of(words, [&](const char* word) { return is_word(text, word); }))
    return true;
  return std::ranges::any_of(std::string_view("09xX"), [&](char filler) {
    return std::ranges::count(text, filler) >= std::ptrdiff_t{shortest_run} &&
           text.find_first_not_of(std::string{filler} + "-()/. ") == std::string_view::npos;
  });
}

/// Where a table has the fields of a matcher.
struct FieldColumns {
  std::vector<std::string> names;  ///< Empty for a field that it lacks.
  GapMarks marks;
  bool is_before_format_4 = false;  ///< See `MatcherParts`.

  [[nodiscard]] Value cell(const DataFrame& table, Index row, Index field) const {
    return names[field].empty() ? Value() : marks.cell(table.column(names[field]), row);
  }

  /// The same in the spelling that is compared, whichever form the table came in.
  [[nodiscard]] Value compared(const DataFrame& table, Index row, Index field) const {
    Value value = by_value(cell(table, row, field));
    if (is_before_format_4) return value;
    if (is_placeholder(cell(table, row, field).text())) return {};
    std::string text = value.text();
    constexpr std::size_t date = 10;  // The length of an ISO date, which a time may follow.
    const bool has_time = text.size() >= 19 && text[4] == '-' && text[13] == ':' && text[16] == ':';
    if (!has_time) return value;
    text[date] = ' ';
    if (text.find_first_not_of(".0", 19) == std::string::npos) text.resize(19);
    return text.ends_with(" 00:00:00") ? text.substr(0, date) : text;
  }
};

/// The rows of a table as their tokens and numbers. A field is a column, by its place.
class Records {
 public:
  /// A token, by its number in a vocabulary, and a field that has it.
  struct Use {
    std::int32_t token;
    std::int32_t field;

    friend auto operator<=>(const Use&, const Use&) = default;
  };

  explicit Records(Index fields = 0) : fields_(fields) {}

  [[nodiscard]] Index size() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index fields() const { return fields_; }

  /// In ascending order.
  [[nodiscard]] std::span<const Use> operator[](Index row) const {
    return {uses_.data() + starts_[row], uses_.data() + starts_[row + 1]};
  }

  [[nodiscard]] std::optional<double> number(Index row, Index field) const {
    const double value = numbers_[row * fields_ + field];
    return value == no_number ? std::nullopt : std::optional(value);
  }

  /// A hash of each row's cells, by which it is known again in another table. Among rows with the
  /// same cells, it also tells which one it is. Their numbers here are the rows.
  [[nodiscard]] const Vocabulary& keys() const { return keys_; }

  /// Adds the rows of `table`.
  template <std::invocable<Token> NumberOf>
  void append(const DataFrame& table, const FieldColumns& columns, const NumberOf& number_of,
              const Workers& workers) {
    constexpr Index batch_rows =
        4096;  // Their tokens are found in parallel, and numbered in order.
    const Index before = size();
    numbers_.resize((before + table.rows()) * fields_, no_number);
    std::vector<std::vector<Token>> tokens;
    std::vector<std::uint64_t> hashes(std::min(batch_rows, table.rows()) * fields_);
    for_each_block(table.rows(), batch_rows, workers.serial(), [&](Block batch) {
      tokens.assign(batch.size * fields_, {});
      for_each_block(batch.size * fields_, 256, workers, [&](Block block) {
        for (Index n = block.first; n < block.first + block.size; ++n) {
          const Value cell = columns.compared(table, batch.first + n / fields_, n % fields_);
          const std::string text = cell.text();
          tokens[n] = tokens_of(text);
          hashes[n] = hash_of(std::span(text));
          numbers_[(before + batch.first) * fields_ + n] =
              cell.number().value_or(parse_boolean(text).value_or(no_number));
        }
      });
      for (Index n = 0; n < batch.size * fields_; ++n) {
        for (const Token token : tokens[n])
          uses_.push_back({number_of(token), static_cast<std::int32_t>(n % fields_)});
        if ((n + 1) % fields_ != 0) continue;
        starts_.push_back(std::ssize(uses_));
        add_key(hash_of(std::span(hashes).subspan(n + 1 - fields_, fields_)));
      }
      // Growing by doubling would at times hold them all twice.
      if (batch.index == 1)
        uses_.reserve(std::ssize(uses_) / size() * (before + table.rows()) * 5 / 4);
    });
    for_each_block(table.rows(), 256, workers, [&](Block block) {
      for (Index row = before + block.first; row < before + block.first + block.size; ++row)
        std::sort(uses_.begin() + starts_[row], uses_.begin() + starts_[row + 1]);
    });
  }

 private:
  static constexpr double no_number = -largest<double>;

  void add_key(std::uint64_t hash) {
    const std::int32_t first = keys_.find({hash});
    for (const Index row = keys_.size(); keys_.size() == row;)
      keys_.add({first < 0 ? hash : mixed_bits(hash + ++copies_[first])});
  }

  Index fields_;
  Vocabulary keys_;
  std::unordered_map<Index, std::uint64_t> copies_;  // Their count so far, by the first row.
  std::vector<Use> uses_;
  std::vector<Index> starts_{0};
  std::vector<double> numbers_;
};

using Uses = std::span<const Records::Use>;

/// The summed `weights` of the fields that have a token.
inline float field_sum(Uses of_token, std::span<const float> weights) {
  float sum = 0;
  for (const Records::Use use : of_token) sum += weights[use.field];
  return sum;
}

/// Removes the uses of the first token from `uses`, and returns them.
inline Uses take_token(Uses& uses) {
  std::size_t count = 1;
  while (count < uses.size() && uses[count].token == uses[0].token) ++count;
  return std::exchange(uses, uses.subspan(count)).first(count);
}

/// Calls `visit(token, its uses in a, its uses in b)` for each token of either record.
template <std::invocable<Index, Uses, Uses> Visit>
void for_tokens_of_both(Uses a, Uses b, const Visit& visit) {
  constexpr std::int32_t end = std::numeric_limits<std::int32_t>::max();
  while (!a.empty() || !b.empty()) {
    const std::int32_t of_a = a.empty() ? end : a[0].token;
    const std::int32_t of_b = b.empty() ? end : b[0].token;
    const Uses in_a = of_a <= of_b ? take_token(a) : Uses();
    visit(std::min(of_a, of_b), in_a, of_b <= of_a ? take_token(b) : Uses());
  }
}

/// For each of so many `tokens`, the count of the records that have it. Exact copies count once
/// `if_distinct`, since a thing is no commoner for being listed often.
inline std::vector<std::int32_t> count_records(const Records& records, Index tokens,
                                               bool if_distinct = true) {
  std::vector<std::int32_t> counts(tokens, 0);
  Vocabulary seen;
  for (Index row = 0; row < records.size(); ++row) {
    const Index before = seen.size();
    if (if_distinct && seen.add({hash_of(records[row])}) < before) continue;
    for (Uses uses = records[row]; !uses.empty();) ++counts[take_token(uses)[0].token];
  }
  return counts;
}

}  // namespace mensura::detail
