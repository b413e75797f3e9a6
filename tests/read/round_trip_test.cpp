#include <iomanip>
#include <map>

#include <mensura/read/data_file.hpp>

#include "support/helpers.hpp"
#include "support/tables.hpp"

// Random tables, written as other programs write them, are read back equal or refused.

namespace mensura::test {
namespace {

enum class Header : std::uint8_t { none, names, numbers, short_by_one, comment };
enum class Quotes : std::uint8_t { where_needed, around_text, backslash, everywhere };

struct Style {
  std::string name;
  std::string separator = ",";
  Header header = Header::names;
  bool index = false;
  Quotes quotes = Quotes::where_needed;
  char decimal = '.';
  std::string thousands{};
  bool scientific = false;
  std::string line_end = "\n";
  std::string preamble{};
  bool trailing_separator = false;  ///< After each row, but not after the header.
  std::array<std::string, 2> booleans{"False", "True"};
};

std::vector<Style> program_styles() {
  const std::array<std::string, 2> capitals{"FALSE", "TRUE"};
  std::vector<Style> styles;
  for (const std::string separator : {",", "\t", ";", "|"}) {
    for (const Header header : {Header::names, Header::numbers, Header::none}) {
      styles.push_back({"pandas", separator, header});
      if (header != Header::none) styles.push_back({"pandas, index", separator, header, true});
    }
    styles.push_back({"pandas, all quoted", separator, Header::names, true, Quotes::everywhere});
    styles.push_back(
        {"pandas, decimal comma", separator, Header::names, false, Quotes::where_needed, ','});
  }
  for (const std::string separator : {" ", "\t", ","}) {
    for (const Header header : {Header::short_by_one, Header::names, Header::none}) {
      styles.push_back({.name = "R write.table",
                        .separator = separator,
                        .header = header,
                        .index = header == Header::short_by_one,
                        .quotes = Quotes::backslash,
                        .booleans = capitals});
    }
    for (const Header header : {Header::comment, Header::none})
      styles.push_back({.name = "numpy.savetxt",
                        .separator = separator,
                        .header = header,
                        .scientific = true,
                        .booleans = {"0", "1"}});
  }
  styles.push_back(
      {.name = "R write.csv", .index = true, .quotes = Quotes::around_text, .booleans = capitals});
  styles.push_back({.name = "R write.csv2",
                    .separator = ";",
                    .index = true,
                    .quotes = Quotes::around_text,
                    .decimal = ',',
                    .booleans = capitals});
  return styles;
}

std::vector<Style> all_styles() {
  struct Locale {
    std::string name, separator;
    char decimal;
    std::string thousands;
  };
  std::vector<Style> styles = program_styles();
  for (const auto& [name, own, decimal, mark] : {Locale{"US", ",", '.', ","},
                                                 {"German", ";", ',', "."},
                                                 {"French", ";", ',', "\u202F"},
                                                 {"Russian", ";", ',', "\u00A0"},
                                                 {"Swiss", ";", '.', "'"}}) {
    for (const std::string& separator : {own, std::string("\t")}) {
      for (const std::string& thousands : {std::string(), mark}) {
        Style style{.name = name + " spreadsheet",
                    .separator = separator,
                    .decimal = decimal,
                    .thousands = thousands,
                    .line_end = "\r\n",
                    .preamble = "\uFEFF",
                    .booleans = {"FALSE", "TRUE"}};
        styles.push_back(style);
        style.preamble += detail::concat("Results", separator, "\r\n", separator, "\r\n");
        style.trailing_separator = true;
        styles.push_back(style);
      }
    }
  }
  return styles;
}

struct RandomTable {
  Matrix<double> values;
  std::vector<int> decimals;  ///< Of each column; -1 for true and false.
  Labels labels;

  RandomTable(detail::Random& random, bool numbers_only)
      : values(12 + random.below(80), 2 + random.below(6)) {
    for (Index j = 0; j < values.cols(); ++j) {
      decimals.push_back(static_cast<int>(random.below(6)) - 1);
      const double size = std::pow(10, random.below(8));
      const double centre = size * static_cast<double>(random.below(2)) * 4;
      const double steps = std::pow(10, decimals[j]);
      for (double& value : values.col(j))
        value = decimals[j] < 0
                    ? random.below(2)
                    : std::round((centre + size * random.normal()) * steps) / steps + 0.0;
    }
    const std::vector<std::vector<std::string>> classes{{"0", "1", "2"},
                                                        {"-1", "1"},
                                                        {"setosa", "virginica"},
                                                        {"room 1", "2 stars"},
                                                        {"a,b", "c;d", "5\" disk"},
                                                        {"é", "two\nlines", "#3"}};
    const auto& chosen = classes[random.below(numbers_only ? 2 : std::ssize(classes))];
    for (Index i = 0; i < values.rows(); ++i)
      labels.push_back(chosen[i < 6 ? i % chosen.size() : random.below(std::ssize(chosen))]);
  }
};

std::string written_cell(const std::string& text, bool is_text, const Style& style) {
  const bool is_needed = text.find_first_of(style.separator + "\"\n") != std::string::npos;
  if (!is_needed && style.quotes != Quotes::everywhere &&
      (style.quotes == Quotes::where_needed || !is_text))
    return text;
  std::string cell = "\"";
  for (const char c : text)
    cell += c != '"' ? std::string(1, c)
                     : std::string{style.quotes == Quotes::backslash ? '\\' : '"', c};
  return cell + '"';
}

std::string written_number(double value, int decimals, const Style& style) {
  if (style.scientific)
    return detail::concat(std::setiosflags(std::ios::scientific), std::setprecision(18), value);
  if (decimals < 0) return style.booleans[static_cast<int>(value)];
  std::string text = detail::concat(std::setiosflags(std::ios::fixed), std::setprecision(decimals),
                                    std::abs(value));
  std::ranges::replace(text, '.', style.decimal);
  for (Index at = std::ssize(text) - (decimals > 0 ? decimals + 1 : 0) - 3; at > 0; at -= 3)
    text.insert(at, style.thousands);
  return written_cell((value < 0 ? "-" : "") + text, false, style);
}

std::string written_table(const RandomTable& table, const Style& style) {
  std::string text = style.preamble + (style.header == Header::comment ? "# " : "");
  if (style.header != Header::none) {
    if (style.index && style.header != Header::short_by_one)
      text += written_cell("", true, style) + style.separator;
    for (Index j = 0; j < table.values.cols(); ++j)
      text +=
          written_cell(detail::concat(style.header == Header::numbers ? "" : "x", j), true, style) +
          style.separator;
    text += written_cell("kind", true, style) + style.line_end;
  }
  for (Index i = 0; i < table.values.rows(); ++i) {
    if (style.index) text += written_cell(std::to_string(i), true, style) + style.separator;
    for (Index j = 0; j < table.values.cols(); ++j)
      text += written_number(table.values(i, j), table.decimals[j], style) + style.separator;
    text += written_cell(table.labels[i], true, style) +
            (style.trailing_separator ? style.separator : "") + style.line_end;
  }
  return text;
}

}  // namespace

TEST_CASE("Random tables in the styles of other programs are never misread") {
  const std::vector<Style> styles = all_styles();
  CHECK(styles.size() == 85);
  detail::Random random(1);
  Index right = 0;
  Index refused = 0;
  for (const Style& style : styles) {
    for (int trial = 0; trial < 25; ++trial) {
      const RandomTable table(random, style.scientific);
      const std::string text = written_table(table, style);
      CAPTURE(style.name, text.substr(0, 200));
      const auto read = [&](const CsvOptions& options) {
        return read_csv<double>(InputFile::from_bytes(text, "t"), options);
      };
      const auto is_right = [&](const LabelledRows<double>& found) {
        return same_bits(found.rows, table.values) && found.labels == table.labels;
      };
      try {  // A `DataFile` may be right and still warn; `read_csv` then refuses.
        const DataFile file = table_of(text);
        right += static_cast<Index>(is_right(
            {file.numbers<double>(file.feature_columns()), file.labels(file.label_column()), {}}));
      } catch (const FileError&) {
        ++refused;
      }
      std::string doubt;
      try {
        const LabelledRows<double> found = read({});
        REQUIRE(is_right(found));
        continue;
      } catch (const FileError& error) {
        doubt = error.what();
      }
      // The message names an option, and that option is all it takes.
      CAPTURE(doubt);
      CsvOptions options;
      if (doubt.find("the decimal option") != std::string::npos) options.decimal = style.decimal;
      if (doubt.find("the header option") != std::string::npos)
        options.header = style.header != Header::none;
      REQUIRE(options != CsvOptions{});
      LabelledRows<double> settled;
      CHECK_NOTHROW(settled = read(options));
      CHECK(is_right(settled));
    }
  }
  CAPTURE(refused);
  CHECK(right >= 0.97 * 25 * static_cast<double>(styles.size()));
}

}  // namespace mensura::test
