#pragma once

#include <map>
#include <string>
#include <vector>

#include <mensura/io/file.hpp>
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

/// What a model file may hold beside the model.
struct Metadata {
  std::vector<std::string> columns{};  ///< The name of each input, or none.
  std::map<std::string, std::string> notes{};

  friend bool operator==(const Metadata&, const Metadata&) = default;
};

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
ModelFile<S> decode_model(std::string_view bytes, const std::string& name) {
  const Bundle bundle = decode_npz(bytes, name);
  if (!bundle.contains("format_version"))
    fail<FileError>(name, ": is an .npz archive, but no model file");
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

/// Reads a model saved in either precision, with its metadata. Throws FileError.
template <Real S>
ModelFile<S> load_with_metadata(const std::filesystem::path& path) {
  return detail::decode_model<S>(detail::read_file(path, detail::largest_npz), path.string());
}

/// Reads to the end of the stream.
template <Real S>
ModelFile<S> load_with_metadata(std::istream& in) {
  return detail::decode_model<S>(detail::read_to_end(in, "the stream", detail::largest_npz),
                                 "the stream");
}

template <Real S>
AnyMetric<S> load(const std::filesystem::path& path) {
  return load_with_metadata<S>(path).metric;
}

template <Real S>
AnyMetric<S> load(std::istream& in) {
  return load_with_metadata<S>(in).metric;
}

}  // namespace mensura
