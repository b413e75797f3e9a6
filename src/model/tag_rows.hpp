#pragma once

#include <mensura/data/tags.hpp>

// Tags that come from several lists, each with its own numbers.

namespace mensura::detail {

using TagRows = std::vector<std::vector<Tags::Entry>>;

/// `tags`, followed by these `rows`.
Tags with_rows(Tags tags, const TagRows& rows);

/// Tags go by name if both sides have names, and else by number. It gives the tags of `more` as
/// those of `known`, which has no rows, and gains any new ones.
TagRows in_terms_of(Tags& known, const Tags& more);

/// These `rows`, without the names that none of them has, which may be another tenant's.
Tags with_own_names(const Tags& tags, std::span<const Index> rows);

}  // namespace mensura::detail
