#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/data/relations.hpp>
#include <mensura/data/selected_rows.hpp>

namespace mensura::detail {

/// All rows, as they are to a model that has seen only some of them.
template <Real S>
struct RefitRows {
  /// Here the targets of a training row have no part in its own encoding.
  Rows<S> to_learn_from;
  /// Here they have, as in the rows that a finished model knows. Empty if those are the same.
  std::optional<Rows<S>> as_known{};

  /// These must be the voters.
  [[nodiscard]] const Rows<S>& to_embed() const { return as_known ? *as_known : to_learn_from; }

  template <std::invocable<Rows<S>> Map>
  [[nodiscard]] RefitRows mapped(const Map& map) const {
    return {map(to_learn_from), as_known ? std::optional(map(*as_known)) : std::nullopt};
  }
};

/// What a hold-out must know of rows beside their numbers. It travels with a `Rows`, so it reaches
/// every hold-out, also one that a learner makes inside a fold of another.
template <Real S>
struct Provenance {
  Relations relations{};
  /// If the rows were encoded from a table: the outputs of each of its columns.
  std::vector<Index> widths{};
  /// If something was learned to make the rows: all of them anew, with that learned only from the
  /// rows that are named.
  std::function<RefitRows<S>(std::span<const Index>)> refit{};
};

/// Whether a learner holds rows out by itself, and so takes a `Rows` with its provenance.
template <class Learner>
inline constexpr bool holds_rows_out = false;

/// `rows` as a learner takes them. One of the user's own may only know matrices.
template <class Learner, RowData X>
decltype(auto) rows_for(const X& rows) {
  if constexpr (std::same_as<X, Rows<typename X::Scalar>> && !holds_rows_out<Learner>) {
    return rows.read_all();
  } else {
    return rows;
  }
}

template <Real S>
const Provenance<S>& provenance_of(const Rows<S>& rows) {
  static const Provenance<S> none;
  return rows.provenance() ? *rows.provenance() : none;
}

template <Real S>
Rows<S> with_provenance(const Rows<S>& rows, Provenance<S> provenance) {
  return rows.with_provenance(std::make_shared<const Provenance<S>>(std::move(provenance)));
}

template <Real S>
Rows<S> with_relations(const Rows<S>& rows, Relations relations) {
  const Provenance<S>& known = provenance_of(rows);
  return with_provenance<S>(rows, {std::move(relations), known.widths, known.refit});
}

/// `rows`, with the relations of the `others` that they were made from.
template <Real S>
Rows<S> related_as(const Rows<S>& rows, const Rows<S>& others) {
  return with_relations(rows, provenance_of(others).relations);
}

/// All `rows`, as they are to a model that has seen only those of `train`.
template <Real S>
RefitRows<S> refit_on(const Rows<S>& rows, std::span<const Index> train) {
  const auto& refit = provenance_of(rows).refit;
  if (!refit) return {rows};
  return refit(train).mapped(
      [&](const Rows<S>& all) { return all.with_provenance(rows.provenance()); });
}

/// `map(rows)`, which maps each row by itself, with their provenance.
template <Real S, std::invocable<Rows<S>> Map>
Rows<S> mapped_rows(const Rows<S>& rows, const Map& map) {
  if (!rows.provenance()) return map(rows);
  Provenance<S> provenance = provenance_of(rows);
  if (provenance.refit)
    provenance.refit = [=](std::span<const Index> train) {
      return refit_on(rows, train).mapped(map);
    };
  return with_provenance(map(rows), std::move(provenance));
}

/// Some of `rows`, with their provenance. None is copied, unless they are sparse.
template <Real S>
Rows<S> rows_at(const Rows<S>& rows, const std::vector<Index>& indices) {
  const auto select = [](const Rows<S>& all, const std::vector<Index>& places) {
    const auto some = std::make_shared<const SelectedRows<S>>(Rows<S>(all), places);
    return Rows<S>(*some).keeping(some);
  };
  const Rows<S> some = select(rows, indices);
  if (!rows.provenance()) return some;
  const Provenance<S>& known = provenance_of(rows);
  Provenance<S> provenance{known.relations.select(indices), known.widths};
  if (known.refit) {
    provenance.refit = [=](std::span<const Index> train) {
      std::vector<Index> among_all;
      for (const Index place : train) among_all.push_back(indices[place]);
      return refit_on(rows, among_all).mapped([&](const Rows<S>& all) {
        return select(all, indices);
      });
    };
  }
  return with_provenance(some, std::move(provenance));
}

/// The same as a copy in memory.
template <Real S>
Rows<S> copy_of_rows(const Rows<S>& rows, const std::vector<Index>& indices) {
  const auto provenance = rows_at(rows, indices).provenance();
  return Rows<S>::owning(rows.hold(indices)).with_provenance(provenance);
}

}  // namespace mensura::detail
