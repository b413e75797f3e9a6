#pragma once

#include <memory>

#include <mensura/data/labels.hpp>

#include "text_table.hpp"

// Weka's attribute-relation file format, dense and sparse.

namespace mensura::detail {

/// Whether the first line that is no comment begins with @relation.
bool is_arff(TextCursor at);

void lay_out_arff(TextTable& table);

}  // namespace mensura::detail
