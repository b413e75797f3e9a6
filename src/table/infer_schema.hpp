#pragma once

#include <mensura/data/ballots.hpp>
#include <mensura/data/relations.hpp>
#include <mensura/table/fit_table.hpp>
#include <mensura/table/schema.hpp>

// Gives each column of a training table its role, its type and its spelling. A name counts only
// where an option gives it, and for the conventions that docs/tables.md lists.

namespace mensura::detail {

/// The columns that the user names. They must be in the table.
struct SchemaOptions {
  std::optional<std::string> label{};
  std::optional<std::string> target{};
  std::optional<std::string> id{};
  std::optional<std::string> groups{};
  std::optional<std::string> time{};
  std::optional<std::string> partition{};
  std::vector<std::string> ignore{};
  std::vector<std::string> unlabelled{};
  EncoderOptions cells{};
  bool seeks_relations = true;  ///< Whether groups and a time are sought, if none are named.
  Workers workers = 1;          ///< They may stop the inference.
};

/// What is known of some rows of a table.
struct KnownOutcomes {
  std::vector<Index> rows{};      ///< Ascending.
  MeanSupervision supervision{};  ///< With an entry for each of those, or none.
};

std::optional<Ballots> ballots_of(MeanSupervision supervision);

/// Only the roles that the options give, and that of a column called id. All else is an input of
/// text.
Schema named_roles(const DataFrame& table, const SchemaOptions& options);

/// The table's decimal marks must be settled. Throws DataError where the values leave two readings
/// that differ in their result.
Schema infer_schema(const DataFrame& table, const SchemaOptions& options,
                    const KnownOutcomes& known);

/// For an encoder alone: types, but no roles beyond what numbers the rows or can carry nothing.
/// `ballots` may be null.
Schema infer_inputs(const DataFrame& table, const Ballots* ballots, const EncoderOptions& options);

Warning unused_id(const std::string& name);

/// One for each column that the user did not ask to leave out.
std::vector<Warning> left_out_warnings(const Schema& schema, const EncoderOptions& options);

/// The groups and the times of these `rows`, as far as `table` has their columns.
Relations relations_in(const DataFrame& table, const Schema& schema, std::span<const Index> rows);

}  // namespace mensura::detail
