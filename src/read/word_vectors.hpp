#pragma once

#include <mensura/data/labels.hpp>

#include "text_table.hpp"

// The text files of GloVe, where each line has a word and its numbers, and of word2vec and
// fastText, where a line with the counts of words and of numbers comes first. A word may be any
// text, quotes and # included.

namespace mensura::detail {

inline Index count_words(std::string_view line) {
  Index count = 0;
  while (!take_word(line).empty()) ++count;
  return count;
}

struct VectorCounts {
  Index words;
  Index numbers;
};

inline std::optional<VectorCounts> parse_vector_counts(std::string_view line) {
  const std::optional<Index> words = parse_count(take_word(line));
  const std::optional<Index> numbers = parse_count(take_word(line));
  if (!words || !numbers || count_words(line) > 0 || *numbers > most_columns) return std::nullopt;
  return VectorCounts{*words, *numbers};
}

/// Whether the counts are there and fit the next line. Or else whether the first lines each have a
/// word of their own, mostly no number and not in quotes, and then two numbers or more.
inline bool are_word_vectors(TextCursor at) {
  TextCursor second = at;
  if (const auto counts = parse_vector_counts(second.take_line()))
    return counts->numbers > 1 && count_words(second.take_line()) == counts->numbers + 1;
  Labels words;
  Index plain_words = 0;
  while (words.size() < 64 && !at.rest.empty()) {
    std::string_view line = at.take_line();
    const std::string_view word = take_word(line);
    if (word.empty()) continue;
    words.push_back(word);
    plain_words += parse_number(word) || word[0] == '"' ? 0 : 1;
    if (count_words(line) < 2 || !line.starts_with(' ')) return false;
    while (!trimmed(line).empty()) {
      if (!parse_number(take_word(line))) return false;
    }
  }
  return words.size() > 1 && words.class_count() == words.size() && 2 * plain_words > words.size();
}

/// A few of GloVe's words hold blanks. Those end in no number, which tells them from a row too
/// long.
inline void cut_word_and_vector(std::string_view line, Index numbers, TextRecord& record) {
  const char* const start = line.data();
  std::string_view word = take_word(line);
  std::string_view rest = line;
  std::string_view last_part;
  for (Index spare = count_words(line) - numbers; spare > 0; --spare) last_part = take_word(rest);
  if (!last_part.empty() && !parse_number(last_part)) {
    word = {start, rest.data()};
    line = rest;
  }
  record.add(word, true);
  while (!(word = take_word(line)).empty()) record.add(word);
}

inline void lay_out_word_vectors(TextTable& table) {
  TextCursor at = table.body;
  const std::string_view first = at.take_line();
  const std::optional<VectorCounts> counts = parse_vector_counts(first);
  const Index numbers = counts ? counts->numbers : count_words(first) - 1;
  if (counts) table.body = at;
  if (numbers < 1 || numbers > std::ssize(table.body.rest))
    table.refuse(1, "the rows do not have as many numbers as this line declares");
  table.read_row = [numbers](TextCursor& cursor, TextRecord& record) {
    while (!cursor.rest.empty()) {
      record.restart(cursor.line);
      const std::string_view line = trimmed(cursor.take_line());
      if (line.empty()) continue;
      cut_word_and_vector(line, numbers, record);
      return true;
    }
    return false;
  };
  if (counts) {
    Index rows = 0;
    while (!at.rest.empty()) rows += trimmed(at.take_line()).empty() ? 0 : 1;
    if (rows != counts->words)
      table.refuse(1, "counts ", counts->words, " words, but ", rows,
                   " follow; if that is right, set the skip_lines option to 1");
  }
  table.names.resize(numbers + 1);
  table.layout.header = false;
  table.layout.skip_lines = table.body.line - 1;
  if (!table.layout.id && std::ranges::count(table.layout.ignore, "column 1") == 0 &&
      table.layout.label != "column 1")
    table.layout.id = "column 1";
}

}  // namespace mensura::detail
