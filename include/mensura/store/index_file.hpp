#pragma once

#include <string>
#include <utility>
#include <vector>

#include <mensura/search/annotator.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/search/regressor.hpp>
#include <mensura/store/index_format.hpp>

namespace mensura {

/// All that an index file holds. What its members make shares the embeddings with `index`. They
/// throw DataError if the file lacks what they need.
template <Real S, RowId Id = Index>
struct IndexFile : IndexContents {
  NeighbourIndex<AnyMetric<S>, Id> index;  ///< The stored rows, ready to search.

  /// A classifier on the rows that have a class, with the stored threshold. Its vote is the stored
  /// one, or else that of the model.
  [[nodiscard]] KnnClassifier<AnyMetric<S>, Id> classifier(const Control& control = {}) const {
    const Labels& all = required(labels, "labels");
    std::vector<Id> without_class;
    for (Index row = 0; row < std::min(all.size(), index.size()); ++row) {
      if (all[row].empty()) without_class.push_back(detail::IndexParts::ids(index)[row]);
    }
    KnnClassifier made(index, all);
    if (!without_class.empty()) made.remove(without_class);
    made.set_vote(usual_vote(), control);
    made.set_threshold(threshold);
    return made;
  }

  /// A regressor on the stored targets and vote.
  [[nodiscard]] KnnRegressor<AnyMetric<S>, Id> regressor(const Control& control = {}) const {
    return {index, required(targets, "real targets"), usual_vote(), control};
  }

  /// An annotator on the stored tags.
  [[nodiscard]] Annotator<AnyMetric<S>, Id> annotator() const {
    return {index, required(tags, "tags"),
            vote.value_or(Vote{}).k.value_or(detail::usual_tag_voters)};
  }

 private:
  template <class T>
  static const T& required(const std::optional<T>& part, std::string_view name) {
    if (!part) detail::fail<DataError>("the index was saved without ", name);
    return *part;
  }

  [[nodiscard]] Vote usual_vote() const { return vote.value_or(metadata.vote.value_or(Vote{})); }
};

namespace detail {

template <RowId Id>
StoredIds stored_ids(const RowIds<Id>& ids) {
  if (!ids.are_chosen()) return {};
  if constexpr (std::integral<Id>) {
    return {std::is_signed_v<Id> ? IdType::int64 : IdType::uint64,
            {ids.all().begin(), ids.all().end()}};
  } else {
    return {IdType::text, {}, ids.all()};
  }
}

/// Throws DataError for an id that is repeated, or that `Id` cannot hold.
template <RowId Id>
RowIds<Id> restored_ids(const RowNumbers& numbers, const StoredIds& stored) {
  if (stored.type != IdType::numbers) return {numbers, stored.as<Id>()};
  if constexpr (std::same_as<Id, Index>) {
    return RowIds<Id>(numbers);
  } else {
    return {numbers,
            StoredIds{stored.type, {numbers.values.begin(), numbers.values.end()}}.as<Id>()};
  }
}

template <class T>
concept PathOrStream = std::convertible_to<T, std::filesystem::path> ||
                       std::derived_from<std::remove_cvref_t<T>, std::ostream>;

template <EmbeddingMetric M, RowId Id, PathOrStream To>
void save_index(const NeighbourIndex<M, Id>& index, To& to, const IndexContents& contents) {
  const Bundle model = model_bundle(index.metric(), contents.metadata);
  const RowIds<Id>& ids = IndexParts::ids(index);
  const auto write = [&](std::ostream& out) {
    write_index<typename M::Scalar>(out, model,
                                    {{IndexParts::store(index)}, ids.numbers(), stored_ids(ids)},
                                    index.metric().output_dimension(), contents);
  };
  if constexpr (std::derived_from<To, std::ostream>) {
    write(to);
    check_written(to);
  } else {
    write_file(to, write);
  }
}

}  // namespace detail

/// Writes an index with its model, embeddings and ids, to a stream, or to a path through
/// `write_file`. Throws FileError, or DataError for a model with a part that is the user's own.
template <EmbeddingMetric M, RowId Id, detail::PathOrStream To>
void save(const NeighbourIndex<M, Id>& index, To&& to, const Metadata& metadata = {}) {
  detail::save_index(index, to, {metadata});
}

/// Saves a classifier as an index file, with its labels, vote and threshold.
template <EmbeddingMetric M, RowId Id, LabelValue Label, detail::PathOrStream To>
void save(const KnnClassifier<M, Id, Label>& classifier, To&& to, const Metadata& metadata = {}) {
  detail::save_index(classifier.index(), to,
                     {.metadata = metadata,
                      .labels = classifier.labels(),
                      .vote = classifier.vote(),
                      .threshold = classifier.threshold()});
}

/// Saves a regressor as an index file.
template <EmbeddingMetric M, RowId Id, detail::PathOrStream To>
void save(const KnnRegressor<M, Id>& regressor, To&& to, const Metadata& metadata = {}) {
  detail::save_index(
      regressor.index(), to,
      {.metadata = metadata, .targets = regressor.targets(), .vote = regressor.vote()});
}

/// Saves an annotator as an index file.
template <EmbeddingMetric M, RowId Id, detail::PathOrStream To>
void save(const Annotator<M, Id>& annotator, To&& to, const Metadata& metadata = {}) {
  detail::save_index(
      annotator.index(), to,
      {.metadata = metadata, .tags = annotator.tags(), .vote = Vote::majority(annotator.k())});
}

/// Saves a loaded index file again, with all that it holds.
template <Real S, RowId Id, detail::PathOrStream To>
void save(const IndexFile<S, Id>& file, To&& to) {
  detail::save_index(file.index, to, file);
}

/// An index file's precision, type of id and version. It reads only the file's directory and a few
/// bytes more. Throws FileError.
inline IndexInfo index_info(const InputFile& file) { return detail::read_index_info(file); }

/// Reads an index file, and embeds nothing. In the precision that it was saved in, it gives the
/// same answers as before. Integer ids also load as their decimal text. Throws FileError, also if
/// it has partitions.
template <Real S, RowId Id = Index>
IndexFile<S, Id> load_index(const InputFile& file, const Control& control = {}) {
  detail::LoadedIndex<S> loaded = detail::read_index<S>(file, detail::Workers(control));
  if (loaded.contents.metadata.note(Metadata::partition_note))
    file.refuse("has partitions, which only Model::load keeps apart");
  detail::RowIds<Id> ids = detail::naming_file(
      file, [&] { return detail::restored_ids<Id>(loaded.index.numbers, loaded.index.ids); });
  return {std::move(loaded.contents),
          detail::IndexParts::assemble(loaded.metric, std::move(loaded.index.stores[0]),
                                       std::move(ids))};
}

/// Reads to the end of the stream, which is held in memory meanwhile.
template <Real S, RowId Id = Index>
IndexFile<S, Id> load_index(std::istream& in, const Control& control = {}) {
  return load_index<S, Id>(InputFile::from_stream(in, "the stream"), control);
}

}  // namespace mensura
