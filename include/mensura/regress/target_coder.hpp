#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/numeric/product.hpp>
#include <mensura/prepare/supervision.hpp>
#include <mensura/regress/soft_tags.hpp>

namespace mensura::detail {

using RegressionTargets = std::variant<const Labels*, const Tags*, const Targets*>;

/// One row of a sparse matrix of targets.
struct TargetRow {
  std::vector<std::pair<Index, double>> entries;
  double squared_length = 0;  ///< After the coder's projection.
  std::uint64_t hash = 0;     ///< Equal for equal targets, whichever columns they have.
};

/// Throws DataError unless there is something to learn from `tags`. Counts what is idle.
inline void check_tags(const Tags& tags, const Shard& shard, Report& report) {
  std::vector<double> uses(tags.tag_count(), 0);
  double untagged = 0;
  for (Index row = 0; row < tags.size(); ++row) {
    untagged += tags[row].empty() ? 1 : 0;
    for (const Tags::Entry& entry : tags[row]) ++uses[entry.tag];
  }
  shard.sum_all(uses);
  const Index unused = std::ranges::count(uses, 0);
  if (unused == tags.tag_count()) fail<DataError>("tags: no row has a tag");
  warn(report, Warning::Kind::unused_tags, unused, "tags that no row has");
  warn(report, Warning::Kind::untagged_rows, std::llround(shard.sum(untagged)),
       "rows without a tag");
}

/// Turns any supervision of one kind into sparse rows whose columns mean the same from one block
/// of rows to the next. The targets of the regression are those rows, times `projection()` if
/// there is one.
class TargetCoder {
 public:
  using Reader = std::function<void(Index row, TargetRow& out)>;

  /// `projection` is that of soft tags, or null. Real targets are measured from `centre`.
  TargetCoder(RegressionTargets first, std::shared_ptr<const Matrix<double>> projection,
              std::vector<double> centre)
      : kind_(first.index()), projection_(std::move(projection)), centre_(std::move(centre)) {
    if (const auto* const tags = std::get_if<const Tags*>(&first)) {
      columns_ = (*tags)->tag_count();
      tag_names_ = (*tags)->names();
    } else if (const auto* const targets = std::get_if<const Targets*>(&first)) {
      columns_ = (*targets)->values().cols();
    }
  }

  /// Throws DataError unless the arrays suit one another.
  explicit TargetCoder(const Bundle& bundle)
      : kind_(std::ranges::find(kinds, bundle.text("kind")) - kinds.begin()),
        columns_(bundle.integer("columns")),
        tag_names_(bundle.contains("tags") ? bundle.texts("tags") : std::vector<std::string>()) {
    check_between(static_cast<double>(kind_), 0, 2, "the kind of supervision");
    check_between(static_cast<double>(columns_), kind_ == 0 ? 0 : 1, kind_ == 0 ? 0 : 0x1p31,
                  "the count of targets");
    if (bundle.contains("classes")) classes_ = Labels(bundle.texts("classes"));
    if (bundle.contains("projection")) {
      projection_ = std::make_shared<const Matrix<double>>(bundle.numbers<double>("projection"));
      check_one_per_row(projection_->rows(), columns_, "projection");
    }
    if (kinds[kind_] != "targets") return;
    const Matrix<double> centre = bundle.numbers<double>("centre", 1);
    check_columns(centre.size(), columns_, "centre");
    centre_.assign(centre.data(), centre.data() + centre.size());
  }

  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = bundle_of_kind(kinds[kind_]);
    bundle.set_integer("columns", columns_);
    if (!tag_names_.empty()) bundle.set("tags", {{std::ssize(tag_names_)}, tag_names_});
    if (classes_.class_count() > 0)
      bundle.set("classes", {{classes_.class_count()}, classes_.classes()});
    if (projection_) bundle.set_matrix("projection", *projection_);
    if (!centre_.empty()) bundle.set("centre", {{std::ssize(centre_)}, centre_});
    return bundle;
  }

  [[nodiscard]] Index columns() const { return std::max(columns_, classes_.class_count()); }
  [[nodiscard]] const Matrix<double>* projection() const { return projection_.get(); }

  /// A reader that borrows `targets`. Classes that are new get new columns.
  Reader read(RegressionTargets targets, Index rows) {
    if (targets.index() != kind_)
      fail<DataError>("the supervision is not of the kind that this accumulator began with");
    return std::visit(
        [&](const auto* given) {
          check_one_per_row(given->size(), rows, kinds[kind_]);
          return reader_for(*given);
        },
        targets);
  }

  /// This coder's column for each of `other`'s. Throws DataError if they code differently.
  std::vector<Index> adopt(const TargetCoder& other) {
    const bool same_projection =
        projection_ && other.projection_
            ? std::ranges::equal(values_of(*projection_), values_of(*other.projection_))
            : projection_ == other.projection_;
    if (kind_ != other.kind_ || columns_ != other.columns_ || !same_projection ||
        centre_ != other.centre_) {
      fail<DataError>(
          "the accumulators have different kinds of supervision; merge only copies of one");
    }
    return columns_ > 0 ? first_indices(columns_) : columns_of(other.classes_);
  }

 private:
  static constexpr std::array<std::string_view, 3> kinds{"labels", "tags", "targets"};

  std::vector<Index> columns_of(const Labels& labels) {
    std::vector<Index> columns;
    const Labels names = Labels(labels.classes()).spelled_as(classes_);
    for (const std::string& name : names.classes()) columns.push_back(classes_.add_class(name));
    return columns;
  }

  void check_width(Index given, const char* name) const {
    if (given != columns_)
      fail<DataError>(name, ": has ", given, " columns, but this accumulator began with ",
                      columns_);
  }

  Reader reader_for(const Labels& labels) {
    return [&labels, columns = columns_of(labels)](Index row, TargetRow& out) {
      out.entries.assign(1, {columns[labels.codes()[row]], 1.0});
      out.squared_length = 1;
      out.hash = hash_of(std::span(labels[row]));
    };
  }

  [[nodiscard]] Reader reader_for(const Targets& targets) const {
    check_width(targets.values().cols(), "targets");
    return [&values = targets.values(), centre = centre_](Index row, TargetRow& out) {
      out.entries.clear();
      out.squared_length = 0;
      for (Index j = 0; j < values.cols(); ++j) {
        out.entries.emplace_back(j, values(row, j) - centre[j]);
        out.squared_length += square(values(row, j) - centre[j]);
      }
      out.hash = hash_of(row_span(values, row));
    };
  }

  [[nodiscard]] Reader reader_for(const Tags& tags) const {
    check_width(tags.tag_count(), "tags");
    if (!tags.names().empty() && !tag_names_.empty() && tags.names() != tag_names_) {
      fail<DataError>("tags: their names differ from those that this accumulator began with");
    }
    return [&tags, projection = projection_](Index row, TargetRow& out) {
      out.entries.clear();
      out.squared_length = 0;
      out.hash = hash_of(tags[row]);
      for (const auto [tag, value] : tags[row]) {
        out.entries.emplace_back(tag, projection ? std::log1p(double{value}) : value);
        out.squared_length += square(double{value});
      }
      if (!projection) return;
      ScratchBuffer<double> storage(projection->cols());
      const std::span<double> soft(storage.data(), projection->cols());
      std::ranges::fill(soft, 0);
      for (const auto& [tag, value] : out.entries)
        add_scaled(soft, value, row_span(*projection, tag));
      const double size = std::sqrt(squared_length<double>(soft));
      // A row whose tags the projection drops counts as untagged.
      out.squared_length = size > 1e-9 ? 1 : 0;
      if (out.squared_length == 0) out.entries.clear();
      for (auto& entry : out.entries) entry.second /= size;
    };
  }

  std::size_t kind_;
  Index columns_ = 0;  // For tags and targets.
  std::vector<std::string> tag_names_;
  Labels classes_;
  std::shared_ptr<const Matrix<double>> projection_;
  std::vector<double> centre_;
};

}  // namespace mensura::detail
