#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include <mensura/io/file.hpp>
#include <mensura/io/metadata.hpp>
#include <mensura/io/npz.hpp>
#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/kernel_metric.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/metric/normalized.hpp>

namespace mensura {

/// The version of the model files that this library writes. It reads this and every earlier one.
inline constexpr int model_format_version = 1;

/// All that a model file holds.
template <Real S>
struct ModelFile {
  AnyMetric<S> metric;
  Metadata metadata;
  int format_version = model_format_version;
  bool saved_in_double = false;
};

namespace detail {

template <Real S>
AnyMetric<S> metric_from_bundle(const Bundle& bundle, int depth = 0) {  // NOLINT(misc-no-recursion)
  if (depth > 32) fail<DataError>("the model's parts are nested more than 32 deep");
  const std::string& kind = bundle.text("kind");
  if (kind == Euclidean<S>::kind) return Euclidean<S>::from_bundle(bundle);
  if (kind == Mahalanobis<S>::kind) return Mahalanobis<S>::from_bundle(bundle);
  if (kind == Curvilinear<S>::kind) return Curvilinear<S>::from_bundle(bundle);
  if (kind == KernelMetric<S>::kind) return KernelMetric<S>::from_bundle(bundle);
  using Any = AnyMetric<S>;
  if (kind == Normalized<Any>::kind)
    return Normalized(metric_from_bundle<S>(bundle.part("inner"), depth + 1));
  if (kind == Chain<Any, Any>::kind) {
    return Chain(metric_from_bundle<S>(bundle.part("first"), depth + 1),
                 metric_from_bundle<S>(bundle.part("second"), depth + 1));
  }
  fail<DataError>("the model's kind \"", kind, "\" is not one that this version of Mensura knows");
}

inline void check_column_names(const Metadata& metadata, Index inputs) {
  if (metadata.columns.empty()) return;
  check_columns(std::ssize(metadata.columns), inputs, "metadata.columns");
}

template <Metric M>
std::string encode_model(const M& metric, const Metadata& metadata) {
  check_column_names(metadata, metric.input_dimension());
  Bundle bundle = bundle_of(metric);
  bundle.set_integer("format_version", model_format_version);
  bundle.set_text("precision", std::same_as<typename M::Scalar, float> ? "float" : "double");
  if (!metadata.columns.empty())
    bundle.set("columns", {{std::ssize(metadata.columns)}, metadata.columns});
  for (const auto& [key, text] : metadata.notes) bundle.set_text("notes." + key, text);
  return encode_npz(bundle);
}

template <Real S>
ModelFile<S> decode_model(const Bundle& bundle, const std::string& name) {
  try {
    const std::int64_t version = bundle.integer("format_version");
    if (version < 1 || version > model_format_version) {
      fail<DataError>("has format version ", version, ", and this version of Mensura reads 1 to ",
                      model_format_version, "; a newer one may read it");
    }
    ModelFile<S> file{metric_from_bundle<S>(bundle),
                      {},
                      static_cast<int>(version),
                      bundle.text("precision") == "double"};
    if (bundle.contains("columns")) file.metadata.columns = bundle.texts("columns");
    check_column_names(file.metadata, file.metric.input_dimension());
    const Bundle notes = bundle.part("notes");
    for (const auto& note : notes.arrays())
      file.metadata.notes[note.first] = notes.text(note.first);
    return file;
  } catch (const Error& error) {
    fail<FileError>(name, ": ", error.what());
  }
}
MENSURA_COMPILED(decode_model);

}  // namespace detail

/// Writes an uncompressed .npz file through `write_file`. Throws FileError, or DataError for a
/// model with a part that is the user's own.
template <Metric M>
void save(const M& metric, const std::filesystem::path& path, const Metadata& metadata = {}) {
  const std::string bytes = detail::encode_model(metric, metadata);
  write_file(path, [&](std::ostream& out) { out << bytes; });
}

template <Metric M>
void save(const M& metric, std::ostream& out, const Metadata& metadata = {}) {
  const std::string bytes = detail::encode_model(metric, metadata);
  if (!out.write(bytes.data(), std::ssize(bytes)).flush()) {
    detail::fail<FileError>("the stream: cannot be written");
  }
}

/// Reads a model saved in either precision, with its metadata. Throws FileError, also if it was
/// saved in double and float is too coarse for its rows.
template <Real S>
ModelFile<S> load_with_metadata(const InputFile& file) {
  return detail::decode_model<S>(detail::decode_model_archive(file), file.name());
}

/// Reads to the end of the stream.
template <Real S>
ModelFile<S> load_with_metadata(std::istream& in) {
  return load_with_metadata<S>(InputFile::from_stream(in, "the stream"));
}

/// Reads a model in the precision that it was saved in.
template <std::same_as<float> Narrow = float, std::same_as<double> Wide = double>
std::variant<ModelFile<Narrow>, ModelFile<Wide>> load_as_saved(const InputFile& file) {
  const Bundle bundle = detail::decode_model_archive(file);
  const auto precision = bundle.arrays().find("precision");
  if (precision != bundle.arrays().end() &&
      precision->second == Array{{}, std::vector<std::string>{"double"}})
    return detail::decode_model<Wide>(bundle, file.name());
  return detail::decode_model<Narrow>(bundle, file.name());
}

template <Real S>
AnyMetric<S> load(const InputFile& file) {
  return load_with_metadata<S>(file).metric;
}

template <Real S>
AnyMetric<S> load(std::istream& in) {
  return load_with_metadata<S>(in).metric;
}

}  // namespace mensura
