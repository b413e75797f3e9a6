#include "coder_bundle.hpp"

namespace mensura::detail {
namespace {

/// The columns of the array "layout", which has a row for each of the table's. `day_first` is 2
/// where the order is not known.
struct CoderLayout {
  static constexpr Index width = 0, categories = 1, has_pool = 2, has_gaps = 3, day_first = 4,
                         first_cycle = 5, size = 8;
};

/// What an encoder of format 2 or 3 knew of how a column is written.
Spelling earlier_spelling(const std::vector<std::string>& categories, std::optional<bool> day_first,
                          std::string date_pattern) {
  const auto is_mark = [](const std::string& text) {
    return !text.empty() && marks_missing_value(text);
  };
  return {.day_first = day_first,
          .date_pattern = std::move(date_pattern),
          .marks_are_values = std::ranges::any_of(categories, is_mark),
          .takes_any_unit = true,
          .takes_any_order = true};
}

/// Four numbers for each category.
void set_keys(Bundle& bundle, const std::string& name, const std::vector<CategoryKeys>& keys) {
  std::vector<std::int64_t> bits;
  for (const auto& [text, folded_text, number, is_whole] : keys) {
    for (const std::uint64_t key : {text, folded_text, number, std::uint64_t{is_whole ? 1U : 0U}})
      bits.push_back(static_cast<std::int64_t>(key));
  }
  if (!keys.empty()) bundle.set(name, {{std::ssize(bits)}, std::move(bits)});
}

/// Of so many categories, or none.
std::vector<CategoryKeys> keys_in(const Bundle& bundle, const std::string& name, Index count) {
  if (!bundle.contains(name)) return {};
  const std::vector<std::uint64_t> bits(bundle.integers(name).begin(), bundle.integers(name).end());
  check_one_per_row(std::ssize(bits), 4 * count, name);
  std::vector<CategoryKeys> keys;
  for (std::size_t i = 0; i < bits.size(); i += 4)
    keys.push_back({bits[i], bits[i + 1], bits[i + 2], bits[i + 3] != 0});
  return keys;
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
    const auto& [scale, has_cycle, has_gaps] = coder.numbers;
    for (const std::optional<bool> flag : std::initializer_list<std::optional<bool>>{
             coder.categories.has_pool(), has_gaps, coder.spelling.day_first, has_cycle[0],
             has_cycle[1], has_cycle[2]})
      layout.push_back(flag ? static_cast<std::int64_t>(*flag) : 2);
    patterns.push_back(coder.spelling.date_pattern);
    if (coder.categories.means().size() > 0) {
      bundle.set_matrix(concat("means", scales.size()), coder.categories.means());
      bundle.set_number(concat("gain", scales.size()), coder.categories.gain());
    }
    if (coder.categories.are_names_hidden())
      set_keys(bundle, concat("keys", scales.size()), coder.categories.keys());
    if (coder.text) bundle.set_part(concat("text", scales.size()), coder.text->to_bundle());
    scales.push_back(scale);
  }
  set_texts(bundle, "names", names);
  set_texts(bundle, "types", types);
  set_texts(bundle, "categories", categories);
  set_texts(bundle, "missing", coders.missing);
  bundle.set("layout", {{std::ssize(names), CoderLayout::size}, layout});
  if (coders.format > 2) set_texts(bundle, "date_patterns", patterns);
  if (coders.format > 3)
    bundle.set_part("schema", Schema{{coders.columns.begin(), coders.columns.end()}}.to_bundle());
  bundle.set_matrix("scales", parameters_of(scales));
  return bundle;
}

TableCoders coders_from_bundle(const Bundle& bundle) {
  const std::vector<std::string>& names = bundle.texts("names");
  const std::vector<std::string>& types = bundle.texts("types");
  const std::vector<std::string> categories = texts_in(bundle, "categories");
  const Matrix<double> layout = bundle.numbers<double>("layout");
  const Matrix<double> scales = bundle.numbers<double>("scales");
  const auto require = [](bool holds) {
    if (!holds) fail<DataError>("the encoder's arrays do not agree with one another");
  };
  const Index count = std::ssize(names);
  require(std::ssize(types) == count && layout.rows() == count && scales.rows() == count &&
          layout.cols() == CoderLayout::size);

  const std::vector<std::string> patterns = texts_in(bundle, "date_patterns");
  require(patterns.empty() || std::ssize(patterns) == count);
  const bool has_schema = bundle.contains("schema.names");
  const Schema schema = has_schema ? Schema::from_bundle(bundle.part("schema")) : Schema{};
  require(!has_schema || std::ssize(schema.columns) == count);
  TableCoders coders{{}, texts_in(bundle, "missing"), has_schema ? 4 : 3};
  if (patterns.empty()) coders.format = 2;
  auto next = categories.begin();
  for (Index j = 0; j < count; ++j) {
    const auto count_of = [&](Index field, Index most) {
      require(layout(j, field) >= 0 && layout(j, field) <= static_cast<double>(most));
      return static_cast<Index>(layout(j, field));
    };
    const auto is_set = [&](Index field) { return count_of(field, 1) == 1; };
    const Index width = count_of(CoderLayout::width, most_category_outputs);
    const auto end = next + count_of(CoderLayout::categories, categories.end() - next);
    const Index order = count_of(CoderLayout::day_first, 2);
    ColumnSchema column{.name = names[j], .type = stored_value(types[j], ColumnType::text)};
    column.spelling =
        earlier_spelling({next, end}, order < 2 ? std::optional(order == 1) : std::nullopt,
                         patterns.empty() ? "" : patterns[j]);
    coders.columns.push_back(
        {has_schema ? schema.columns[j] : column,
         {RobustScale::from_parameters(row_span(scales, j)),
          {is_set(CoderLayout::first_cycle), is_set(CoderLayout::first_cycle + 1),
           is_set(CoderLayout::first_cycle + 2)},
          is_set(CoderLayout::has_gaps)},
         {std::vector(next, end), is_set(CoderLayout::has_pool), width,
          keys_in(bundle, concat("keys", j), end - next)}});
    if (coders.columns.back().names_groups) coders.columns.back().categories.use_unit_codes(width);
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
