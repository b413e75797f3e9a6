#include "summary_rows.hpp"

#include <mensura/core/random.hpp>

namespace mensura::detail {
namespace {

/// What some rows hold in one column.
struct Totals {
  double count = 0;
  double sum = 0;
  double squares = 0;
  double least = largest<double>;
  double greatest = -largest<double>;

  void add(std::optional<double> number) {
    if (!number) return;
    count += 1;
    sum += *number;
    squares += square(*number);
    least = std::min(least, *number);
    greatest = std::max(greatest, *number);
  }

  [[nodiscard]] double mean() const { return sum / std::max(count, 1.0); }
  [[nodiscard]] double deviation() const {
    return std::sqrt(std::max(squares - sum * mean(), 0.0) / std::max(count - 1, 1.0));
  }
};

/// A number, and the place of its last digit.
struct Shown {
  double value;
  double step;

  [[nodiscard]] bool is(double wanted) const {
    return std::abs(value - wanted) <= 0.51 * step + 1e-9 * std::abs(wanted);
  }
};

class SummaryFinder {
 public:
  explicit SummaryFinder(const DataFrame& table) : rows_(table.rows()) {
    for (const std::string& name : table.names()) columns_.push_back(&table.column(name));
  }

  /// The first is a sum or a mean, and the rows below it are other statistics.
  [[nodiscard]] std::vector<Index> find() const {
    constexpr Index most_at_the_end = 8;
    Index first = std::max<Index>(rows_ - most_at_the_end, 3);
    if (first >= rows_) return {};
    for (std::vector<Totals> above = totals_of(first_indices(first)); first < rows_;
         add(above, first++)) {
      std::vector<Index> found;
      std::vector<Totals> totals = above;
      if (has_most(first, above, [](Shown cell, const Totals& own) {
            return cell.value != 0 && cell.is(own.sum / 2);
          })) {
        std::vector<Index> others;
        found = subtotals_above(first);
        std::ranges::set_difference(first_indices(first), found, std::back_inserter(others));
        totals = totals_of(others);
      }
      const auto is_statistic = [&](Index below) {
        return is_blank(first + below) || has_most(first + below, totals, is_any_statistic);
      };
      if (!is_proved(first, totals) ||
          !std::ranges::all_of(first_indices(rows_ - first), is_statistic))
        continue;
      for (Index row = found.empty() ? first : found[0]; row < rows_; ++row) {
        if (row >= first || is_blank(row)) found.push_back(row);
      }
      std::ranges::sort(found);
      while (found[0] > 0 && is_blank(found[0] - 1)) found.insert(found.begin(), found[0] - 1);
      return found;
    }
    return {};
  }

 private:
  static bool is_any_statistic(Shown cell, const Totals& own) {
    const bool may_be_median = std::abs(cell.value - own.mean()) <= own.deviation();
    return may_be_median || std::ranges::any_of(std::array{own.sum, own.count, own.least,
                                                           own.greatest, own.deviation()},
                                                [&](double wanted) { return cell.is(wanted); });
  }

  [[nodiscard]] std::optional<Shown> shown(Index row, std::size_t j) const {
    const std::optional<double> number = columns_[j]->number(row);
    if (!number) return std::nullopt;
    const std::string_view text = columns_[j]->written(row);
    const std::size_t mark = text.rfind(columns_[j]->decimal.value_or('.'));
    const std::size_t digits =
        mark == std::string_view::npos ? 0 : std::ranges::count_if(text.substr(mark), is_digit);
    return Shown{*number, std::pow(0.1, digits)};
  }

  [[nodiscard]] bool is_blank(Index row) const {
    return std::ranges::all_of(columns_, [&](const DataFrame::Column* column) {
      return !column->number(row) && column->written(row).empty();
    });
  }

  void add(std::vector<Totals>& totals, Index row) const {
    for (std::size_t j = 0; j < columns_.size(); ++j) totals[j].add(columns_[j]->number(row));
  }

  [[nodiscard]] std::vector<Totals> totals_of(const std::vector<Index>& rows) const {
    std::vector<Totals> totals(columns_.size());
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      for (const Index row : rows) totals[j].add(columns_[j]->number(row));
    }
    return totals;
  }

  /// Whether most of the row's numbers pass the test.
  template <std::predicate<Shown, Totals> Test>
  [[nodiscard]] bool has_most(Index row, const std::vector<Totals>& totals,
                              const Test& test) const {
    Index balance = 0;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (const std::optional<Shown> cell = shown(row, j))
        balance += totals[j].count > 0 && test(*cell, totals[j]) ? 1 : -1;
    }
    return balance > 0;
  }

  /// Whether the row has the sums or the means, to digits that chance would hardly give. One number
  /// alone also needs a cell beside it that is none.
  [[nodiscard]] bool is_proved(Index row, const std::vector<Totals>& totals) const {
    constexpr double most_chance = 1e-4;
    const bool has_other_cell = std::ranges::any_of(
        columns_, [&](const DataFrame::Column* column) { return !column->number(row); });
    for (const bool is_sum : {true, false}) {
      double chance = 1;
      Index right = 0;
      const auto is_right = [&](Shown cell, const Totals& own) {
        const bool stands_out = cell.value > own.greatest || cell.value < own.least;
        if (!cell.is(is_sum ? own.sum : own.mean()) || (is_sum && !stands_out)) return false;
        // A row lies outside the range of the others once in so many.
        const double spread = is_sum ? own.count * std::abs(own.sum - own.mean()) : own.deviation();
        chance *= spread > 4 * cell.step ? cell.step / spread : 1;
        ++right;
        return true;
      };
      if (has_most(row, totals, is_right) && chance < most_chance * (is_sum ? 10 : 1) &&
          (right > 1 || (is_sum && has_other_cell)))
        return true;
    }
    return false;
  }

  /// The rows that sum up those since the last of them.
  [[nodiscard]] std::vector<Index> subtotals_above(Index end) const {
    std::vector<Index> found;
    std::vector<Totals> since(columns_.size());
    for (Index row = 0; row < end; ++row) {
      if (has_most(row, since, [](Shown cell, const Totals& own) { return cell.is(own.sum); })) {
        found.push_back(row);
        since.assign(columns_.size(), {});
      } else {
        add(since, row);
      }
    }
    return found;
  }

  std::vector<const DataFrame::Column*> columns_;
  Index rows_;
};

}  // namespace

std::vector<Index> summary_rows(const DataFrame& table) { return SummaryFinder(table).find(); }

}  // namespace mensura::detail
