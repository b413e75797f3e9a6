#pragma once

#include <mensura/data/comparisons.hpp>
#include <mensura/data/matches.hpp>
#include <mensura/data/tags.hpp>
#include <mensura/read/data_file.hpp>

// Files that have an entry for each row of a `DataFile`. The entries go with the rows by id if
// both files have ids, and else in order. All throw FileError.

namespace mensura {

/// What a reader returns: `auto [labels, report] = read_labels(...)`.
template <class T>
struct FromFile {
  T value;            ///< What the file holds.
  FileReport report;  ///< How it was read, and any warnings.
};

/// Labels from an array of one column, from a table's label column, or one to a line. A row that
/// has no class gets an empty label.
FromFile<Labels> read_labels(const InputFile& file, const CsvOptions& options = {});

/// The same for the rows of `data`. `CsvOptions::label` may name a column of either file.
FromFile<Labels> read_labels(const InputFile& file, const DataFile& data, CsvOptions options = {});

/// The camera of each row of `data`, as `read_labels` but from the column called `camera`, `cam` or
/// `camid` if there is one.
FromFile<Labels> read_cameras(const InputFile& file, const DataFile& data, CsvOptions options = {});

/// An id for each row of `data`, in order: from an array, one to a line, or from a table's id
/// column.
FromFile<Labels> read_ids(const InputFile& file, const DataFile& data,
                          const CsvOptions& options = {});

/// The same for a list of any length.
FromFile<Labels> read_ids(const InputFile& file, const CsvOptions& options = {});

/// All the numbers in a file of any format.
template <Real S>
FromFile<Matrix<S>> read_matrix(const InputFile& file, const CsvOptions& options = {});

/// Real targets, from a table or an array of rows x targets.
FromFile<Targets> read_targets(const InputFile& file, const DataFile& data,
                               const CsvOptions& options = {});

/// From rows x tags, where a table's header names the tags; or from a list of each row's tags,
/// on a line or in a column called tags.
FromFile<Tags> read_tags(const InputFile& file, const DataFile& data,
                         const CsvOptions& options = {});

/// Pairs of the rows of `data`, from the columns first, second, similar (1, yes or true; 0, -1, no
/// or false; blank to leave it out) and perhaps weight. Columns go by those names, and otherwise in
/// that order. Rows go by their number from 0, or by their id if `data` has ids.
FromFile<Pairs> read_pairs(const InputFile& file, const DataFile& data,
                           const CsvOptions& options = {});

/// The same from the columns anchor, positive, negative and perhaps weight.
FromFile<Triplets> read_triplets(const InputFile& file, const DataFile& data,
                                 const CsvOptions& options = {});

/// The same from the columns near_first, near_second, far_first, far_second and perhaps weight.
FromFile<Quadruplets> read_quadruplets(const InputFile& file, const DataFile& data,
                                       const CsvOptions& options = {});

/// For each query, the document that is the query itself, or -1: the one with its id. If that is a
/// number, as in two tables that each count their rows, the inputs must be equal too.
std::vector<Index> own_documents(const DataFile& queries, const DataFile& documents);

/// From a table or an array of query, document and perhaps grade; or from TREC qrels. Columns go by
/// those names or their usual others, such as query-id, corpus-id and score, and otherwise in that
/// order. Rows go by their number from 0, or by their id if their file has ids. The result
/// knows the judged documents that are absent, and the queries that are documents too.
FromFile<Matches> read_matches(const InputFile& file, const DataFile& queries,
                               const DataFile& documents, const CsvOptions& options = {});

}  // namespace mensura
