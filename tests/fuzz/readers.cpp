#include <cstdint>

#include <mensura/model.hpp>
#include <mensura/read/supervision_files.hpp>
#include <mensura/store/accumulator_file.hpp>
#include <mensura/store/index_file.hpp>

// A libFuzzer target for the readers of every format, told apart as a user's files would be. Any
// outcome but a result or a mensura::Error is a bug.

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
    if (entry + 46 > bytes.size() || start > bytes.size() || field(entry + 10, 2) != 0) continue;
    std::string crc;
    detail::append_little_endian(
        crc, detail::crc32(std::string_view(bytes).substr(start, field(entry + 24, 4))), 4);
    bytes.replace(entry + 16, 4, crc);
  }
  return bytes;
}

template <class Read>
void attempt(const Read& read) try {
  static_cast<void>(read());
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right outcome
}

Matrix<float> ones(Index columns) { return Matrix<float>::Ones(2, columns); }

void read(const std::string& bytes) {
  const InputFile file =
      InputFile::from_bytes(bytes.starts_with("PK") ? with_checksums_mended(bytes) : bytes, "file");
  attempt([&] {
    const ModelFile<float> model = load_with_metadata<float>(file);
    if (const std::optional<TableEncoder>& encoder = model.metadata.encoder)
      attempt([&] { return encoder->encode(ones(std::ssize(encoder->columns()))); });
    return model.metric.embed(ones(model.metric.input_dimension()));
  });
  attempt([&] { return Model::load(file, {}, {.threads = 1}); });
  attempt([&] {
    const Control one_thread{.threads = 1};
    const auto known = load_index<float, std::string>(file, one_thread);
    const Matrix<float> query = ones(known.index.metric().input_dimension());
    attempt([&] { return known.classifier(one_thread).answers(query, one_thread); });
    attempt([&] { return known.regressor(one_thread).predict(query, one_thread); });
    return known.annotator().annotate(query, 2, one_thread);
  });
  attempt([&] {
    RkmlAccumulator<float> sums = load_accumulator<float>(file);
    sums.merge(RkmlAccumulator(sums));
    return sums.size();
  });
  attempt([&] { return detail::decode_npy(bytes, "array"); });
  // LIBSVM's largest index is within its limit, but a million columns make a run slow.
  for (std::size_t colon = 4; (colon = bytes.find(':', colon + 1)) != std::string::npos;) {
    if (detail::parse_count(std::string_view(bytes).substr(colon - 5, 5))) return;
  }
  attempt([&] { return read_labels(file); });
  DataFile data(file);
  // A few bytes of a sparse matrix may rightly stand for a million zeros.
  if (!data.is_table() && data.size() * data.rows<float>().cols() > 100'000) return;
  attempt([&] { return data.tags(); });
  attempt([&] { return read_ids(file, data); });
  attempt([&] { return read_labels(file, data); });
  attempt([&] { return detail::Rows(data.rows<float>()).read_all(); });
  attempt(
      [&] { return TableEncoder::fit(data.frame()).encoder.encode(data.frame(), {.threads = 1}); });
  attempt([&] { return data.labels(); });
  attempt([&] { return read_tags(file, data); });
  attempt([&] { return read_pairs(file, data); });
  attempt([&] { return read_matches(file, data, data); });
}

}  // namespace
}  // namespace mensura::fuzz

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mensura::fuzz::attempt([&] { mensura::fuzz::read(std::string(data, data + size)); });
  return 0;
}
