#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/mpi/team.hpp>
#include <mensura/table/encoder.hpp>

namespace mensura::detail {

/// One column's cells in these rows of every rank, one rank after another.
inline DataFrame::Column gathered_column(const DataFrame& table, const std::string& name,
                                         std::span<const Index> rows, const MpiTeam& team) {
  const DataFrame::Column* const own = table.rows() > 0 ? &table.column(name) : nullptr;
  std::vector<std::string> cells;  // Of each its number, and then its text.
  for (const Index row : rows)
    cells.insert(cells.end(), {Value((*own)[row].number()).text(), (*own)[row].text()});
  DataFrame::Column column;
  column.is_nominal = Shard{.team = &team}.sum(own != nullptr && own->is_nominal ? 1 : 0) > 0;
  for (const std::vector<std::string>& theirs : team.gather(cells)) {
    for (std::size_t i = 0; i < theirs.size(); i += 2)
      column.push_back(theirs[i].empty() ? Value::verbatim(theirs[i + 1])
                                         : Value(theirs[i + 1], parse_number(theirs[i])));
  }
  const std::vector<std::string> style{own != nullptr ? own->date_pattern : "",
                                       own != nullptr ? Value(own->day_first).text() : ""};
  for (const std::vector<std::string>& theirs : team.gather(style)) {
    if (!theirs[0].empty()) column.date_pattern = theirs[0];
    if (!theirs[1].empty()) column.day_first = theirs[1] == "true";
  }
  return column;
}

}  // namespace mensura::detail

namespace mensura::mpi {

/// `TableEncoder::fit` for the tables of all ranks, which must have the same columns unless they
/// are empty. Every rank gets the same encoder. It is that of one process for up to 4 million cells
/// or 20,000 rows; beyond that, it comes from a random sample of that size, which every rank holds.
/// Throws as `fit` does.
inline FittedEncoder fit_encoder(MPI_Comm communicator, const DataFrame& table,
                                 const EncoderOptions& options = {}) {
  const detail::MpiTeam team(communicator);
  return team.together([&] {
    std::vector<std::string> names;
    for (const auto& theirs : team.gather(table.rows() > 0 ? table.names() : names)) {
      if (names.empty()) names = theirs;
    }
    if (table.rows() > 0 && table.cols() != std::ssize(names))
      detail::fail<DataError>(table.source(), ": has ", table.cols(),
                              " columns, but the first rank with rows has ", names.size());
    const detail::Shard shard = team.shard_of(table.rows());
    const Index most = std::max<Index>(20000, (Index{1} << 22) / (std::ssize(names) + 1));
    std::vector<Index> rows;
    for (const Index row : detail::Random(0).sample(shard.total, std::min(shard.total, most))) {
      if (row >= shard.first && row < shard.first + table.rows()) rows.push_back(row - shard.first);
    }
    std::sort(rows.begin(), rows.end());

    DataFrame sample;
    sample.set_source("the ranks' rows");
    for (const std::string& name : names)
      sample.add(name, detail::gathered_column(table, name, rows, team));
    FittedEncoder fitted = TableEncoder::fit(sample, options);
    if (shard.total > most)
      fitted.report.notes.push_back(
          detail::concat("the encoder saw ", most, " of the ", shard.total, " rows"));
    std::vector<std::string> layout;
    for (const EncodedColumn& column : fitted.encoder.columns())
      layout.push_back(detail::concat(to_string(column.type), column.width));
    team.check_same(layout, "the encoder's options");
    return fitted;
  });
}

}  // namespace mensura::mpi
