#pragma once

#include <nanobind/stl/pair.h>
#include <sstream>

#include "options.hpp"

// From the library's results to dicts, lists and arrays, which the Python classes then wrap.

namespace bindings {

using namespace nb::literals;  // NOLINT(*-using-namespace): for "name"_a

/// A dict from keyword arguments: `record("rows"_a = 3)`.
template <class... Fields>
nb::object record(Fields&&... fields) {
  return nb::builtins()["dict"](std::forward<Fields>(fields)...);
}

/// An array that owns `matrix`.
template <class T>
nb::object to_array(Matrix<T> matrix) {
  auto kept = std::make_unique<Matrix<T>>(std::move(matrix));
  const nb::capsule owner(kept.get(), [](void* held) noexcept {
    const std::unique_ptr<Matrix<T>> last(static_cast<Matrix<T>*>(held));
  });
  Matrix<T>& owned = *kept.release();
  const std::array shape{static_cast<std::size_t>(owned.rows()),
                         static_cast<std::size_t>(owned.cols())};
  return nb::ndarray<nb::numpy, T>(owned.data(), shape.size(), shape.data(), owner).cast();
}

/// `numpy.empty`, which makes a small array far sooner than NumPy imports one of ours.
inline nb::handle numpy_empty;  // NOLINT(*-non-const-global-variables): set once, on import

/// One member of each item: an array if it is a number, else a list.
template <class Item, std::invocable<const Item&> Member>
nb::object column(const std::vector<Item>& items, const Member& member) {
  using T = std::remove_cvref_t<std::invoke_result_t<Member, const Item&>>;
  if constexpr (std::is_arithmetic_v<T>) {
    static_assert(mensura::OneOf<T, Index, double>);
    const nb::object array = numpy_empty(items.size(), std::integral<T> ? "i8" : "f8");
    Py_buffer memory;
    if (PyObject_GetBuffer(array.ptr(), &memory, PyBUF_WRITABLE) != 0) throw nb::python_error();
    std::ranges::transform(items, static_cast<T*>(memory.buf), member);
    PyBuffer_Release(&memory);
    return array;
  } else {
    nb::list values;
    for (const Item& item : items) values.append(std::invoke(member, item));
    return values;
  }
}

/// A row for each item, of the numbers that it has. One that has none gets NaN.
template <class Item, std::invocable<const Item&> Numbers>
nb::object rows_of(const std::vector<Item>& items, const Numbers& numbers) {
  Index width = 0;
  for (const Item& each : items) width = std::max(width, std::ssize(std::invoke(numbers, each)));
  Matrix<double> values = Matrix<double>::Constant(std::ssize(items), width, std::nan(""));
  for (Index i = 0; i < values.rows(); ++i)
    std::ranges::copy(std::invoke(numbers, items[i]), values.row(i).begin());
  return to_array(std::move(values));
}

/// None, a text, or a number, which is an int if it is whole.
inline nb::object describe(const Value& cell) {
  const std::optional<double> number = cell.number();
  if (!number || !cell.is_typed()) return cell.is_gap() ? nb::none() : as_text(cell.text());
  const bool is_whole = *number == std::floor(*number) && std::abs(*number) < 0x1p53;
  return is_whole ? nb::cast(static_cast<std::int64_t>(*number)) : nb::cast(*number);
}

/// One line of the results of a search.
struct Hit : mensura::NearRow {
  Index query = 0;
  Index rank = 0;
};

inline void add_hits(Index query, std::vector<mensura::NearRow> nearest, std::vector<Hit>& hits) {
  for (Index rank = 0; mensura::NearRow & row : nearest)
    hits.push_back({std::move(row), query, ++rank});
}

inline nb::object describe(const std::vector<Hit>& hits, const Model& model) {
  nb::dict cells;
  for (const std::string& name : model.metadata().kept_columns)
    cells[as_text(mensura::kept_column_name(name))] =
        column(hits, [&](const Hit& hit) { return describe(hit.cells.at(name)); });
  nb::dict found;
  found["query"] = column(hits, &Hit::query);
  found["rank"] = column(hits, &Hit::rank);
  found["row"] = column(hits, &Hit::row);
  found["id"] = column(hits, &Hit::id);
  found["distance"] = column(hits, &Hit::distance);
  if (!std::ranges::all_of(hits, &std::string::empty, &Hit::label))
    found["label"] = column(hits, &Hit::label);
  if (!std::ranges::all_of(hits, std::ranges::empty, &Hit::targets))
    found["target"] = rows_of(hits, &Hit::targets);
  found["cells"] = cells;
  return found;
}

/// Only what `options` ask for.
inline nb::object describe(std::vector<mensura::Prediction> answers, const Model& model,
                           const mensura::PredictOptions& options) {
  using mensura::Prediction;
  nb::object found = record("label"_a = column(answers, &Prediction::label),
                            "values"_a = rows_of(answers, &Prediction::values),
                            "spreads"_a = rows_of(answers, &Prediction::spreads),
                            "tags"_a = column(answers, &Prediction::tags));
  if (options.probabilities) found["probabilities"] = rows_of(answers, &Prediction::probabilities);
  if (options.classes > 0) found["classes"] = column(answers, &Prediction::classes);
  if (options.coverage) {
    found["intervals"] = rows_of(answers, [](const Prediction& each) {
      std::vector<double> ends;
      for (const auto& [low, high] : each.intervals) ends.insert(ends.end(), {low, high});
      return ends;
    });
  }
  if (options.neighbours == 0) return found;
  std::vector<Hit> hits;
  for (Index query = 0; Prediction & each : answers)
    add_hits(query++, std::move(each.neighbours), hits);
  found["probability"] = column(answers, &Prediction::probability);
  found["neighbours"] = describe(hits, model);
  for (const auto& [name, member] : {std::pair("agree", &Hit::agree), {"differ", &Hit::differ}}) {
    found[name] = column(hits, [of = member](const Hit& hit) {
      return column(hit.*of, &mensura::ColumnShare::column);
    });
  }
  return found;
}

inline nb::object describe(const DataFrame& table) {
  nb::dict columns;
  for (const std::string& name : table.names())
    columns[as_text(name)] = column(mensura::detail::first_indices(table.rows()),
                                    [&](Index row) { return describe(table.column(name)[row]); });
  return columns;
}

inline nb::object describe(const std::vector<mensura::Warning>& warnings) {
  return column(warnings, [](const mensura::Warning& each) { return as_text(each.message); });
}

inline nb::object describe(const mensura::Schema& schema) {
  using Column = mensura::ColumnSchema;
  return record(
      "column"_a = column(schema.columns, &Column::name),
      "role"_a = column(schema.columns, [](const Column& each) { return to_string(each.role); }),
      "type"_a = column(schema.columns, [](const Column& each) { return to_string(each.type); }),
      "unit"_a = column(schema.columns, [](const Column& each) { return each.spelling.unit; }),
      "reason"_a = column(schema.columns, &Column::reason));
}

inline nb::object describe(const mensura::ModelReport& report) {
  using mensura::EncodedColumn;
  using mensura::MethodScore;
  std::ostringstream text;
  text << report;
  const std::optional<mensura::HeldOutScore>& score = report.held_out;
  const auto type_of = [](const EncodedColumn& each) { return to_string(each.type); };
  return record(
      "text"_a = as_text(text.str()), "rows"_a = report.rows,
      "stop_reason"_a = to_string(report.stop_reason), "steps"_a = report.steps,
      "first_loss"_a = report.first_loss, "last_loss"_a = report.last_loss, "rank"_a = report.rank,
      "eigengap"_a = report.eigengap, "chosen"_a = report.chosen, "choices"_a = report.choices,
      "notes"_a = column(report.notes, as_text), "warnings"_a = describe(report.warnings),
      "held_out"_a = score ? record("measure"_a = score->measure, "count"_a = score->count,
                                    "learned"_a = score->learned, "untrained"_a = score->untrained)
                           : nb::none(),
      "columns"_a = record("column"_a = column(report.columns, &EncodedColumn::name),
                           "type"_a = column(report.columns, type_of),
                           "width"_a = column(report.columns, &EncodedColumn::width)),
      "schema"_a = describe(report.schema), "measure"_a = report.measure,
      "methods"_a = record("method"_a = column(report.methods, &MethodScore::method),
                           "score"_a = column(report.methods, &MethodScore::score),
                           "spread"_a = column(report.methods, &MethodScore::spread),
                           "known_groups"_a = column(report.methods, &MethodScore::known),
                           "fit_seconds"_a = column(report.methods, &MethodScore::fit_seconds)));
}

template <mensura::OneOf<mensura::RecordLink, mensura::Membership> Item>
nb::object reasons_of(const Item& item) {
  return column(item.reasons, [](const mensura::Reason& reason) {
    return record("about"_a = reason.about, "log_odds"_a = reason.log_odds,
                  "shared"_a = reason.shared, "unshared"_a = reason.unshared);
  });
}

inline nb::object describe(const std::vector<mensura::RecordLink>& links) {
  using Link = mensura::RecordLink;
  return record("query"_a = column(links, &Link::query), "row"_a = column(links, &Link::row),
                "query_id"_a = column(links, &Link::query_id), "id"_a = column(links, &Link::id),
                "probability"_a = column(links, &Link::probability),
                "reasons"_a = column(links, reasons_of<Link>));
}

inline nb::object describe(const std::vector<mensura::Membership>& rows) {
  using Row = mensura::Membership;
  const auto likeliest = [](const Row& row) { return row.likeliest.value_or(-1); };
  return record(
      "group"_a = column(rows, &Row::group_id), "probability"_a = column(rows, &Row::probability),
      "likeliest"_a = column(rows, likeliest), "reasons"_a = column(rows, reasons_of<Row>));
}

inline nb::object describe(const mensura::Sheet& sheet) {
  nb::dict table;
  for (std::size_t j = 0; j < sheet.columns.size(); ++j)
    table[as_text(sheet.columns[j])] =
        column(sheet.lines, [&](const Texts& line) { return line[j]; });
  return table;
}

inline nb::object describe(const mensura::Explanation& found) {
  using mensura::ColumnShare;
  using mensura::WordShare;
  return record("distance"_a = found.distance,
                "shares"_a = record("column"_a = column(found.shares, &ColumnShare::column),
                                    "share"_a = column(found.shares, &ColumnShare::share)),
                "words"_a = record("column"_a = column(found.words, &WordShare::column),
                                   "word"_a = column(found.words, &WordShare::word),
                                   "share"_a = column(found.words, &WordShare::share)));
}

inline nb::object describe(const mensura::RetrievalScores& scores) {
  return record(
      "precision_at_1"_a = scores.precision_at_1, "r_precision"_a = scores.r_precision,
      "map_at_r"_a = scores.map_at_r, "map"_a = scores.map,
      "mean_reciprocal_rank"_a = scores.mean_reciprocal_rank, "recall_at"_a = scores.recall_at,
      "map_at"_a = scores.map_at, "matches_found_at"_a = scores.matches_found_at,
      "map_over_r_at"_a = scores.map_over_r_at, "ndcg_at"_a = scores.ndcg_at,
      "queries"_a = scores.queries, "queries_without_match"_a = scores.queries_without_match);
}

inline nb::object describe(const mensura::RefinementChoice<Model>& choice) {
  using Trial = mensura::RefinementTrial;
  const auto rule = [](const Trial& each) { return to_string(each.refinement.rule); };
  const auto strength = [](const Trial& each) { return each.refinement.strength; };
  const auto score = [](const Trial& each) { return each.scores.map_at_r; };
  const Trial& best = choice.trials[choice.best];
  return record("rule"_a = rule(best), "strength"_a = strength(best),
                "clipped_eigenvalues"_a = choice.report.clipped_eigenvalues,
                "trials"_a = record("rule"_a = column(choice.trials, rule),
                                    "strength"_a = column(choice.trials, strength),
                                    "map_at_r"_a = column(choice.trials, score)));
}

}  // namespace bindings
