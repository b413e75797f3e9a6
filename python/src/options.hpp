#pragma once

#include <nanobind/stl/map.h>

#include <mensura/model/front_end.hpp>
#include <mensura/model/refine.hpp>

#include "inputs.hpp"

// From keyword arguments to the library's structs of options.

namespace bindings {

using mensura::Model;

inline std::optional<mensura::Precision> precision_from(const Keywords& given) {
  const auto name = given.get<std::string>("precision");
  if (!name) return std::nullopt;
  return static_cast<mensura::Precision>(
      mensura::place_among({"float32", "float64"}, *name, "the precision option"));
}

inline mensura::Method method_from(const Keywords& given) {
  const nb::dict settings = given.get<nb::dict>("settings").value_or(nb::dict());
  mensura::Record plain;
  for (const auto [name, value] : settings) {
    if (nb::isinstance<nb::str>(value)) plain[nb::str(name).c_str()] = nb::cast<std::string>(value);
  }
  mensura::Method method(given.get<std::string>("method").value_or(""), plain,
                         precision_from(given));
  for (const auto [name, value] : settings) {
    if (nb::isinstance<Model>(value)) {
      method = method.with(nb::str(name).c_str(), nb::cast<Model>(value));
    } else if (!nb::isinstance<nb::str>(value)) {
      method = method.with(nb::str(name).c_str(),
                           Matrix<double>(view_of(nb::cast<Array2<double>>(value))));
    }
  }
  return method;
}

inline std::optional<mensura::EncoderOptions> encoder_from(const Keywords& given) {
  using Types = std::map<std::string, std::string>;
  mensura::EncoderOptions options;
  for (const auto& [column, type] : given.get<Types>("types").value_or(Types()))
    options.types[column] = value_called(type, mensura::ColumnType::text, "the types option");
  given.take("missing", options.missing);
  given.take("day_first", options.day_first);
  if (const auto mark = given.get<std::string>("decimal"))
    options.decimal =
        mensura::place_among({".", ","}, *mark, "the decimal option") == 0 ? '.' : ',';
  if (options.types.empty() && options.missing.empty() && !options.day_first && !options.decimal)
    return std::nullopt;
  return options;
}

/// The known rows come afterwards, with `Model::add`.
inline mensura::FitOptions fit_options(const Keywords& given) {
  mensura::FitOptions options{
      .method = method_from(given), .encoder = encoder_from(given), .keep_rows = false};
  given.take("label", options.label);
  given.take("target", options.target);
  given.take("id", options.id);
  given.take("ignore", options.ignore);
  given.take("groups", options.groups);
  given.take("group_of_row", options.group_of_row);
  given.take("time", options.time);
  given.take("unlabelled", options.unlabelled);
  given.take("supervision", options.supervision);
  given.take("queries", options.queries);
  given.take("matches", options.matches);
  given.take("labelled", options.labelled);
  given.take("partition", options.partition);
  given.take("partitions", options.partitions);
  given.take("keep_columns", options.keep_columns);
  given.take("intervals", options.intervals);
  return options;
}

inline mensura::AddOptions add_options(const Keywords& given) {
  mensura::AddOptions options;
  given.take("label", options.label);
  given.take("target", options.target);
  given.take("id", options.id);
  given.take("supervision", options.supervision);
  given.take("ids", options.ids);
  given.take("ignore", options.ignore);
  given.take("group_of_row", options.group_of_row);
  given.take("keep_columns", options.keep_columns);
  given.take("replace", options.replace);
  given.take("partition", options.partition);
  given.take("partitions", options.partitions);
  return options;
}

inline mensura::PredictOptions predict_options(const Keywords& given) {
  mensura::PredictOptions options{.neighbours = 0};
  given.take("probabilities", options.probabilities);
  given.take("count", options.tags);
  given.take("neighbours", options.neighbours);
  given.take("coverage", options.coverage);
  given.take("classes", options.classes);
  given.take("reasons", options.reasons);
  given.take("partitions", options.partitions);
  return options;
}

inline mensura::SearchOptions search_options(const Keywords& given) {
  mensura::SearchOptions options;
  given.take("k", options.k);
  given.take("expand", options.expand);
  given.take("rerank", options.rerank);
  given.take("partitions", options.partitions);
  return options;
}

inline mensura::LinkOptions link_options(const Keywords& given) {
  mensura::LinkOptions options;
  given.take("threshold", options.threshold);
  given.take("reasons", options.reasons);
  given.take("one_to_one", options.one_to_one);
  given.take("documents", options.documents);
  given.take("id", options.id);
  given.take("partition", options.partition);
  given.take("partitions", options.partitions);
  return options;
}

inline mensura::VoteOptions vote_options(const Keywords& given) {
  mensura::VoteOptions vote;
  if (const auto name = given.get<std::string>("vote"))
    vote.rule = value_called(*name, mensura::Vote::Rule::centroid, "the vote option");
  given.take("k", vote.k);
  given.take("temperature", vote.temperature);
  given.take("smoothing", vote.smoothing);
  given.take("balanced", vote.balanced);
  return vote;
}

inline std::optional<Labels> labels_from(const Keywords& given, const char* name) {
  const auto texts = given.get<Texts>(name);
  return texts ? std::optional(Labels(*texts)) : std::nullopt;
}

inline mensura::RefineOptions refine_options(const Keywords& given) {
  mensura::RefineOptions options{.labels = labels_from(given, "labels")};
  if (const auto name = given.get<std::string>("rule"))
    options.rule = value_called(*name, mensura::Refinement::Rule::diagonal, "the rule option");
  given.take("strength", options.strength);
  given.take("keep_semidefinite", options.keep_semidefinite);
  given.take("flip", options.flip);
  given.take("cosine", options.cosine);
  given.take("rows", options.rows);
  return options;
}

inline mensura::RetrievalOptions retrieval_options(const Keywords& given) {
  mensura::RetrievalOptions options{.gallery_cameras = labels_from(given, "cameras"),
                                    .query_cameras = labels_from(given, "query_cameras"),
                                    .unlabelled = {""}};
  given.take("ks", options.ks);
  given.take("junk", options.junk);
  if (given.get<bool>("rerank") == true) options.rerank.emplace();
  return options;
}

}  // namespace bindings
