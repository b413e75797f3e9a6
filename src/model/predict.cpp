#include <mensura/model/front_end.hpp>

#include "reasons.hpp"
#include "state.hpp"

// `Model::predict`.

namespace mensura {
namespace detail {
namespace {

template <Real S>
bool can_vote(const Partition<S>* partition) {
  return partition != nullptr &&
         partition->labelled() + partition->targets.size() + partition->tags.size() > 0;
}

/// From the known rows, each left out in turn. That is fair only if the metric has not seen their
/// targets.
template <Real S>
Calibration calibrate_on_known_rows(const KnownRows<S>& known, const ModelState& state,
                                    const Control& control) {
  const Vote vote = state.usual_vote();
  HeldOutVotes all;
  Matrix<double> targets(state.size, known.partitions[0]->targets[0].size());
  Index first = 0;
  known.partitions.for_each([&](const auto& partition) {
    const Targets own(partition->targets_matrix());
    std::vector<Index> rows = rows_to_leave_out(own.size(), {});
    rows.resize(std::min(std::ssize(rows), ceil_divide(most_left_out * own.size(), state.size)));
    HeldOutVotes votes = left_out_votes(partition->index(), own, partition->relations(), rows, vote,
                                        Workers(control));
    for (const Index row : votes.rows) all.rows.push_back(first + row);
    for (Poll& poll : votes.polls) {
      for (Index& row : poll.rows) row += first;
      all.polls.push_back(std::move(poll));
    }
    targets.middleRows(std::exchange(first, first + own.size()), own.size()) = own.values();
  });
  return Calibration::of(all, vote, Targets(targets), state.is_partitioned());
}

/// Those that an interval must satisfy. Throws DataError unless some hold for the known rows.
template <Real S>
std::vector<const Calibration*> calibrations_of(const KnownRows<S>& known, const ModelState& state,
                                                const Control& control) {
  if (!state.no_targets || state.size == 0)
    fail<DataError>("prediction intervals need known rows with real targets");
  const auto left_out = [&] {
    return &state.left_out_calibration.get(
        [&] { return calibrate_on_known_rows(known, state, control); });
  };
  const Metadata& metadata = *state.metadata;
  if (!metadata.calibration) {
    constexpr std::array unsupervised{"euclidean", "nystrom", "pca", "whitening"};
    const std::optional<std::string> method = metadata.note("method");
    if (method && std::ranges::find(unsupervised, *method) == unsupervised.end())
      fail<DataError>(
          "prediction intervals need rows that the fit held out, and this model has none; fit it "
          "again, as a regressor, on these targets and at least 10 rows");
    return {left_out()};
  }
  const Calibration& held_out = *metadata.calibration;
  if (held_out.floors.size() != state.no_targets->values().cols())
    fail<DataError>("prediction intervals: the model was fitted to another count of targets");
  if (known.partitions.size() > 1 && !held_out.has_partitions)
    fail<DataError>(
        "prediction intervals: the known rows have partitions, so the fit needs them too");
  if (held_out.holds_for(state.size)) return {&held_out};
  // The first holds if the rows are many of the fit's, and the second if they are few or new.
  return {&held_out, left_out()};
}

/// One run of `Model::predict`. It borrows its arguments.
template <Real S>
class Predictor {
 public:
  Predictor(const Model& model, const KnownRows<S>& known, const PredictOptions& options,
            const Control& control)
      : model_(model),
        state_(ModelState::of(model)),
        known_(known),
        options_(options),
        control_(control) {
    const bool is_filtered = state_.is_partitioned() || state_.is_selection;
    if (is_filtered ? !state_.has_labels && !state_.has_tags && !state_.no_targets
                    : !can_vote(known.find("")))
      fail<DataError>("the model has no known rows with labels, targets or tags to vote; add some");
    if (options.reasons > 0) check_inputs_are_kept(model);
    if (!options.coverage) return;
    for (const Calibration* const each : calibrations_of(known, state_, control))
      calibrations_.emplace_back(each, each->rank_for(*options.coverage));
  }

  [[nodiscard]] std::vector<Prediction> run(const Input& input) const {
    const Labels partitions = partitions_of(model_, input, options_.partitions);
    check_answers_fit(partitions);
    // What a query gets that may see no rows.
    Prediction none{.is_rejected = true};
    if (options_.probabilities) none.probabilities.resize(state_.all_classes().class_count(), 0);
    std::vector<Prediction> all(input.size(), none);
    const Rows<S> rows = input.rows<S>();
    const std::vector<Index> blanks = blank_rows(input, rows, known_.metric);
    for_each_asked(known_, partitions, [&](const Partition<S>& partition, std::vector<Index> own) {
      if (!can_vote(&partition)) return;
      const auto is_blank = [&](Index query) { return std::ranges::binary_search(blanks, query); };
      if (std::ranges::any_of(own, is_blank)) {
        const Prediction prior = without_evidence(partition, none);
        for (const Index query : own) all[query] = is_blank(query) ? prior : none;
        std::erase_if(own, is_blank);
      }
      for_each_block(std::ssize(own), batch_size(partition), 1, [&](Block block) {
        const std::span<const Index> batch = std::span(own).subspan(block.first, block.size);
        for (std::size_t i = 0; Prediction & each : predict(partition, some_rows(rows, batch)))
          all[batch[i++]] = std::move(each);
      });
    });
    return all;
  }

 private:
  [[nodiscard]] bool lists_classes() const {
    return options_.probabilities || options_.classes > 0;
  }
  [[nodiscard]] const std::vector<std::string>& kept() const {
    return state_.metadata->kept_columns;
  }

  void check_answers_fit(const Labels& partitions) const {
    const Index listed = std::min(options_.neighbours, state_.usual_vote().voters());
    check_neighbours_fit(model_, partitions.size(), most_neighbours(known_, partitions, listed));
    if (!lists_classes()) return;
    const Index classes = state_.all_classes().class_count();
    const Index named = most_neighbours(known_, partitions, std::min(options_.classes, classes));
    // A caller will copy them.
    const auto bytes = 3 * ((options_.probabilities ? classes : 0) * sizeof(double) +
                            named * sizeof(std::pair<std::string, double>));
    check_memory(static_cast<double>(partitions.size()) * static_cast<double>(bytes),
                 "the probabilities",
                 "; ask for the likeliest classes, or give fewer queries at a time");
  }

  [[nodiscard]] Index batch_size(const Partition<S>& partition) const {
    constexpr Index most_probabilities = Index{1} << 22;
    const Index classes = lists_classes() ? std::ssize(partition.rows.classes().sizes()) : 0;
    return std::clamp<Index>(most_probabilities / (classes + 1), 1, queries_per_batch);
  }

  [[nodiscard]] Prediction without_evidence(const Partition<S>& partition, Prediction none) const {
    if (partition.labelled() == 0) return none;
    const Classes& classes = partition.rows.classes();
    std::vector<std::string> names;
    for (const Index code : classes.present()) names.push_back(classes.name(code));
    set_probabilities(none, names, places_of(names), partition.rows.prior());
    return none;
  }

  /// Among the classes of all partitions, if a probability is asked for each of those.
  [[nodiscard]] std::vector<Index> places_of(const std::vector<std::string>& names) const {
    std::vector<Index> places;
    if (!options_.probabilities) return places;
    const Labels& all = state_.all_classes();
    for (const std::string& name : names) places.push_back(all.find(name).value_or(0));
    return places;
  }

  void set_probabilities(Prediction& answer, const std::vector<std::string>& names,
                         std::span<const Index> places, std::span<const double> shares) const {
    answer.probability = std::ranges::max(shares);
    if (options_.probabilities) answer.probabilities.assign(state_.all_classes().class_count(), 0);
    for (std::size_t c = 0; c < places.size(); ++c) answer.probabilities[places[c]] = shares[c];
    if (options_.classes == 0) return;
    std::vector<Index> order = first_indices(std::ssize(names));
    const auto end = order.begin() + std::min(options_.classes, std::ssize(order));
    std::ranges::partial_sort(order, end, {}, [&](Index c) {
      return std::pair<double, std::string_view>(-shares[c], names[c]);
    });
    for (const Index c : std::span(order.begin(), end))
      answer.classes.emplace_back(names[c], shares[c]);
  }

  [[nodiscard]] std::vector<Prediction> predict(const Partition<S>& partition,
                                                const Rows<S>& queries) const {
    std::vector<Prediction> out(queries.rows());
    const Vote vote = state_.usual_vote();
    if (partition.labelled() > 0) {
      classify(partition, queries, out);
    } else if (const Index k = std::min(options_.neighbours, vote.voters()); k > 0) {
      const Neighbours<S> found = partition.index().search(queries, k, control_);
      for (Index i = 0; i < queries.rows(); ++i)
        out[i].neighbours = near_rows(partition, kept(), found, i);
    }
    if (options_.reasons > 0)
      add_reasons(model_, partition, queries, options_.reasons, out, control_);
    if (partition.targets.size() + partition.tags.size() == 0) return out;
    const Workers workers(control_);
    const Points<S> points = points_to_vote_on(partition.index(), queries, workers);
    if (partition.targets.size() > 0) predict_values(partition, points, workers, out);
    if (partition.tags.size() > 0) predict_tags(partition, points, workers, out);
    return out;
  }

  void classify(const Partition<S>& partition, const Rows<S>& queries,
                std::span<Prediction> out) const {
    if (lists_classes()) {
      const ClassProbabilities found = partition.rows.probabilities(queries, control_);
      const std::vector<Index> places = places_of(found.classes);
      for (Index i = 0; i < queries.rows(); ++i) {
        out[i].label = found.predicted[i];
        out[i].is_rejected = out[i].label.empty();
        set_probabilities(out[i], found.classes, places, row_span(found.values, i));
      }
      if (options_.neighbours == 0) return;
    }
    const std::vector<Answer<S>> answers =
        partition.rows.answers(queries, control_, options_.neighbours);
    for (Index i = 0; i < queries.rows(); ++i) {
      const auto& [label, is_rejected, probability, nearest, voters] = answers[i];
      std::tie(out[i].label, out[i].probability, out[i].is_rejected) =
          std::tie(label, probability, is_rejected);
      for (const auto& voter : voters)
        out[i].neighbours.push_back(
            near_row(partition, kept(), partition.position_of(voter.id), voter.distance));
    }
  }

  void predict_values(const Partition<S>& partition, const Points<S>& queries,
                      const Workers& workers, std::span<Prediction> out) const {
    const auto estimate = [&](const Vote& vote) {
      const auto decide = [&](const Voters<S>& voters, Index query) {
        return Poll::of(voters, vote, IndexParts::store(partition.index()), queries, query)
            .mean_and_spread(vote, targets_of(partition, voters));
      };
      return decide_each(partition.index(), queries, vote.voters(), workers, decide);
    };
    Vote vote = state_.usual_vote();
    if (vote.rule == Vote::Rule::centroid || vote.balanced) vote = {};  // Those are for the labels.
    std::vector<Matrix<double>> found = estimate(vote);
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i].values.assign(found[i].row(0).begin(), found[i].row(0).end());
      out[i].spreads.assign(found[i].row(1).begin(), found[i].row(1).end());
      if (!options_.coverage) continue;
      for (const double value : out[i].values) out[i].intervals.emplace_back(value, value);
    }
    for (const auto& [calibration, rank] : calibrations_) {
      const Vote& scored = calibration->vote;
      if (scored.voters() != vote.voters() || scored.temperature != vote.temperature ||
          scored.wide != vote.wide)
        found = estimate(vote = scored);
      for (std::size_t i = 0; i < out.size(); ++i) {
        for (Index t = 0; auto& [low, high] : out[i].intervals) {
          const double half = calibration->half_width(t, rank, found[i](1, t));
          low = std::min(low, found[i](0, t) - half);
          high = std::max(high, found[i](0, t++) + half);
        }
      }
    }
  }

  /// Voters x targets. Those that the fit found wild are pulled in, as for its figures, unless
  /// most of the nearest voters have one: those are no slips.
  [[nodiscard]] Matrix<double> targets_of(const Partition<S>& partition,
                                          const Voters<S>& voters) const {
    Matrix<double> values(voters.size(), partition.targets[0].size());
    for (Index j = 0; j < values.rows(); ++j)
      std::ranges::copy(partition.targets[voters[j].id], &values(j, 0));
    const auto& fitted = state_.metadata->calibration;
    if (!fitted || !fitted->knows_rows) return values;
    constexpr Index witnesses = 5;
    for (Index t = 0; t < values.cols(); ++t) {
      const auto nearest = values.col(t).head(std::min<Index>(witnesses, values.rows())).array();
      const double low = fitted->limits(0, t);
      const double high = fitted->limits(1, t);
      if (2 * (nearest < low || nearest > high).count() < witnesses)
        values.col(t) = values.col(t).cwiseMax(low).cwiseMin(high);
    }
    return values;
  }

  void predict_tags(const Partition<S>& partition, const Points<S>& queries, const Workers& workers,
                    std::span<Prediction> out) const {
    const Index k = state_.usual_vote().k.value_or(usual_tag_voters);
    const auto tags_of = [&](Index row) { return std::span(partition.tags[row]); };
    const auto decide = [&](const Voters<S>& voters, Index /*query*/) {
      return best_tags(voters, k, options_.tags, tags_of, partition.tag_names->names());
    };
    for (Index i = 0; const std::vector<Tags::Entry>& found :
                      decide_each(partition.index(), queries, k, workers, decide)) {
      for (const auto [tag, share] : found)
        out[i].tags.emplace_back(partition.tag_names->name(tag), share);
      ++i;
    }
  }

  const Model& model_;
  const ModelState& state_;
  const KnownRows<S>& known_;
  const PredictOptions& options_;
  const Control& control_;
  // Each with the rank of its score for the coverage.
  std::vector<std::pair<const Calibration*, Index>> calibrations_;
};

}  // namespace
}  // namespace detail

std::vector<Prediction> Model::predict(const Data& queries, const PredictOptions& options,
                                       const Control& control) const {
  detail::check_at_least(options.neighbours, 0, "the neighbours option");
  detail::check_at_least(options.classes, 0, "the count of classes");
  detail::check_at_least(options.reasons, 0, "the count of reasons");
  detail::check_at_least(options.tags, 1, "the count of tags");
  const detail::Input input = detail::input_for(*this, queries, control);
  return std::visit(
      [&](const auto& known) {
        return detail::Predictor(*this, known, options, control).run(input);
      },
      state_->known);
}

Prediction Model::predict(const Record& record, const PredictOptions& options,
                          const Control& control) const {
  return std::move(predict(Data(record), options, control).front());
}

Prediction Model::predict(std::initializer_list<Record::value_type> record,
                          const PredictOptions& options, const Control& control) const {
  return predict(Record(record), options, control);
}

}  // namespace mensura
