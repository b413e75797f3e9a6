#pragma once

#include "row_finder.hpp"
#include "tag_lists.hpp"

// Text with a line for each row: its id, its label, or its tags.

namespace mensura::detail {

std::vector<std::string_view> lines_of(TextCursor at);

/// Quotes are part of an id, unless a CSV writer would have put them there: around every line, or
/// around a comma or a quote.
Labels ids_on(std::span<const std::string_view> lines);

/// Takes each whole line for one label, unless the lines are plainly a table: they have a header,
/// each has its own id, or they are all numbers. Of the separators, only a blank is likely to occur
/// within every label.
void prefer_whole_lines(TextTable& text);

/// Whether text has each row's tags by name, rather than a table of rows x tags: if it is mostly
/// words, or if no number repeats within a line and either the lines differ in length or it is a
/// .txt file.
bool lists_tags(const InputFile& file, const TextTable& text);

/// The separator of a header that has a column of tags beside others.
std::optional<char> separator_of_tag_table(std::string_view first_line);

/// Each line may begin with its row's id.
Tags tags_on(std::span<const std::string_view> lines, const DataFile& data,
             const std::string& file);

}  // namespace mensura::detail
