#pragma once

#include <mensura/model/state.hpp>

// A model with a `Matcher` keeps the cells of its known rows, and an inverted index of their
// tokens.

namespace mensura::detail {

/// `earlier`, which may be null, and then these records, which have a column for each field.
inline std::shared_ptr<const RecordIndex> indexed(const MatcherParts& parts,
                                                  const RecordIndex* earlier,
                                                  const DataFrame& records,
                                                  const Control& control) {
  auto index =
      std::make_shared<RecordIndex>(earlier != nullptr ? *earlier : RecordIndex(parts.fields()));
  index->append(records, parts.all_columns(), Workers(control));
  index->weigh(parts.weights, Workers(control));
  return index;
}

/// Follows a load or a removal.
inline void index_records(const IndexContents& known, ModelState& state, const Control& control) {
  if (known.records && known.metadata.matcher)
    state.tokens = indexed(known.metadata.matcher->parts(), nullptr, *known.records, control);
}

/// `table` has the columns of the documents, or those of the queries.
inline void add_records(const MatcherParts& parts, const DataFrame& table, IndexContents& known,
                        ModelState& state, const Control& control) {
  const FieldColumns columns = parts.columns_of(table);
  DataFrame added;
  for (Index field = 0; field < parts.fields(); ++field) {
    DataFrame::Column column;
    for (Index row = 0; row < table.rows(); ++row)
      column.push_back(columns.cell(table, row, field));
    added.add(parts.name_of(field), std::move(column));
  }
  state.tokens = indexed(parts, state.tokens.get(), added, control);
  DataFrame all = known.records ? *known.records : added;
  if (known.records) all.append(added);
  all.set_source("the known rows");
  known.records = std::make_shared<const DataFrame>(std::move(all));
}

}  // namespace mensura::detail
