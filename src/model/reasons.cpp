#include "reasons.hpp"

#include "../table/vector_cells.hpp"
#include "kept_cells.hpp"

namespace mensura::detail {
namespace {

/// As the metric takes them.
template <Real S>
Matrix<S> inputs_at(const Model& model, const Partition<S>& partition,
                    std::span<const Index> positions) {
  std::vector<const std::vector<Value>*> cells;
  for (const Index position : positions) cells.push_back(&partition.cells[position]);
  return input_for(model, frame_of_cells(model.metadata().kept_columns, cells), {.threads = 1})
      .rows<S>()
      .read_all();
}

/// Between random pairs of the partition's rows.
template <Real S>
Explanation usual_shares(const Model& model, const Partition<S>& partition,
                         const ColumnGroups& columns) {
  const Index width = std::ssize(columns.over(model.input_dimension()));
  const Index pairs = std::clamp<Index>(10'000 / width, 24, 128);
  Random random(0);
  std::vector<Index> ends;
  while (std::ssize(ends) < 2 * pairs) ends.push_back(random.below(partition.size()));
  return explain_pairs<S>(partition.index().metric(), inputs_at(model, partition, ends), pairs,
                          columns, {.threads = 1});
}

void sort_columns(const Explanation& pair, const Explanation& usual, Index count, NearRow& row) {
  // Of what the column usually adds to a squared distance.
  constexpr double little = 0.05;
  std::map<std::string_view, double> shares;
  for (const auto& [column, share] : pair.shares) shares[column] = share;
  for (const auto& [column, usual_share] : usual.shares) {
    const double share = shares[column];
    if (usual_share <= 0 || std::abs(share) > usual_share ||
        std::abs(share) * square(pair.distance) > little * usual_share * square(usual.distance))
      continue;
    if (std::ssize(row.agree) < count) row.agree.push_back({column, share});
    shares.erase(column);
  }
  for (const ColumnShare& each : pair.shares) {
    if (each.share > 0 && shares.contains(each.column) && std::ssize(row.differ) < count)
      row.differ.push_back(each);
  }
}

}  // namespace

void check_inputs_are_kept(const Model& model) {
  if (model.metadata().matcher)
    fail<OptionError>("a model of records gives its reasons with links and duplicates");
  const std::vector<std::string>& inputs = ModelState::of(model).reading->inputs;
  const Labels kept(model.metadata().kept_columns);
  const auto is_kept = [&](const std::string& name) {
    return kept.find(name) || kept.find(vector_name(name));
  };
  if (inputs.empty() ? kept.class_count() < model.input_dimension()
                     : !std::ranges::all_of(inputs, is_kept))
    fail<OptionError>(
        "reasons need the known rows to keep all inputs; set the keep_columns option to \"*\"");
}

template <Real S>
void add_reasons(const Model& model, const Partition<S>& partition, const Rows<S>& queries,
                 Index count, std::span<Prediction> answers, const Control& control) {
  const Metadata& metadata = model.metadata();
  const ColumnGroups columns =
      metadata.encoder ? ColumnGroups(*metadata.encoder) : ColumnGroups(metadata.columns);
  const Explanation& usual =
      partition.usual_shares.get([&] { return usual_shares(model, partition, columns); });
  const Matrix<S> asking = queries.read_all();
  for_each_block(queries.rows(), 1, Workers(control), [&](Block query) {
    std::vector<NearRow>& neighbours = answers[query.index].neighbours;
    std::vector<Index> positions;
    for (const NearRow& row : neighbours) positions.push_back(partition.position_of(row.row));
    if (positions.empty()) return;
    const Matrix<S> known = inputs_at(model, partition, positions);
    for (Index n = 0; n < known.rows(); ++n) {
      Matrix<S> ends(2, known.cols());
      ends << asking.row(query.index), known.row(n);
      // One order of the columns and its reverse are exact unless three columns interact.
      sort_columns(explain_pairs<S>(partition.index().metric(), ends, 1, columns, {.threads = 1}),
                   usual, count, neighbours[n]);
    }
  });
}
MENSURA_INSTANTIATE(add_reasons);

}  // namespace mensura::detail
