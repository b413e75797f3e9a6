#include "coder_bundle.hpp"

namespace mensura::detail {
namespace {

/// The columns of the array "layout", which has a row for each of the table's. `day_first` is 2
/// where the order is not known.
struct CoderLayout {
  static constexpr Index width = 0, categories = 1, has_pool = 2, has_gaps = 3, day_first = 4,
                         first_cycle = 5, size = 8;
};

ColumnType column_type_called(const std::string& name) {
  for (int type = 0; type <= static_cast<int>(ColumnType::text); ++type) {
    if (to_string(static_cast<ColumnType>(type)) == name) return static_cast<ColumnType>(type);
  }
  fail<DataError>("the encoder has a column of the unknown type ", quoted_text(name));
}

}  // namespace

Bundle coders_to_bundle(const TableCoders& coders) {
  std::vector<std::string> names;
  std::vector<std::string> types;
  std::vector<std::string> categories;
  std::vector<std::string> patterns;
  std::vector<std::int64_t> layout;
  std::vector<RobustScale> scales;
  Bundle bundle;
  for (const ColumnCoder& coder : coders.columns) {
    const std::vector<std::string>& own = coder.categories.categories();
    names.push_back(coder.name);
    types.emplace_back(to_string(coder.type));
    categories.insert(categories.end(), own.begin(), own.end());
    layout.insert(layout.end(), {coder.width_without_text(), std::ssize(own)});
    const auto& [scale, has_cycle, has_gaps, dates] = coder.numbers;
    for (const std::optional<bool> flag : std::initializer_list<std::optional<bool>>{
             coder.categories.has_pool(), has_gaps, dates.day_first, has_cycle[0], has_cycle[1],
             has_cycle[2]})
      layout.push_back(flag ? static_cast<std::int64_t>(*flag) : 2);
    patterns.push_back(dates.pattern);
    if (coder.categories.means().size() > 0) {
      bundle.set_matrix(concat("means", scales.size()), coder.categories.means());
      bundle.set_number(concat("gain", scales.size()), coder.categories.gain());
    }
    if (coder.text) bundle.set_part(concat("text", scales.size()), coder.text->to_bundle());
    scales.push_back(scale);
  }
  const auto set_texts = [&](const char* name, const std::vector<std::string>& texts) {
    if (!texts.empty()) bundle.set(name, {{std::ssize(texts)}, texts});
  };
  set_texts("names", names);
  set_texts("types", types);
  set_texts("categories", categories);
  set_texts("missing", coders.missing);
  bundle.set("layout", {{std::ssize(names), CoderLayout::size}, layout});
  if (!coders.is_literal) set_texts("date_patterns", patterns);
  bundle.set_matrix("scales", parameters_of(scales));
  return bundle;
}

TableCoders coders_from_bundle(const Bundle& bundle) {
  const auto texts_or_none = [&](const char* name) {
    return bundle.contains(name) ? bundle.texts(name) : std::vector<std::string>{};
  };
  const std::vector<std::string>& names = bundle.texts("names");
  const std::vector<std::string>& types = bundle.texts("types");
  const std::vector<std::string> categories = texts_or_none("categories");
  const Matrix<double> layout = bundle.numbers<double>("layout");
  const Matrix<double> scales = bundle.numbers<double>("scales");
  const auto require = [](bool holds) {
    if (!holds) fail<DataError>("the encoder's arrays do not agree with one another");
  };
  const Index count = std::ssize(names);
  require(std::ssize(types) == count && layout.rows() == count && scales.rows() == count &&
          layout.cols() == CoderLayout::size);

  const std::vector<std::string> patterns = texts_or_none("date_patterns");
  require(patterns.empty() || std::ssize(patterns) == count);
  TableCoders coders{{}, texts_or_none("missing"), patterns.empty()};
  auto next = categories.begin();
  for (Index j = 0; j < count; ++j) {
    const auto count_of = [&](Index field, Index most) {
      require(layout(j, field) >= 0 && layout(j, field) <= static_cast<double>(most));
      return static_cast<Index>(layout(j, field));
    };
    const auto is_set = [&](Index field) { return count_of(field, 1) == 1; };
    const Index width = count_of(CoderLayout::width, most_category_outputs);
    const auto end = next + count_of(CoderLayout::categories, categories.end() - next);
    DateStyle dates{.pattern = patterns.empty() ? "" : patterns[j]};
    if (count_of(CoderLayout::day_first, 2) < 2) dates.day_first = is_set(CoderLayout::day_first);
    coders.columns.push_back(
        {names[j],
         column_type_called(types[j]),
         {RobustScale::from_parameters(row_span(scales, j)),
          {is_set(CoderLayout::first_cycle), is_set(CoderLayout::first_cycle + 1),
           is_set(CoderLayout::first_cycle + 2)},
          is_set(CoderLayout::has_gaps),
          dates},
         {std::vector(next, end), is_set(CoderLayout::has_pool), width}});
    if (bundle.contains(concat("means", j))) {
      Matrix<double> means = bundle.numbers<double>(concat("means", j));
      require(means.rows() == end - next);
      coders.columns.back().categories.use_means(std::move(means),
                                                 bundle.number(concat("gain", j)));
    }
    require(coders.columns.back().width() == width);
    if (bundle.contains(concat("text", j, ".tokens")))
      coders.columns.back().text =
          std::make_shared<const TextCoder>(TextCoder::from_bundle(bundle.part(concat("text", j))));
    require(coders.columns.back().type != ColumnType::text || width == 0);
    next = end;
  }
  return coders;
}

}  // namespace mensura::detail
