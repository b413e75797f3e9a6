#include <algorithm>

#include <mensura/evaluate/annotation.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/regression.hpp>
#include <mensura/evaluate/splits.hpp>

#include "commands.hpp"
#include "known_rows.hpp"

// The commands in which neighbours vote.

namespace cli {

namespace {

/// Queries are embedded so many at a time.
constexpr Index queries_per_batch = 3072;

/// A listing whose first column is a query's row. It gains a last one for that row's id, if there
/// are ids.
Listing with_ids(Listing listing, const Labels& ids) {
  if (ids.size() == 0) return listing;
  listing.columns.emplace_back("id");
  listing.make_lines = [make_lines = listing.make_lines, ids](const Listing::Write& write) {
    make_lines([&](Listing::Line line) {
      line.emplace_back(ids[line[0].get<Index>()]);
      write(line);
    });
  };
  return listing;
}

/// A line for each pair of a true and a predicted class that occurs.
Result describe(const mensura::ConfusionTable& table) {
  Result lines = Result::array();
  for (Index i = 0; i < table.counts.rows(); ++i) {
    for (Index j = 0; j < table.counts.cols(); ++j) {
      if (table.counts(i, j) > 0)
        lines.push_back({{"true", table.classes[i]},
                         {"predicted", table.classes[j]},
                         {"rows", table.counts(i, j)}});
    }
  }
  return lines;
}

/// The measures of the `judged` rows. `found` may have no probabilities.
Result judge(const mensura::ClassProbabilities& found, const Labels& truth,
             const std::vector<Index>& judged, const Arguments& args) {
  const Labels predicted = found.predicted.select(judged);
  const Labels right = truth.select(judged);
  Result result{{"error_percent", 100 * mensura::error_rate(predicted, right)},
                {"balanced_accuracy", mensura::balanced_accuracy(predicted, right)}};
  if (found.values.size() > 0) {
    const mensura::ClassProbabilities of_judged{
        found.classes, mensura::select_rows(found.values, judged), predicted};
    result["log_loss"] = mensura::log_loss(of_judged, right);
    if (right.class_count() > 1) result["auc"] = mensura::roc_auc(of_judged, right);
  }
  if (right.class_count() + predicted.class_count() <= (args.json ? 2000 : 10))
    result["confusion"] = describe(mensura::confusion_table(predicted, right));
  return result;
}

/// With the probability of the label, and with `has_all` that of each class.
Listing list_predictions(const mensura::ClassProbabilities& found, bool has_all) {
  Listing listing{"predictions", {"row", "label"}, [=](const Listing::Write& write) {
                    for (Index i = 0; i < found.predicted.size(); ++i) {
                      Listing::Line line{i, found.predicted[i]};
                      if (found.values.size() > 0) line.emplace_back(found.confidence(i));
                      for (Index c = 0; c < found.values.cols() && has_all; ++c)
                        line.emplace_back(found.values(i, c));
                      write(line);
                    }
                  }};
  if (found.values.size() > 0) listing.columns.emplace_back("probability");
  for (std::size_t c = 0; c < found.classes.size() && has_all; ++c)
    listing.columns.push_back("probability of " + found.classes[c]);
  return listing;
}

/// `listing` has a line for each of `rows`. It gains the nearest known rows of each.
template <Real S>
Listing with_neighbours(Listing listing,
                        const mensura::KnnClassifier<mensura::AnyMetric<S>>& classifier,
                        const mensura::FileRows<S>& rows, const RowNames& names,
                        const Arguments& args) {
  const Index count = std::min(
      {args.shown_neighbours.value_or(0), classifier.vote().voters(), classifier.index().size()});
  if (count == 0) return listing;
  for (Index n = 1; n <= count; ++n) {
    for (const std::string part : {"row", "label", "distance", "id"}) {
      if (part != "id" || names)
        listing.columns.push_back("neighbour_" + std::to_string(n) + '_' + part);
    }
  }
  listing.make_lines = [=, make_lines = listing.make_lines](const Listing::Write& write) {
    std::vector<mensura::Answer<S>> batch;
    make_lines([&](Listing::Line line) {
      const auto row = line[0].get<Index>();
      if (row % queries_per_batch == 0) {
        std::vector<Index> next(std::min(queries_per_batch, rows.rows() - row));
        std::iota(next.begin(), next.end(), row);
        batch = classifier.answers(batch_of(rows, next), control_from(args));
      }
      for (const auto& other : std::span(batch[row % queries_per_batch].neighbours).first(count)) {
        line.insert(line.end(), {other.id, other.label, other.distance});
        if (names) line.emplace_back(names[other.id]);
      }
      write(line);
    });
  };
  return listing;
}

/// Each row's target and spread; with several targets, a line for each.
Listing list_predictions(const mensura::Estimates& found) {
  const bool has_several = found.values.cols() > 1;
  Listing listing{"predictions", {"row", "value", "spread"}, [=](const Listing::Write& write) {
                    for (Index n = 0; n < found.values.size(); ++n) {
                      Listing::Line line{n / found.values.cols(), found.values(n),
                                         found.spreads(n)};
                      if (has_several) line.emplace_back(n % found.values.cols());
                      write(line);
                    }
                  }};
  if (has_several) listing.columns.emplace_back("target");
  return listing;
}

}  // namespace

Outcome classify(const Arguments& args, Inputs& inputs) {
  return with_known_rows(args, inputs, Supervision::labels, [&]<Real S>(KnownRows<S>& known) {
    const mensura::Control control = control_from(args);
    DataFile& queries = *known.queries;
    const auto classifier = classifier_for(known, args, inputs);
    const Labels& labels = classifier.labels();
    const mensura::Vote vote = classifier.vote();
    const bool has_truth = queries.has_labels() || !args.query_labels.empty();
    const Labels truth =
        has_truth ? inputs.labels(queries, args.query_labels).spelled_as(labels) : Labels();
    const mensura::FileRows<S> rows = rows_to_compare(known.model(), queries, inputs, control);

    // Probabilities take queries x classes of memory, so very many come only on request.
    const bool has_probabilities =
        args.probabilities || (vote.rule != mensura::Vote::Rule::majority &&
                               rows.rows() * labels.class_count() <= 1 << 25);
    mensura::ClassProbabilities found;
    in_batches(all_rows(rows.rows()), queries_per_batch, [&](std::span<const Index> batch) {
      const auto some = batch_of(rows, batch);
      const auto part =
          has_probabilities
              ? classifier.probabilities(some, control)
              : mensura::ClassProbabilities{.predicted = classifier.predict(some, control)};
      for (Index i = 0; i < some.rows(); ++i) found.predicted.push_back(part.predicted[i]);
      if (!has_probabilities) return;
      found.classes = part.classes;
      found.values.resize(rows.rows(), part.values.cols());  // Only the first time.
      found.values.middleRows(batch[0], some.rows()) = part.values;
    });

    Result result{{"rows", rows.rows()}, {"vote", to_string(vote.rule)}};
    if (const std::optional<double> threshold = classifier.threshold()) {
      result["threshold"] = *threshold;
      result["rejected"] = rows.rows() - std::ssize(found.predicted.rows_except({""}));
    }
    if (const std::vector<Index> judged = inputs.rows_with_class(truth); !judged.empty()) {
      result.update(judge(found, truth, judged, args));
      if (std::ranges::none_of(judged,
                               [&](Index row) { return labels.find(truth[row]).has_value(); }))
        inputs.warn("no label of the queries is a class of " +
                    (args.has_index ? args.model : args.data));
    }
    const Listing listing = with_ids(list_predictions(found, args.probabilities),
                                     inputs.ids(queries, args.query_labels));
    return Outcome{result, with_neighbours(listing, classifier, rows, known.names, args)};
  });
}

Outcome predict(const Arguments& args, Inputs& inputs) {
  return with_known_rows(args, inputs, Supervision::targets, [&]<Real S>(KnownRows<S>& known) {
    const mensura::Control control = control_from(args);
    DataFile& queries = *known.queries;
    known.file.vote = vote_for(known.file, args);
    const auto regressor = known.file.regressor(control);
    const mensura::FileRows<S> rows = rows_to_compare(known.model(), queries, inputs, control);

    const Matrix<double> zeros =
        Matrix<double>::Zero(rows.rows(), regressor.targets().values().cols());
    mensura::Estimates found{zeros, zeros};
    in_batches(all_rows(rows.rows()), queries_per_batch, [&](std::span<const Index> batch) {
      const auto [values, spreads] = regressor.estimates(batch_of(rows, batch), control);
      found.values.middleRows(batch[0], values.rows()) = values;
      found.spreads.middleRows(batch[0], values.rows()) = spreads;
    });

    Result result{{"rows", rows.rows()}, {"vote", to_string(regressor.vote().rule)}};
    if (!args.query_targets.empty() || (args.targets.empty() && queries.has_labels())) {
      const auto [judged, truth] = inputs.targets(queries, args.query_targets);
      if (!judged.empty())
        result["rmse"] =
            mensura::root_mean_square_error(mensura::select_rows(found.values, judged), truth);
    }
    return Outcome{result, with_ids(list_predictions(found), queries.ids())};
  });
}

Outcome annotate(const Arguments& args, Inputs& inputs) {
  return with_known_rows(args, inputs, Supervision::tags, [&]<Real S>(KnownRows<S>& known) {
    const mensura::Control control = control_from(args);
    const DataFile& queries = *known.queries;
    if (args.k) known.file.vote = mensura::Vote::majority(args.k);
    const auto annotator = known.file.annotator();
    const mensura::Tags& tags = annotator.tags();

    const mensura::FileRows<S> rows = rows_to_compare(known.model(), queries, inputs, control);
    mensura::Tags found(tags.tag_count(), tags.names());
    in_batches(all_rows(rows.rows()), queries_per_batch, [&](std::span<const Index> batch) {
      const mensura::Tags part = annotator.annotate(batch_of(rows, batch), args.top, control);
      for (Index i = 0; i < part.size(); ++i) found.push_back(part[i]);
    });

    Result result{{"rows", found.size()}};
    if (!args.query_tags.empty()) {
      const auto scores =
          mensura::evaluate_annotation(found, inputs.tags(queries, args.query_tags), args.top);
      result.update({{"precision", scores.precision},
                     {"recall", scores.recall},
                     {"f1", scores.f1},
                     {"untagged_rows", scores.untagged_rows}});
    }
    const auto make_lines = [found](const Listing::Write& write) {
      for (Index i = 0; i < found.size(); ++i) {
        for (const auto [tag, share] : found[i]) write({i, found.name(tag), share});
      }
    };
    return Outcome{result,
                   with_ids({"annotations", {"row", "tag", "vote"}, make_lines}, queries.ids())};
  });
}

}  // namespace cli
