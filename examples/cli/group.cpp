#include <mensura/evaluate/clustering.hpp>
#include <mensura/search/clustering.hpp>
#include <mensura/search/duplicates.hpp>

#include "commands.hpp"
#include "progress_bar.hpp"

// The commands that put rows into groups.

namespace cli {

Outcome cluster(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    DataFile& file = inputs.data_for(model, args.data);
    const Labels labels =
        file.has_labels() || !args.labels.empty() ? inputs.labels(file, args.labels) : Labels();
    const std::vector<Index> judged = inputs.rows_with_class(labels);
    const Labels truth = labels.select(judged);
    if (!args.clusters && judged.empty())
      throw mensura::OptionError("--clusters is required, since the rows have no classes to count");
    const ProgressBar bar(args, "cluster");
    const mensura::Clustering<S> found =
        mensura::KMeans{.clusters = args.clusters.value_or(truth.class_count()),
                        .restarts = args.restarts}
            .cluster(model.metric, rows_to_compare(model, file, inputs, control_from(args)),
                     bar.control());

    Result result{
        {"rows", file.size()}, {"clusters", found.centres.rows()}, {"inertia", found.inertia}};
    if (!found.has_converged) inputs.warn("k-means had not converged when it ran out of steps");
    if (!judged.empty()) {
      const Labels clusters = found.labels.select(judged);
      result.update(
          {{"normalized_mutual_information", normalized_mutual_information(clusters, truth)},
           {"adjusted_mutual_information", adjusted_mutual_information(clusters, truth)},
           {"adjusted_rand_index", adjusted_rand_index(clusters, truth)}});
    }
    const Labels ids = inputs.ids(file, args.labels);
    Listing listing{
        "assignments", {"row", "cluster", "distance"}, [found, ids](const Listing::Write& write) {
          for (Index row = 0; row < found.labels.size(); ++row) {
            Listing::Line line{row, found.labels.codes()[row], found.distances[row]};
            if (ids.size() > 0) line.emplace_back(ids[row]);
            write(line);
          }
        }};
    if (ids.size() > 0) listing.columns.emplace_back("id");
    return Outcome{result, listing};
  });
}

Outcome duplicates(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const DataFile& file = inputs.data_for(model, args.data);
    const ProgressBar bar(args, "duplicates");
    auto pairs = mensura::pairs_within(model.metric,
                                       rows_to_compare(model, file, inputs, control_from(args)),
                                       args.distance, bar.control());
    const std::vector<std::vector<Index>> groups = connected_groups(pairs);
    std::vector<Index> group_of(file.size(), -1);
    for (Index group = 0; group < std::ssize(groups); ++group) {
      for (const Index row : groups[group]) group_of[row] = group;
    }
    const Result result{{"rows", file.size()},
                        {"groups", groups.size()},
                        {"rows_in_groups", file.size() - std::ranges::count(group_of, -1)}};
    Listing listing{
        "pairs",
        {"first", "second", "distance", "group"},
        [pairs = std::move(pairs), group_of, ids = file.ids()](const Listing::Write& write) {
          for (const auto& [first, second, distance] : pairs) {
            Listing::Line line{first, second, distance, group_of[first]};
            if (ids.size() > 0) line.insert(line.end(), {ids[first], ids[second]});
            write(line);
          }
        }};
    if (file.has_ids()) listing.columns.insert(listing.columns.end(), {"first_id", "second_id"});
    return Outcome{result, listing};
  });
}

}  // namespace cli
