#pragma once

#include <map>
#include <string>
#include <vector>

#include <mensura/store/index_contents.hpp>
#include <mensura/store/model_file.hpp>

// An index file's labels, targets, tags, records and ids, to and from arrays. docs/files.md has the
// format.

namespace mensura::detail {

using Integers = std::vector<std::int64_t>;

/// A bundle, and arrays of plain bytes. NumPy's own text arrays would pad each entry to the
/// longest, at four bytes a character, and lose zeros at its end.
struct IndexArrays {
  Bundle bundle{};
  std::map<std::string, std::string> bytes{};

  void set_integers(const std::string& name, Integers values) {
    bundle.set(name, {{std::ssize(values)}, std::move(values)});
  }

  void set_texts(const std::string& name, const std::vector<std::string>& texts) {
    std::string& all = bytes[name + ".bytes"];
    Integers ends;
    for (const std::string& text : texts) ends.push_back(std::ssize(all += text));
    set_integers(name + ".ends", std::move(ends));
  }

  // The readers throw DataError.

  /// Each from 0 to below `end`.
  [[nodiscard]] const Integers& integers_below(const std::string& name, std::int64_t end) const {
    for (const std::int64_t value : bundle.integers(name)) {
      if (value < 0 || value >= end)
        fail<DataError>("array \"", name, "\" holds ", value, ", which is out of range");
    }
    return bundle.integers(name);
  }

  /// Where each of the runs ends that `total` entries are cut into.
  [[nodiscard]] const Integers& ends(const std::string& name, std::int64_t total) const {
    const Integers& values = integers_below(name + ".ends", total + 1);
    if (!std::ranges::is_sorted(values) || (values.empty() ? 0 : values.back()) != total)
      fail<DataError>("array \"", name, ".ends\" must ascend to ", total);
    return values;
  }

  [[nodiscard]] std::vector<std::string> texts(const std::string& name) const {
    const auto all = bytes.find(name + ".bytes");
    if (all == bytes.end()) fail<DataError>("has no array \"", name, ".bytes\"");
    std::vector<std::string> result;
    std::int64_t start = 0;
    for (const std::int64_t end : ends(name, std::ssize(all->second))) {
      result.push_back(all->second.substr(start, end - start));
      start = end;
    }
    return result;
  }
};

inline void set_tags(IndexArrays& arrays, const Tags& tags) {
  Integers numbers;
  std::vector<float> values;
  Integers ends;
  for (Index row = 0; row < tags.size(); ++row) {
    for (const auto [tag, value] : tags[row]) {
      numbers.push_back(tag);
      values.push_back(value);
    }
    ends.push_back(std::ssize(numbers));
  }
  arrays.bundle.set_integer("tags.count", tags.tag_count());
  arrays.set_texts("tags.names", tags.names());
  arrays.set_integers("tags.numbers", std::move(numbers));
  arrays.bundle.set("tags.values", {{std::ssize(values)}, std::move(values)});
  arrays.set_integers("tags.ends", std::move(ends));
}

inline Tags tags_in(const IndexArrays& arrays) {
  Tags tags(arrays.bundle.integer("tags.count"), arrays.texts("tags.names"));
  const Integers& numbers = arrays.integers_below("tags.numbers", tags.tag_count());
  const auto* const values =
      std::get_if<std::vector<float>>(&arrays.bundle.at("tags.values", 1).values);
  if (values == nullptr || values->size() != numbers.size())
    fail<DataError>("array \"tags.values\" must hold a float for each of \"tags.numbers\"");
  std::vector<Tags::Entry> row;
  std::int64_t next = 0;
  for (const std::int64_t end : arrays.ends("tags", std::ssize(numbers))) {
    row.clear();
    for (; next < end; ++next)
      row.push_back({static_cast<std::int32_t>(numbers[next]), (*values)[next]});
    tags.push_back(row);
  }
  return tags;
}

inline Labels labels_in(const IndexArrays& arrays) {
  const std::vector<std::string> classes = arrays.texts("classes");
  Labels labels;
  for (const std::string& name : classes) labels.add_class(name);
  for (const std::int64_t code : arrays.integers_below("labels", std::ssize(classes)))
    labels.push_back(classes[code]);
  return labels;
}

/// Throws DataError or OptionError unless they suit an index of so many rows.
inline void check_contents(const IndexContents& contents, Index rows) {
  if (contents.labels) check_one_per_row(contents.labels->size(), rows, "labels");
  if (contents.targets) check_one_per_row(contents.targets->size(), rows, "targets");
  if (contents.tags) check_one_per_row(contents.tags->size(), rows, "tags");
  for (const auto& [name, texts] : contents.records) {
    if (!name.ends_with(".columns")) check_one_per_row(std::ssize(texts), rows, name);
  }
  if (!contents.groups.empty()) check_one_per_row(std::ssize(contents.groups), rows, "groups");
  if (!contents.times.empty()) check_one_per_row(std::ssize(contents.times), rows, "times");
  if (contents.vote) check_vote(*contents.vote);
  check_at_least(contents.threshold, 0, "the threshold");
}

/// All but the metadata, which goes with the model.
inline void set_contents(IndexArrays& arrays, const IndexContents& contents) {
  if (const std::optional<Labels>& labels = contents.labels) {
    arrays.set_texts("classes", labels->classes());
    arrays.set_integers("labels", {labels->codes().begin(), labels->codes().end()});
  }
  if (const std::optional<Targets>& targets = contents.targets) {
    arrays.bundle.set_matrix("targets", targets->values());
    arrays.bundle.set_integer("targets_from_zero",
                              targets->origin() == Targets::Origin::zero ? 1 : 0);
  }
  if (contents.tags) set_tags(arrays, *contents.tags);
  for (const auto& [name, texts] : contents.records) arrays.set_texts(name, texts);
  if (!contents.partitions.empty()) {
    std::vector<std::string> names;
    Integers ends;
    for (const auto& [name, rows] : contents.partitions) {
      names.push_back(name);
      ends.push_back((ends.empty() ? 0 : ends.back()) + rows);
    }
    arrays.set_texts("partitions.names", names);
    arrays.set_integers("partitions.ends", std::move(ends));
  }
  if (!contents.groups.empty()) arrays.set_integers("groups", contents.groups);
  if (!contents.times.empty())
    arrays.bundle.set("times", {{std::ssize(contents.times)}, contents.times});
  set_vote(arrays.bundle, contents.vote);
  if (contents.threshold) arrays.bundle.set_number("threshold", *contents.threshold);
}

inline std::vector<std::pair<std::string, Index>> partitions_in(const IndexArrays& arrays,
                                                                Index rows) {
  const std::vector<std::string> names = arrays.texts("partitions.names");
  const Integers& ends = arrays.ends("partitions", rows);
  check_one_per_row(std::ssize(ends), std::ssize(names), "partitions.ends");
  std::vector<std::pair<std::string, Index>> partitions;
  for (std::size_t p = 0; p < names.size(); ++p) {
    partitions.emplace_back(names[p], ends[p] - (p > 0 ? ends[p - 1] : 0));
    if (partitions[p].second == 0 || names[p] <= (p > 0 ? names[p - 1] : ""))
      fail<DataError>("the partitions must have rows, and names that ascend");
  }
  return partitions;
}

inline IndexContents contents_in(const IndexArrays& arrays, Metadata metadata, Index rows) {
  const Bundle& bundle = arrays.bundle;
  IndexContents contents{.metadata = std::move(metadata), .vote = vote_in(bundle)};
  if (bundle.contains("labels")) contents.labels = labels_in(arrays);
  if (bundle.contains("targets")) {
    const std::vector<Index>& shape = bundle.at("targets", 2).shape;
    contents.targets = Targets(
        shape[0] == 0 ? Matrix<double>(0, shape[1]) : bundle.numbers<double>("targets"),
        bundle.integer("targets_from_zero") != 0 ? Targets::Origin::zero : Targets::Origin::mean);
  }
  if (bundle.contains("tags.count")) contents.tags = tags_in(arrays);
  for (const auto& member : arrays.bytes) {
    const std::string name = member.first.substr(0, member.first.rfind('.'));
    if (name.starts_with("records.") || name.starts_with("cells."))
      contents.records[name] = arrays.texts(name);
  }
  if (rows > 0 && contents.metadata.note(Metadata::partition_note))
    contents.partitions = partitions_in(arrays, rows);
  if (bundle.contains("groups")) contents.groups = bundle.integers("groups");
  if (bundle.contains("times")) {
    const RowVector<double> times = bundle.vector<double>("times");
    contents.times.assign(times.begin(), times.end());
  }
  if (bundle.contains("threshold")) contents.threshold = bundle.number("threshold");
  return contents;
}

}  // namespace mensura::detail
