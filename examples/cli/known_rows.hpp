#pragma once

#include <mensura/core/selected_rows.hpp>
#include <mensura/io/index_file.hpp>

#include "inputs.hpp"
#include "progress_bar.hpp"

// The rows that queries are set against: from an index file, or from MODEL and DATA.

namespace cli {

/// What a command takes from DATA beside its rows.
enum class Supervision : std::uint8_t { none, labels, targets, tags, any };

/// The ids of some rows of a file, if they have any.
struct RowNames {
  std::vector<Index> rows{};  ///< Ascending.
  Labels ids{};

  explicit operator bool() const { return ids.size() > 0; }

  const std::string& operator[](Index row) const {
    return ids[std::ranges::lower_bound(rows, row) - rows.begin()];
  }
};

template <Real S>
struct KnownRows {
  mensura::IndexFile<S> file;  ///< A row's id here is its place in DATA.
  RowNames names{};
  DataFile* queries = nullptr;

  [[nodiscard]] mensura::ModelFile<S> model() const { return {file.index.metric(), file.metadata}; }
};

template <Real S>
KnownRows<S> load_known_rows(const Arguments& args, Inputs& inputs) {
  const mensura::InputFile& input = inputs.open(args.model);
  if (mensura::index_info(input).id_type == mensura::IdType::numbers)
    return {mensura::load_index<S>(input, control_from(args))};
  const auto named = mensura::load_index<S, std::string>(input, control_from(args));
  KnownRows<S> known{{named, named.index.numbered()}};
  known.names = {known.file.index.ids(), Labels(named.index.ids())};
  return known;
}

/// Leaves out junk, and rows that lack a real target.
template <Real S>
KnownRows<S> embed_known_rows(const mensura::ModelFile<S>& model, const Arguments& args,
                              Inputs& inputs, Supervision wanted) {
  DataFile& data = inputs.data_for(model, args.data);
  DataFile* const queries = args.queries.empty() ? nullptr : &inputs.data_for(model, args.queries);
  if (wanted == Supervision::any) {
    wanted = data.has_labels() || !args.labels.empty() ? Supervision::labels : Supervision::none;
    if (args.target || !args.targets.empty()) wanted = Supervision::targets;
    if (!args.tags.empty()) wanted = Supervision::tags;
  }
  mensura::IndexContents contents{model.metadata};
  std::vector<Index> kept = all_rows(data.size());
  if (wanted == Supervision::labels || !args.junk.empty()) {
    const Labels labels = inputs.labels(data, args.labels);
    kept = labels.rows_except(args.junk);
    contents.labels = labels.select(kept);
  } else if (wanted == Supervision::targets) {
    if (args.targets.empty() && !data.has_labels())
      throw mensura::OptionError(data.report().name +
                                 ": has no column of targets; give --target or --targets");
    auto [rows, targets] = inputs.targets(data, args.targets);
    kept = std::move(rows);
    contents.targets = std::move(targets);
  } else if (wanted == Supervision::tags) {
    if (args.tags.empty()) throw mensura::OptionError("--tags is required; see --help");
    contents.tags = inputs.tags(data, args.tags);
  }

  const RowNames names{all_rows(data.size()), inputs.ids(data, args.labels)};
  std::vector<Index> left_out;
  std::ranges::set_difference(names.rows, kept, std::back_inserter(left_out));
  const mensura::Control control = control_from(args);
  mensura::NeighbourIndex index(model.metric, rows_to_compare(model, data, inputs, control),
                                control);
  index.remove(left_out);
  return {{std::move(contents), std::move(index)}, names, queries};
}

/// Calls `run(KnownRows<S>&)`, by default in the precision of the model or the index.
template <class Run>
Outcome with_known_rows(const Arguments& args, Inputs& inputs, Supervision wanted, const Run& run) {
  if (!args.has_index) {
    return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
      KnownRows<S> known = embed_known_rows(model, args, inputs, wanted);
      return run(known);
    });
  }
  return in_precision(args, mensura::index_info(inputs.open(args.model)).saved_in_double,
                      [&]<Real S>(S) {
                        KnownRows<S> known = load_known_rows<S>(args, inputs);
                        if (!args.queries.empty())
                          known.queries = &inputs.data_for(known.model(), args.queries);
                        return run(known);
                      });
}

/// The vote that the flags ask for, as a change to the index's or else to the model's.
inline mensura::Vote vote_for(const mensura::IndexContents& file, const Arguments& args) {
  const bool suits = file.vote && (!args.vote || *args.vote == to_string(file.vote->rule));
  return vote_from(args, suits ? file.vote : file.metadata.vote);
}

/// With the vote and the threshold that the flags ask for.
template <Real S>
mensura::KnnClassifier<mensura::AnyMetric<S>> classifier_for(KnownRows<S>& known,
                                                             const Arguments& args,
                                                             Inputs& inputs) {
  const mensura::Control control = control_from(args);
  known.file.vote = vote_for(known.file, args);
  if (args.threshold) known.file.threshold = args.threshold;
  auto classifier = known.file.classifier(control);
  if (args.keep && args.held_out.empty()) {
    classifier.calibrate_threshold(*args.keep, control);
  } else if (args.keep) {
    const DataFile& held_out = inputs.data_for(known.model(), args.held_out);
    classifier.calibrate_threshold(held_out.rows<S>(), *args.keep, control);
  }
  return classifier;
}

}  // namespace cli
