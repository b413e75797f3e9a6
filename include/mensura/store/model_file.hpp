#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/joined.hpp>
#include <mensura/metric/kernel_metric.hpp>
#include <mensura/metric/low_rank_update.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/metric/network_metric.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/metric/robust_euclidean.hpp>
#include <mensura/metric/two_sided.hpp>
#include <mensura/store/file.hpp>
#include <mensura/store/metadata.hpp>
#include <mensura/store/npz.hpp>

namespace mensura {

/// The newest version of the model files. This library writes it, and reads every earlier one too.
inline constexpr int model_format_version = 4;

/// All that a model file holds.
template <Real S>
struct ModelFile {
  AnyMetric<S> metric;  ///< The metric. It takes encoded rows if the metadata has an encoder.
  Metadata metadata;    ///< The columns, the encoder, the vote and the notes.
  int format_version = model_format_version;  ///< The version of the file's format.
  bool saved_in_double = false;  ///< Whether the file is in double, whatever it was loaded in.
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
  if (kind == NetworkMetric<S>::kind) return NetworkMetric<S>::from_bundle(bundle);
  if (kind == RobustEuclidean<S>::kind) return RobustEuclidean<S>::from_bundle(bundle);
  if (kind == LowRankUpdate<S>::kind) return LowRankUpdate<S>::from_bundle(bundle);
  if (kind == TwoSided<S>::kind) {
    return TwoSided<S>(metric_from_bundle<S>(bundle.part("queries"), depth + 1),
                       metric_from_bundle<S>(bundle.part("documents"), depth + 1));
  }
  if (kind == Joined<S>::kind) {
    const RowVector<double> weights = bundle.vector<double>("weights");
    std::vector<typename Joined<S>::Part> parts;
    for (Index p = 0; p < weights.size(); ++p)
      parts.push_back(
          {metric_from_bundle<S>(bundle.part(concat("part", p)), depth + 1), weights[p]});
    return Joined<S>(std::move(parts));
  }
  using Any = AnyMetric<S>;
  if (kind == Normalized<Any>::kind)
    return Normalized(metric_from_bundle<S>(bundle.part("inner"), depth + 1));
  if (kind == Chain<Any, Any>::kind) {
    return Chain(metric_from_bundle<S>(bundle.part("first"), depth + 1),
                 metric_from_bundle<S>(bundle.part("second"), depth + 1));
  }
  fail<DataError>("the model's kind \"", kind, "\" is not one that this version of Mensura knows");
}

inline void check_metadata(const Metadata& metadata, Index inputs) {
  if (metadata.vote) check_vote(*metadata.vote);
  if (metadata.encoder) check_columns(metadata.encoder.outputs(), inputs, "the encoder's output");
  if (metadata.matcher) check_columns(metadata.matcher.outputs(), inputs, "the matcher's output");
  if (metadata.matcher && metadata.encoder)
    fail<DataError>("metadata: has both an encoder and a matcher");
  if (metadata.columns.empty()) return;
  if (metadata.encoder)
    fail<DataError>("metadata.columns: must be empty, since the encoder names the columns");
  check_columns(std::ssize(metadata.columns), inputs, "metadata.columns");
}

inline void set_vote(Bundle& bundle, const std::optional<Vote>& vote) {
  if (!vote) return;
  bundle.set_text("vote.rule", std::string(to_string(vote->rule)));
  if (vote->k) bundle.set_integer("vote.k", *vote->k);
  if (vote->temperature) bundle.set_number("vote.temperature", *vote->temperature);
  if (vote->smoothing) bundle.set_number("vote.smoothing", *vote->smoothing);
  if (vote->balanced) bundle.set_integer("vote.balanced", 1);
  if (!vote->wide) return;
  bundle.set_integer("vote.wide.predictions", vote->wide->predictions);
  bundle.set_number("vote.wide.share", vote->wide->share);
  bundle.set_number("vote.wide.temperature", vote->wide->temperature);
  bundle.set_number("vote.wide.adjustment", vote->wide->adjustment);
}

inline std::optional<Vote> vote_in(const Bundle& bundle) {
  if (!bundle.contains("vote.rule")) return std::nullopt;
  const std::string& rule = bundle.text("vote.rule");
  for (Vote vote : {Vote::majority(), Vote::soft(), Vote::centroid()}) {
    if (rule != to_string(vote.rule)) continue;
    if (bundle.contains("vote.k")) vote.k = bundle.integer("vote.k");
    if (bundle.contains("vote.temperature")) vote.temperature = bundle.number("vote.temperature");
    if (bundle.contains("vote.smoothing")) vote.smoothing = bundle.number("vote.smoothing");
    vote.balanced = bundle.contains("vote.balanced") && bundle.integer("vote.balanced") != 0;
    if (bundle.contains("vote.wide.predictions")) {
      vote.wide = {static_cast<Index>(bundle.integer("vote.wide.predictions")),
                   bundle.number("vote.wide.share"), bundle.number("vote.wide.temperature"),
                   bundle.number("vote.wide.adjustment")};
    }
    return vote;
  }
  fail<DataError>("the vote ", quoted_text(rule), " is not one that this version of Mensura knows");
}

inline Bundle with_metadata(Bundle bundle, const Metadata& metadata) {
  bundle.set_integer("format_version", model_format_version);
  if (!metadata.columns.empty())
    bundle.set("columns", {{std::ssize(metadata.columns)}, metadata.columns});
  for (const auto& [key, text] : metadata.notes) bundle.set_text("notes." + key, text);
  if (metadata.encoder) bundle.set_part("encoder", metadata.encoder.arrays());
  if (metadata.matcher) bundle.set_part("matcher", metadata.matcher.arrays());
  if (metadata.schema) bundle.set_part("schema", metadata.schema.arrays());
  if (!metadata.kept_columns.empty())
    bundle.set("kept_columns", {{std::ssize(metadata.kept_columns)}, metadata.kept_columns});
  if (metadata.calibration) bundle.set_part("calibration", metadata.calibration.arrays());
  set_vote(bundle, metadata.vote);
  return bundle;
}

inline Metadata metadata_in(const Bundle& bundle, Index inputs, const std::string& file) {
  Metadata metadata;
  if (bundle.contains("columns")) metadata.columns = bundle.texts("columns");
  const Bundle notes = bundle.part("notes");
  for (const auto& note : notes.arrays()) metadata.notes[note.first] = notes.text(note.first);
  metadata.encoder = {bundle.part("encoder"), inputs, file};
  metadata.matcher = {bundle.part("matcher"), inputs, file};
  metadata.schema = {bundle.part("schema"), 0, file};
  if (bundle.contains("kept_columns")) metadata.kept_columns = bundle.texts("kept_columns");
  metadata.calibration = {bundle.part("calibration"), 0, file};
  metadata.vote = vote_in(bundle);
  return metadata;
}

/// `metadata`, and what that leaves unsaid from the file that `metric` was loaded from.
template <Metric M>
Metadata with_loaded(Metadata metadata, const M& metric) {
  if constexpr (std::same_as<M, AnyMetric<typename M::Scalar>>) {
    const Metadata* const loaded = metric.loaded_with();
    if (loaded == nullptr) return metadata;
    if (metadata.columns.empty() && !metadata.encoder && !metadata.matcher && !metadata.schema)
      std::tie(metadata.columns, metadata.encoder, metadata.matcher, metadata.schema) =
          std::tie(loaded->columns, loaded->encoder, loaded->matcher, loaded->schema);
    metadata.notes.insert(loaded->notes.begin(), loaded->notes.end());
    if (metadata.kept_columns.empty()) metadata.kept_columns = loaded->kept_columns;
    if (!metadata.calibration) metadata.calibration = loaded->calibration;
    if (!metadata.vote) metadata.vote = loaded->vote;
  }
  return metadata;
}

/// All arrays of a model file.
template <Metric M>
Bundle model_bundle(const M& metric, const Metadata& given) {
  const Metadata metadata = with_loaded(given, metric);
  check_metadata(metadata, metric.input_dimension());
  Bundle bundle = bundle_of(metric);
  bundle.set_text("precision", std::same_as<typename M::Scalar, float> ? "float" : "double");
  return with_metadata(std::move(bundle), metadata);
}

/// Throws DataError for a version that is not from 1 to `newest`.
inline int checked_version(std::int64_t version, int newest) {
  if (version >= 1 && version <= newest) return static_cast<int>(version);
  fail<DataError>("has format version ", version, ", and this version of Mensura reads 1 to ",
                  newest, "; a newer one may read it");
}

template <Real S>
ModelFile<S> decode_model(const Bundle& bundle, const std::string& name) {
  try {
    const int version = checked_version(bundle.integer("format_version"), model_format_version);
    const AnyMetric<S> metric = metric_from_bundle<S>(bundle);
    ModelFile<S> file{metric, metadata_in(bundle, metric.input_dimension(), name), version,
                      bundle.text("precision") == "double"};
    check_metadata(file.metadata, file.metric.input_dimension());
    file.metric.set_loaded_with(std::make_shared<const Metadata>(file.metadata));
    return file;
  } catch (const Error& error) {
    fail<FileError>(name, ": ", error.what());
  }
}

inline bool is_in_double(const Bundle& model) {
  const auto precision = model.arrays().find("precision");
  return precision != model.arrays().end() &&
         precision->second == Array{{}, std::vector<std::string>{"double"}};
}

inline void check_written(std::ostream& out) {
  if (!out.flush()) fail<FileError>("the stream: cannot be written");
}

}  // namespace detail

/// Writes an uncompressed .npz file through `write_file`. Throws FileError, or DataError for a
/// model with a part that is the user's own.
template <Metric M>
void save(const M& metric, const std::filesystem::path& path, const Metadata& metadata = {}) {
  const std::string bytes = detail::encode_npz(detail::model_bundle(metric, metadata));
  write_file(path, [&](std::ostream& out) { out << bytes; });
}

/// Writes a model file to a stream.
template <Metric M>
void save(const M& metric, std::ostream& out, const Metadata& metadata = {}) {
  const std::string bytes = detail::encode_npz(detail::model_bundle(metric, metadata));
  detail::check_written(out.write(bytes.data(), std::ssize(bytes)));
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
template <std::convertible_to<InputFile> File>
std::variant<ModelFile<float>, ModelFile<double>> load_as_saved(const File& given) {
  const InputFile file = given;
  const Bundle bundle = detail::decode_model_archive(file);
  if (detail::is_in_double(bundle)) return detail::decode_model<double>(bundle, file.name());
  return detail::decode_model<float>(bundle, file.name());
}

/// The metric alone. Throws FileError if the file has an encoder, without which it is of no use.
template <Real S>
AnyMetric<S> load(const InputFile& file) {
  const ModelFile<S> model = load_with_metadata<S>(file);
  if (model.metadata.encoder || model.metadata.matcher)
    detail::fail<FileError>(
        file.name(),
        ": its metric takes encoded rows; load_with_metadata gives it with its encoder");
  return model.metric;
}

/// Reads a model file from a stream.
template <Real S>
AnyMetric<S> load(std::istream& in) {
  return load<S>(InputFile::from_stream(in, "the stream"));
}

}  // namespace mensura
