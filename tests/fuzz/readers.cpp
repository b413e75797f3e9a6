#include <cstdint>

#include <mensura/io/csv.hpp>
#include <mensura/io/model_file.hpp>

// A libFuzzer target for the three readers, told apart as a user's files would be. Any outcome but
// a result or a mensura::Error is a bug.

namespace mensura::fuzz {
namespace {

/// Makes an archive's checksums right again, so that mutations reach what lies behind them.
std::string with_checksums_mended(std::string bytes) {
  const auto field = [&](std::size_t at, std::size_t size) {
    return detail::read_unsigned(std::string_view(bytes).substr(std::min(at, bytes.size()), size));
  };
  for (std::size_t entry = 0; (entry = bytes.find("PK\1\2", entry + 1)) != std::string::npos;) {
    const std::size_t local = field(entry + 42, 4);
    const std::size_t start = local + 30 + field(entry + 28, 2) + field(local + 28, 2);
    if (entry + 46 > bytes.size() || start > bytes.size()) continue;
    std::string crc;
    detail::append_little_endian(
        crc, detail::crc32(std::string_view(bytes).substr(start, field(entry + 24, 4))), 4);
    bytes.replace(entry + 16, 4, crc);
  }
  bytes.resize(bytes.size() - std::min(bytes.size(), detail::npz_comment_size));
  return bytes + detail::npz_comment(bytes);
}

void read(const std::string& bytes) {
  if (bytes.starts_with("PK")) {
    const AnyMetric<float> metric =
        detail::decode_model<float>(with_checksums_mended(bytes), "model").metric;
    static_cast<void>(
        metric.embed(Matrix<float>(Matrix<float>::Ones(2, metric.input_dimension()))));
  } else if (bytes.starts_with(detail::npy_magic)) {
    detail::decode_npy(bytes, "array");
  } else {
    const Table table = Table::parse(bytes, "table");
    static_cast<void>(table.labels(table.label_column()));
    static_cast<void>(table.numbers<float>(table.feature_columns()));
  }
}

}  // namespace
}  // namespace mensura::fuzz

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  mensura::fuzz::read(std::string(data, data + size));
  return 0;
} catch (const mensura::Error&) {
  return 0;
}
