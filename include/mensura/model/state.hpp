#pragma once

#include <variant>

#include <mensura/io/index_file.hpp>
#include <mensura/match/matcher_parts.hpp>
#include <mensura/model.hpp>
#include <mensura/model/input.hpp>

// What a `Model` holds. It never changes once it is shared: a change makes a new one.

namespace mensura::detail {

/// The known rows under their numbers, and what votes on each kind of supervision that they have.
template <Real S>
struct KnownRows : IndexFile<S> {
  using Scalar = S;

  std::optional<KnnClassifier<AnyMetric<S>>> of_classes{};
  std::optional<KnnRegressor<AnyMetric<S>>> of_targets{};
  std::optional<Annotator<AnyMetric<S>>> of_tags{};
  Relations relations{};  ///< Their groups and times, for as long as they are the first rows added.

  /// Follows every change. It fills in what the vote left automatic, which is then kept.
  void rebuild(const Control& control) {
    of_classes.reset();
    of_targets.reset();
    of_tags.reset();
    if (this->index.size() == 0) return;
    if (this->tags) of_tags = this->annotator();
    if (this->labels && !this->labels->rows_except({""}).empty()) {
      this->vote = of_classes.emplace(this->classifier(control, relations)).vote();
      const bool suits_targets = this->vote->rule != Vote::Rule::centroid && !this->vote->balanced;
      if (this->targets)
        of_targets.emplace(this->index, *this->targets, suits_targets ? *this->vote : Vote{},
                           control);
    } else if (this->targets) {
      this->vote = of_targets.emplace(this->regressor(control, relations)).vote();
    } else if (of_tags) {
      this->vote = Vote::majority(of_tags->k());
    }
  }
};

struct ModelState {
  std::variant<KnownRows<float>, KnownRows<double>> known;
  IndexInfo info{};
  bool has_index = false;
  RowIds<std::string> ids{};                    ///< Unless the rows go by their numbers.
  std::shared_ptr<const RecordIndex> tokens{};  ///< Of `IndexContents::records`.

  [[nodiscard]] const IndexContents& contents() const {
    return std::visit([](const IndexContents& each) -> const IndexContents& { return each; },
                      known);
  }

  [[nodiscard]] const RowIds<Index>& numbers() const {
    return std::visit(
        [](const auto& each) -> const RowIds<Index>& { return IndexParts::ids(each.index); },
        known);
  }

  [[nodiscard]] NearRow near_row(Index row, double distance) const {
    const Index position = numbers().find(row).value_or(0);
    const std::optional<Labels>& labels = contents().labels;
    return {row, info.id_type == IdType::numbers ? std::to_string(row) : ids.all()[position],
            labels ? (*labels)[position] : "", distance};
  }
};

inline void take_ids_as_in_training(Input& input, const Metadata& metadata) {
  const std::optional<std::string> id = metadata.note(Metadata::id_note);
  if (id && !input.roles().id && input.has(*id)) input.set_roles({}, id);
}

/// `data` as the inputs of `model`.
inline Input input_for(const Model& model, const Data& data) {
  Input input(data);
  input.match(model.contents().metadata, model.input_dimension());
  return input;
}

}  // namespace mensura::detail
