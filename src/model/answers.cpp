#include <mensura/table/explain.hpp>

#include "../match/explain.hpp"
#include "../table/explain_words.hpp"
#include "state.hpp"

// The members of `Model` that look at rows without the known ones.

namespace mensura {
namespace detail {
namespace {

ColumnGroups columns_to_explain(const Metadata& metadata, const Input& input) {
  if (metadata.encoder) return *metadata.encoder;
  const bool has_own_names =
      metadata.columns.empty() && input.source().cells.has_header && !input.source().has_array();
  return has_own_names ? input.frame().names() : metadata.columns;
}

Matrix<float> embed(const ModelState& state, const Input& input, bool are_queries,
                    const Control& control) {
  return std::visit(
      [&]<Real S>(const KnownRows<S>& known) -> Matrix<float> {
        const Rows<S> rows = input.rows<S>();
        return known.metric.embed(are_queries ? rows.as_queries() : rows, control)
            .template cast<float>();
      },
      state.known);
}

}  // namespace
}  // namespace detail

Explanation Model::explain(const Data& rows, const Control& control) const {
  const detail::Input input = detail::input_for(*this, rows, control);
  if (const std::optional<Matcher>& matcher = metadata().matcher) {
    if (input.size() < 2) detail::fail<DataError>("rows: there must be at least two");
    const DataFrame some = detail::evenly_sampled(input.frame(), 2000);
    std::vector<std::vector<std::string>> texts;
    for (const Index row : detail::Random(control.seed).sample(some.rows(), some.rows() / 2 * 2))
      texts.push_back(detail::texts_of(some, matcher->parts().columns_of(some), row));
    return detail::explain_records(matcher->parts(), texts);
  }
  return std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.metric;
        Explanation found = mensura::explain(
            metric, input.rows<S>(), detail::columns_to_explain(metadata(), input), control);
        if (const auto& encoder = metadata().encoder; encoder && detail::reads_text(*encoder))
          detail::explain_words(found, metric, *encoder, input.frame(), control);
        return found;
      },
      state_->known);
}

Explanation Model::explain(const Data& a, const Data& b, const Control& control) const {
  const std::array ends{detail::input_for(*this, a, control), detail::input_for(*this, b, control)};
  if (const std::optional<Matcher>& matcher = metadata().matcher) {
    std::vector<std::vector<std::string>> texts;
    for (const detail::Input& end : ends) {
      if (end.size() != 1)
        detail::fail<DataError>(end.name(), ": must be one row, and has ", end.size());
      const DataFrame cells = end.frame();
      texts.push_back(detail::texts_of(cells, matcher->parts().columns_of(cells), 0));
    }
    return detail::explain_records(matcher->parts(), texts);
  }
  return std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.metric;
        Explanation found =
            mensura::explain(metric, ends[0].rows<S>().read_all(), ends[1].rows<S>().read_all(),
                             detail::columns_to_explain(metadata(), ends[0]), control);
        if (const auto& encoder = metadata().encoder; encoder && detail::reads_text(*encoder)) {
          DataFrame both = ends[0].frame();
          both.append(ends[1].frame());
          detail::explain_words(found, metric, *encoder, both, control);
        }
        return found;
      },
      state_->known);
}

Matrix<float> Model::embed(const Data& rows, const Control& control) const {
  return detail::embed(*state_, detail::input_for(*this, rows, control), false, control);
}

Matrix<float> Model::embed_queries(const Data& rows, const Control& control) const {
  return detail::embed(*state_, detail::input_for(*this, rows, control), true, control);
}

std::vector<Warning> Model::check(const Data& rows, const Control& control) const {
  const detail::Input input = detail::input_for(*this, rows, control);
  std::vector<Warning> warnings = input.warnings();
  if (metadata().matcher) return warnings;  // An empty record matches nothing.
  const std::vector<Index> blanks = std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        return detail::BlockMapper::direction_width(known.metric) > 0
                   ? detail::blank_rows(input, input.rows<S>(), known.metric)
                   : input.empty_rows();
      },
      state_->known);
  if (blanks.empty()) return warnings;
  warnings.push_back({Warning::Kind::zero_rows, std::ssize(blanks),
                      detail::concat(input.name(), ": rows from row ", blanks[0],
                                     " on that have no value or no cosine, and get no prediction: ",
                                     blanks.size())});
  return warnings;
}

}  // namespace mensura
