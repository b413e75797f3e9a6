#include "tag_rows.hpp"

namespace mensura::detail {
namespace {

/// The rows of `tags`, in which each tag has the number that `number_of` gives it.
template <std::invocable<std::int32_t> Number>
TagRows renumbered(const Tags& tags, const Number& number_of) {
  TagRows rows(tags.size());
  for (Index row = 0; row < tags.size(); ++row) {
    for (const auto [tag, value] : tags[row]) rows[row].push_back({number_of(tag), value});
  }
  return rows;
}

}  // namespace

Tags with_rows(Tags tags, const TagRows& rows) {
  for (const std::vector<Tags::Entry>& row : rows) tags.push_back(row);
  return tags;
}

TagRows in_terms_of(Tags& known, const Tags& more) {
  const bool by_name = !more.names().empty() && (known.tag_count() == 0 || !known.names().empty());
  Labels names(known.names());
  std::vector<std::int32_t> codes;
  for (std::int32_t tag = 0; tag < more.tag_count(); ++tag)
    codes.push_back(by_name ? names.add_class(more.name(tag)) : tag);
  if (by_name || more.tag_count() > known.tag_count())
    known = by_name ? Tags(names.class_count(), names.classes()) : Tags(more.tag_count());
  return renumbered(more, [&](std::int32_t tag) { return codes[tag]; });
}

Tags with_own_names(const Tags& tags, std::span<const Index> rows) {
  if (tags.names().empty()) return tags.select(rows);
  Labels used;
  TagRows own(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto [tag, value] : tags[rows[i]])
      own[i].push_back({used.add_class(tags.name(tag)), value});
  }
  return with_rows(Tags(used.class_count(), used.classes()), own);
}

}  // namespace mensura::detail
