#pragma once

#include <mensura/table/data_frame.hpp>

// Tables from the Arrow C data interface, which DuckDB, Polars, nanoarrow and Arrow itself export.
// Their header defines these structs.

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace mensura {

/// A copy of a record batch, which stays the caller's to release. A dictionary is a column of
/// declared categories, a struct's fields are named `outer.inner`, and lists of one length are
/// vectors. Throws DataError for a map, a union or a run-end encoding.
DataFrame from_arrow(const ArrowSchema& schema, const ArrowArray& batch);

/// The same for all batches that are left in a stream, which also stays the caller's to release.
DataFrame from_arrow(ArrowArrayStream& stream);

}  // namespace mensura
