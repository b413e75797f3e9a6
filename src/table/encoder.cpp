#include <mensura/core/reporting.hpp>
#include <mensura/core/scratch.hpp>
#include <mensura/system/parallel.hpp>
#include <mensura/table/encoder.hpp>

#include "coder_bundle.hpp"
#include "fit_column.hpp"
#include "fit_text.hpp"

namespace mensura {
namespace detail {
namespace {

/// For each of the `coders`, that of `table`; null if it has no outputs.
std::vector<const DataFrame::Column*> columns_in(const DataFrame& table,
                                                 const std::vector<ColumnCoder>& coders) {
  if (!table.has_names() && table.cols() != std::ssize(coders))
    fail<DataError>(table.source(), ": has ", table.cols(), " columns, but the encoder takes ",
                    coders.size());
  std::vector<const DataFrame::Column*> sources;
  for (const ColumnCoder& coder : coders) {
    const std::string& name = table.has_names() ? coder.name : table.names()[sources.size()];
    sources.push_back(coder.width() > 0 ? &table.column(name) : nullptr);
  }
  return sources;
}

/// `coders`, with the style of each date column as `table` has it.
Shared<TableCoders> suited_to(const DataFrame& table, const Shared<TableCoders>& coders) {
  std::shared_ptr<TableCoders> suited;
  for (std::size_t j = 0; j < coders->columns.size(); ++j) {
    const ColumnCoder& coder = coders->columns[j];
    if (coder.type != ColumnType::date || coder.width() == 0) continue;
    const std::string& name = table.has_names() ? coder.name : table.names()[j];
    const DateStyle& known = coder.numbers.dates;
    const DateStyle style =
        coders->is_literal
            ? DateStyle{table.column(name).day_first.value_or(known.day_first == true)}
            : date_style_of(table, name, known);
    if (style.day_first == known.day_first && style.pattern == known.pattern) continue;
    if (!suited) suited = std::make_shared<TableCoders>(*coders);
    suited->columns[j].numbers.dates = style;
  }
  return suited ? Shared<TableCoders>(std::move(suited)) : coders;
}

template <std::invocable<Index> Cell, std::invocable Where, Real S>
void encode_row(const TableCoders& coders, const Cell& cell, const Where& place, std::span<S> out) {
  ScratchBuffer<double> wide(std::ssize(out));
  for (Index j = 0, first = 0; j < std::ssize(coders.columns); ++j) {
    const ColumnCoder& coder = coders.columns[j];
    if (coder.width() > 0)
      coder.encode(coders.cell(cell(j)), coders.is_literal, &wide[first], place);
    first += coder.width();
  }
  for (std::size_t k = 0; k < out.size(); ++k) out[k] = static_cast<S>(wide[k]);
}

/// `ballots` is null for no mean targets or predictions. Many categories that are made of words are
/// read as text too.
void add_means_and_text(ColumnCoder& coder, const DataFrame& table, const Ballots* ballots,
                        const EncoderOptions& options, Report& report) {
  if (!coder.has_categories() && coder.type != ColumnType::text) return;
  const std::vector<Value> cells = cells_of(table, coder.name, options);
  if (ballots != nullptr && coder.has_categories()) fit_means(coder, cells, *ballots);
  const bool is_declared =
      options.types.contains(coder.name) || table.column(coder.name).is_nominal;
  if (coder.type == ColumnType::text ||
      (!is_declared && (coder.categories.has_pool() || coder.categories.categories().size() > 64) &&
       CellCensus(cells).has_many_words()))
    coder.text = fit_text(cells, ballots);
  if (coder.type == ColumnType::text && !coder.text)
    report.warnings.push_back(
        {Warning::Kind::unused_columns, 1,
         concat("column ", quoted_text(coder.name),
                " has no words that occur in several rows but not in all, and was left out")});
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
  const auto sources = detail::columns_in(table, coders_->columns);
  detail::check_matrix_fits<S>(table.rows(), outputs_, table.source());
  const detail::Shared<detail::TableCoders> coders = detail::suited_to(table, coders_);
  Matrix<S> rows(table.rows(), outputs_);
  detail::for_each_block(table.rows(), 256, detail::Workers(control), [&](detail::Block block) {
    for (Index i = block.first; i < block.first + block.size; ++i)
      detail::encode_row(
          *coders, [&](Index j) { return (*sources[j])[i]; }, [&] { return table.place(i); },
          detail::row_span(rows, i));
  });
  return rows;
}

template <Real S>
Matrix<S> TableEncoder::encode(const Record& record) const {
  const auto cell = [&](Index j) {
    const auto entry = record.find(coders_->columns[j].name);
    if (entry != record.end()) return entry->second;
    detail::fail<DataError>("record: has no value for ",
                            detail::quoted_text(coders_->columns[j].name),
                            "; give an empty one for a gap");
  };
  Matrix<S> row(1, outputs_);
  detail::encode_row(*coders_, cell, [] { return "record"; }, detail::values_of(row));
  return row;
}

std::vector<Warning> TableEncoder::unseen_values(const DataFrame& table) const {
  const auto sources = detail::columns_in(table, coders_->columns);
  Report report;
  for (std::size_t j = 0; j < sources.size(); ++j) {
    const detail::ColumnCoder& coder = coders_->columns[j];
    // With a pool, a category that is not known is as expected.
    if (sources[j] == nullptr || coder.type == ColumnType::text || coder.numbers.has_gaps ||
        coder.categories.has_pool())
      continue;
    Index count = 0;
    for (Index i = 0; i < table.rows(); ++i) {
      const Value value = coders_->cell((*sources[j])[i]);
      const bool is_unseen = coder.has_categories() ? !coder.categories.level_of(
                                                          value, coder.type, !coders_->is_literal)
                                                    : value.is_gap();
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
  for (detail::ColumnCoder& coder : coders.columns) {
    if (coder.width() > 0 && coder.type != ColumnType::text)
      detail::refit_column(coder, detail::cells_of(part, coder.name, options), options);
  }
  return TableEncoder(std::move(coders));
}

template <Real S>
void TableEncoder::hold_out_means(const DataFrame& table, const detail::MeanFolds& folds,
                                  Matrix<S>& rows, const Control& control) const {
  Index end = 0;
  for (const detail::ColumnCoder& coder : coders_->columns) {
    const Index first = std::exchange(end, end + coder.width());
    if (!coder.depends_on_targets()) continue;
    const std::vector<Value> cells =
        detail::cells_of(table, coder.name, {.missing = coders_->missing});
    if (const Index count = coder.text ? coder.text->predictions : 0; count > 0)
      rows.middleCols(end - count, count) =
          detail::held_out_predictions(*coder.text, cells, folds, detail::Workers(control))
              .template cast<S>();
    const Matrix<double>& own = coder.categories.means();
    if (own.size() == 0) continue;
    const std::vector<Index> levels = detail::levels_of(coder, cells);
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

FittedEncoder TableEncoder::learn(const DataFrame& table, const detail::Ballots* ballots,
                                  const EncoderOptions& options) {
  detail::check_between(options.max_width, 8, detail::most_category_outputs,
                        "EncoderOptions::max_width");
  detail::check_at_least(options.min_count, 1, "EncoderOptions::min_count");
  if (table.rows() == 0) detail::fail<DataError>(table.source(), ": has no rows, or no columns");
  Report report;
  for (const auto& [name, type] : options.types) {
    if (table.find(name)) continue;
    report.warnings.push_back(
        {Warning::Kind::unknown_name, 1,
         detail::concat(table.source(), ": has no column ", detail::quoted_text(name),
                        " to give the type ", to_string(type))});
  }

  detail::TableCoders coders{{}, options.missing};
  std::map<ColumnType, Index> counts;
  Index constant = 0;
  Index gaps = 0;
  for (const std::string& name : table.names()) {
    detail::ColumnCoder& coder =
        coders.columns.emplace_back(detail::fit_column(table, name, ballots, options, report));
    detail::add_means_and_text(coder, table, options.mean_targets == true ? ballots : nullptr,
                               options, report);
    ++counts[coder.type];
    constant += coder.width() == 0 && coder.type != ColumnType::id && coder.type != ColumnType::text
                    ? 1
                    : 0;
    const DataFrame::Column& column = table.column(name);
    for (Index i = 0; i < table.rows() && coder.width() > 0; ++i)
      gaps += coders.marks.apply(column[i]).is_gap() ? 1 : 0;
  }
  const TableEncoder encoder(std::move(coders));
  if (encoder.output_dimension() == 0)
    detail::fail<DataError>(table.source(),
                            ": each column is constant or an id, so there is no distance to learn");
  detail::warn(report, Warning::Kind::constant_columns, constant, "columns that are constant");

  std::string kinds;
  for (const auto& [type, count] : counts)
    kinds += detail::concat(kinds.empty() ? "" : ", ", to_string(type), ' ', count);
  report.notes.push_back(detail::concat("encoded ", table.cols(), " columns (", kinds, ") as ",
                                        encoder.output_dimension(), " numbers; gaps: ", gaps));
  return {encoder, std::move(report)};
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const EncoderOptions& options) {
  return learn(table, nullptr, options);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const Labels& labels,
                                const EncoderOptions& options) {
  detail::check_one_per_row(labels.size(), table.rows(), "labels");
  const detail::Ballots ballots(labels);
  return learn(table, &ballots, options);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const Targets& targets,
                                const EncoderOptions& options) {
  detail::check_one_per_row(targets.size(), table.rows(), "targets");
  const detail::Ballots ballots(targets);
  return learn(table, &ballots, options);
}

FittedEncoder TableEncoder::fit(const DataFrame& table, const Tags& tags,
                                const EncoderOptions& options) {
  detail::check_one_per_row(tags.size(), table.rows(), "tags");
  const detail::Ballots ballots(tags);
  return learn(table, &ballots, options);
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
