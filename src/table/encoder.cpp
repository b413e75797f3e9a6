#include <mensura/core/reporting.hpp>
#include <mensura/system/parallel.hpp>
#include <mensura/table/encoder.hpp>

#include "decimal_marks.hpp"
#include "fit_column.hpp"
#include "fit_text.hpp"
#include "infer_schema.hpp"

namespace mensura {
namespace detail {
namespace {

/// `table` under the names of the `coders`, with its decimal marks settled.
DataFrame prepared_for(const TableCoders& coders, const DataFrame& table) {
  const auto is_open = [&](const std::string& name) {
    const DataFrame::Column& cells = table.column(name);
    return cells.has_text() && cells.marks != DataFrame::Column::Marks::settled;
  };
  if (table.has_names() && std::ranges::none_of(table.names(), is_open)) return table;
  const Schema known{{coders.columns.begin(), coders.columns.end()}};
  if (table.has_names()) return with_settled_marks(table, {.known = &known});
  if (table.cols() != std::ssize(coders.columns))
    fail<DataError>(table.source(), ": has ", table.cols(), " columns, but the encoder takes ",
                    coders.columns.size());
  std::vector<std::string> names;
  for (const ColumnCoder& coder : coders.columns) names.push_back(coder.name);
  return with_settled_marks(table.with_columns(table.names(), names), {.known = &known});
}

/// All columns are inputs, but for the rows' numbers and distinct codes.
FittedEncoder fit_inputs(const DataFrame& given, const Ballots* ballots,
                         const EncoderOptions& options) {
  const DataFrame table = with_settled_marks(given, {.given = options.decimal});
  const Schema schema = infer_inputs(table, ballots, options);
  FittedEncoder fitted = fit_columns(table, schema.columns, ballots, options);
  std::vector<Warning>& warnings = fitted.report.warnings;
  std::ranges::copy(left_out_warnings(schema, options), std::inserter(warnings, warnings.begin()));
  for (const auto& [name, type] : options.types) {
    if (table.find(name)) continue;
    warnings.push_back({Warning::Kind::unknown_name, 1,
                        concat(table.source(), ": has no column ", quoted_text(name),
                               " to give the type ", to_string(type))});
  }
  return fitted;
}

/// Gives the outputs of one column's cells. It borrows its arguments.
class ColumnWriter {
 public:
  ColumnWriter(const TableCoders& coders, const ColumnCoder& coder, const DataFrame& table)
      : coders_(&coders), coder_(&coder), cells_(&table.column(coder.name)), width_(coder.width()) {
    if (!coder.has_categories() && coder.type != ColumnType::text)
      numbers_.emplace(table, coder, coders.marks);
  }

  /// Returns the end of the outputs.
  double* write(Index row, double* out) const {
    numbers_ ? coder_->numbers.write((*numbers_)(row), out)
             : write_words(coders_->cell(*coder_, *cells_, row), out);
    return out + width_;
  }

 private:
  void write_words(const Value& value, double* out) const {
    if (coder_->text) coder_->text->write(value.text(), out + coder_->width_without_text());
    if (!coder_->has_categories()) return;
    const CategoryCoder& categories = coder_->categories;
    const std::optional<Index> level = coders_->level_of(*coder_, value);
    categories.write(level, out);
    if ((!level || categories.means().size() > 0) && coders_->format > 2)
      categories.add_offsets(value, out);
  }

  const TableCoders* coders_;
  const ColumnCoder* coder_;
  const DataFrame::Column* cells_;
  Index width_;
  std::optional<NumberReader> numbers_;
};

template <Real S>
Matrix<S> encoded_cells(const TableCoders& coders, const DataFrame& cells, Index outputs,
                        const Control& control) {
  std::vector<ColumnWriter> writers;
  for (const ColumnCoder& coder : coders.columns) {
    if (coder.width() > 0) writers.emplace_back(coders, coder, cells);
  }
  Matrix<S> rows(cells.rows(), outputs);
  for_each_block(cells.rows(), 256, Workers(control), [&](Block block) {
    RowVector<double> wide(outputs);
    for (Index i = block.first; i < block.first + block.size; ++i) {
      double* out = wide.data();
      for (const ColumnWriter& writer : writers) out = writer.write(i, out);
      rows.row(i) = wide.cast<S>();
    }
  });
  return rows;
}

}  // namespace
}  // namespace detail

TableEncoder::TableEncoder(detail::TableCoders coders)
    : coders_(std::make_shared<const detail::TableCoders>(std::move(coders))) {
  for (const detail::ColumnCoder& coder : coders_->columns) outputs_ += coder.width();
}

TableEncoder TableEncoder::from_bundle(const Bundle& bundle) {
  return TableEncoder(detail::coders_from_bundle(bundle));
}

Bundle TableEncoder::to_bundle() const { return detail::coders_to_bundle(*coders_); }

bool TableEncoder::operator==(const TableEncoder& other) const {
  return &*coders_ == &*other.coders_ || to_bundle() == other.to_bundle();
}

std::vector<EncodedColumn> TableEncoder::columns() const {
  std::vector<EncodedColumn> all;
  Index first = 0;
  for (const detail::ColumnCoder& coder : coders_->columns) {
    all.push_back({coder.name, coder.type, first, coder.width()});
    first += coder.width();
  }
  return all;
}

template <Real S>
Matrix<S> TableEncoder::encode(const DataFrame& table, const Control& control) const {
  const DataFrame cells = detail::prepared_for(*coders_, table);
  detail::check_matrix_fits<S>(table.rows(), outputs_, table.source());
  return detail::encoded_cells<S>(*coders_, cells, outputs_, control);
}

template <Real S>
Matrix<S> TableEncoder::encode(const Record& record) const {
  for (const detail::ColumnCoder& coder : coders_->columns) {
    if (coder.width() > 0 && !record.contains(coder.name))
      detail::fail<DataError>("record: has no value for ", detail::quoted_text(coder.name),
                              "; give an empty one for a gap");
  }
  DataFrame table = DataFrame::from_records({&record, 1});
  table.set_source("record");
  return encode<S>(table, {.threads = 1});
}

std::vector<Warning> TableEncoder::unseen_values(const DataFrame& table) const {
  const DataFrame prepared = detail::prepared_for(*coders_, table);
  Report report;
  for (const detail::ColumnCoder& coder : coders_->columns) {
    // With a pool, a category that is not known is as expected, and so is a new group.
    if (coder.width() == 0 || coder.type == ColumnType::text || coder.numbers.has_gaps ||
        coder.categories.has_pool() || coder.names_groups)
      continue;
    const DataFrame::Column& cells = prepared.column(coder.name);
    Index count = 0;
    for (Index i = 0; i < table.rows(); ++i) {
      const bool is_unseen = coder.has_categories()
                                 ? !coders_->level_of(coder, coders_->cell(coder, cells, i))
                                 : coders_->marks.is_gap(cells, i);
      count += is_unseen ? 1 : 0;
    }
    detail::warn(
        report, Warning::Kind::unseen_values, count,
        detail::concat(table.source(), ", column ", detail::quoted_text(coder.name),
                       coder.has_categories()
                           ? ": cells of a category that training did not have"
                           : ": gaps, which training did not have, and which count as the median"));
  }
  return report.warnings;
}

TableEncoder TableEncoder::refit(const DataFrame& part, const EncoderOptions& options) const {
  detail::TableCoders coders = *coders_;
  const DataFrame cells = detail::prepared_for(coders, part);
  for (detail::ColumnCoder& coder : coders.columns) {
    if (coder.width() > 0 && coder.type != ColumnType::text)
      detail::refit_column(coder, coders, cells, options);
  }
  return TableEncoder(std::move(coders));
}

template <Real S>
void TableEncoder::hold_out_means(const DataFrame& table, const detail::MeanFolds& folds,
                                  Matrix<S>& rows, const Control& control) const {
  const DataFrame prepared = detail::prepared_for(*coders_, table);
  Index end = 0;
  for (const detail::ColumnCoder& coder : coders_->columns) {
    const Index first = std::exchange(end, end + coder.width());
    if (!coder.depends_on_targets()) continue;
    const std::vector<Value> cells = coders_->cells(coder, prepared);
    if (const Index count = coder.text ? coder.text->predictions : 0; count > 0)
      rows.middleCols(end - count, count) =
          detail::held_out_predictions(*coder.text, cells, folds, detail::Workers(control))
              .template cast<S>();
    const Matrix<double>& own = coder.categories.means();
    if (own.size() == 0) continue;
    const std::vector<Index> levels = coders_->levels_of(coder, cells);
    const Matrix<double> held_out = folds.means(levels, own.rows());
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index j = 0; j < own.cols() && levels[row] >= 0; ++j)
        rows(row, first + j) +=
            static_cast<S>(coder.categories.gain() * (held_out(row, j) - own(levels[row], j)));
    }
  }
}

bool TableEncoder::has_mean_targets() const {
  return std::ranges::any_of(coders_->columns, &detail::ColumnCoder::depends_on_targets);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const EncoderOptions& options) {
  return detail::fit_inputs(table, nullptr, options);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const Labels& labels,
                                const EncoderOptions& options) {
  detail::check_one_per_row(labels.size(), table.rows(), "labels");
  const detail::Ballots ballots(labels);
  return detail::fit_inputs(table, &ballots, options);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const Targets& targets,
                                const EncoderOptions& options) {
  detail::check_one_per_row(targets.size(), table.rows(), "targets");
  const detail::Ballots ballots(targets);
  return detail::fit_inputs(table, &ballots, options);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const Tags& tags,
                                const EncoderOptions& options) {
  detail::check_one_per_row(tags.size(), table.rows(), "tags");
  const detail::Ballots ballots(tags);
  return detail::fit_inputs(table, &ballots, options);
}

template Matrix<float> TableEncoder::encode(const DataFrame&, const Control&) const;
template Matrix<double> TableEncoder::encode(const DataFrame&, const Control&) const;
template Matrix<float> TableEncoder::encode(const Record&) const;
template Matrix<double> TableEncoder::encode(const Record&) const;
template void TableEncoder::hold_out_means(const DataFrame&, const detail::MeanFolds&,
                                           Matrix<float>&, const Control&) const;
template void TableEncoder::hold_out_means(const DataFrame&, const detail::MeanFolds&,
                                           Matrix<double>&, const Control&) const;

}  // namespace mensura
