#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/concepts.hpp>
#include <mensura/data/labels.hpp>

namespace mensura {

/// Any number of tags for each row, stored sparsely whatever they were made from. A tag's value is
/// 1, or a count or a confidence. Each constructor throws DataError for a tag out of range or a
/// value that is negative or not finite.
class Tags {
 public:
  /// One tag of one row.
  struct Entry {
    std::int32_t tag = 0;  ///< The tag's number, from 0.
    float value = 1;       ///< 1, or a count or a confidence.

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  /// The entries of a row of a temporary `Tags`: a span that owns them.
  class OwnedRow : public std::span<const Entry> {
   public:
    /// Shares `entries`.
    explicit OwnedRow(const std::shared_ptr<const std::vector<Entry>>& entries)
        : std::span<const Entry>(*entries), entries_(entries) {}

   private:
    std::shared_ptr<const std::vector<Entry>> entries_;
  };

  /// No rows yet. `names`, if given, has one for each tag.
  explicit Tags(Index tag_count, std::vector<std::string> names = {})
      : tag_count_(tag_count), names_(std::move(names)) {
    detail::check_between(tag_count, 0, 1 << 30, "the count of tags");
    if (!names_.empty() && std::ssize(names_) != tag_count) {
      detail::fail<DataError>("tags: there are ", names_.size(), " names for ", tag_count, " tags");
    }
  }

  /// From a dense rows x tags matrix of any number type, in which 0 means no tag.
  template <class Derived>
  explicit Tags(const Eigen::DenseBase<Derived>& matrix, std::vector<std::string> names = {})
      : Tags(matrix.cols(), std::move(names)) {
    const auto& values = matrix.derived().eval();
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index j = 0; j < values.cols(); ++j) add(j, static_cast<double>(values(i, j)));
      ends_.push_back(std::ssize(entries_));
    }
  }

  /// From a sparse Eigen matrix of rows x tags.
  template <class Sparse>
    requires requires(const Sparse& matrix) { matrix.isCompressed(); }
  explicit Tags(const Sparse& matrix, std::vector<std::string> names = {})
      : Tags(matrix.cols(), std::move(names)) {
    std::vector<std::vector<Entry>> rows(matrix.rows());
    for (Index outer = 0; outer < matrix.outerSize(); ++outer) {
      for (typename Sparse::InnerIterator it(matrix, outer); it; ++it) {
        rows[it.row()].push_back(
            {static_cast<std::int32_t>(it.col()), static_cast<float>(it.value())});
      }
    }
    for (const std::vector<Entry>& row : rows) push_back(row);
  }

  /// From each row's tags by name. Tags are numbered in order of first appearance.
  static Tags from_names(const std::vector<std::vector<std::string>>& rows) {
    Labels all;
    for (const auto& row : rows) {
      for (const std::string& name : row) all.push_back(name);
    }
    Tags tags(all.class_count(), all.classes());
    Index next = 0;
    for (const auto& row : rows) {
      std::vector<Entry> entries(row.size());
      for (Entry& entry : entries) entry.tag = static_cast<std::int32_t>(all.codes()[next++]);
      tags.push_back(entries);
    }
    return tags;
  }

  /// Adds a row. It keeps the order of its entries; a tag that is repeated has their sum.
  void push_back(std::span<const Entry> row) {
    const std::vector<Entry> copy(row.begin(), row.end());  // It may be a row of these tags.
    for (const auto [tag, value] : copy) check(tag, value);
    for (const auto [tag, value] : copy) {
      const auto earlier =
          std::ranges::find(entries_.begin() + start_of(size()), entries_.end(), tag, &Entry::tag);
      if (earlier == entries_.end()) {
        add(tag, value);
      } else {
        earlier->value += value;
      }
    }
    ends_.push_back(std::ssize(entries_));
  }

  /// The count of rows.
  [[nodiscard]] Index size() const { return std::ssize(ends_); }
  /// The count of different tags.
  [[nodiscard]] Index tag_count() const { return tag_count_; }
  /// The name of each tag, or none.
  [[nodiscard]] const std::vector<std::string>& names() const& { return names_; }
  MENSURA_COPY_IF_TEMPORARY(names)

  /// The tag's name, or its number if there are no names.
  [[nodiscard]] std::string name(Index tag) const {
    return names_.empty() ? std::to_string(tag) : names_[tag];
  }

  /// The tags of a row.
  [[nodiscard]] std::span<const Entry> operator[](Index row) const& {
    return std::span(entries_).subspan(start_of(row), ends_[row] - start_of(row));
  }

  /// The same of a temporary `Tags`, as a copy.
  [[nodiscard]] OwnedRow operator[](Index row) const&& {
    const std::span<const Entry> entries = (*this)[row];
    return OwnedRow(std::make_shared<const std::vector<Entry>>(entries.begin(), entries.end()));
  }

  /// The tags of `rows`, in that order. Throws DataError for a row out of range.
  [[nodiscard]] Tags select(std::span<const Index> rows) const {
    Tags selected(tag_count_, names_);
    for (const Index row : rows) {
      detail::check_row_index(row, size(), "Tags::select");
      selected.push_back((*this)[row]);
    }
    return selected;
  }

  friend bool operator==(const Tags&, const Tags&) = default;

 private:
  [[nodiscard]] Index start_of(Index row) const { return row == 0 ? 0 : ends_[row - 1]; }

  void check(Index tag, double value) const {
    if (tag < 0 || tag >= tag_count_) {
      detail::fail<DataError>("tags: row ", size(), " has tag ", tag, "; there are ", tag_count_,
                              " tags");
    }
    if (!detail::is_finite(static_cast<float>(value)) || value < 0) {
      detail::fail<DataError>("tags: row ", size(), ", column ", tag, " is ", value,
                              "; it must be finite and not negative");
    }
  }

  void add(Index tag, double value) {
    check(tag, value);
    if (static_cast<float>(value) > 0)
      entries_.push_back({static_cast<std::int32_t>(tag), static_cast<float>(value)});
  }

  Index tag_count_;
  std::vector<std::string> names_;
  std::vector<Entry> entries_;
  std::vector<Index> ends_;
};

}  // namespace mensura
