#pragma once

#include <filesystem>
#include <string_view>

#include <mensura/table/column_type.hpp>

namespace mensura {

/// Writes an SVG chart with a bar for each of the 24 largest shares, and one for the rest, through
/// `write_file`.
void write_bar_chart(const std::filesystem::path& path, const Explanation& explanation,
                     std::string_view title = "Share of the squared distance");

}  // namespace mensura
