#include "arff.hpp"

#include <mensura/data/rows.hpp>

namespace mensura::detail {
namespace {

/// One line, cut into words, quoted strings and braces. Commas count as blanks, as in Weka.
class ArffLine {
 public:
  /// The next line that is not blank or a comment. False at the text's end.
  bool read(TextCursor& at, const std::string& name) {
    name_ = &name;
    while (!at.rest.empty()) {
      number_ = at.line;
      rest_ = at.take_line();
      if (!is_done()) return true;
    }
    return false;
  }

  [[nodiscard]] Index number() const { return number_; }

  bool is_done() {
    while (!rest_.empty() && (is_blank(rest_[0]) || rest_[0] == ',')) rest_.remove_prefix(1);
    return rest_.empty() || rest_[0] == '%';
  }

  /// Passes `brace` if it comes next.
  bool take(char brace) {
    const bool is_next = !is_done() && rest_[0] == brace;
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  /// A word or a quoted string, which `record` keeps.
  Cell value(TextRecord& record) {
    if (is_done()) refuse("it ends too soon");
    const char quote = rest_[0];
    if (quote != '\'' && quote != '"') {
      const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t,{}%"));
      if (word.empty()) refuse("a brace is out of place");
      rest_.remove_prefix(word.size());
      return {word};
    }
    std::string text;
    for (rest_.remove_prefix(1); !rest_.starts_with(quote); rest_.remove_prefix(1)) {
      const bool is_escape = rest_.starts_with('\\');
      rest_.remove_prefix(is_escape ? 1 : 0);
      if (rest_.empty()) refuse("a quote is never closed");
      const std::size_t control = is_escape ? std::string_view("ntr").find(rest_[0]) : 3;
      text += control < 3 ? "\n\t\r"[control] : rest_[0];
    }
    rest_.remove_prefix(1);
    return {record.keep(std::move(text)), 0, true};
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail<FileError>(*name_, ", line ", number_, ": ", parts...);
  }

 private:
  const std::string* name_ = nullptr;
  std::string_view rest_;
  Index number_ = 0;
};

struct ArffHeader {
  std::string file;
  std::vector<std::string> names{};
  std::vector<Labels> categories{};  ///< Of each attribute; none unless it is nominal.
  std::vector<Index> not_numeric{};
  std::map<Index, DataFrame::Column> declared{};

  /// Such categories are as good as numbers.
  [[nodiscard]] bool is_zero_or_one(Index position) const {
    const Labels& values = categories[position];
    return values.class_count() == 2 && values.find("0") && values.find("1");
  }

  void read_attribute(ArffLine& line) {
    TextRecord kept;
    names.emplace_back(line.value(kept).text);
    Labels& values = categories.emplace_back();
    const std::string type = line.take('{') ? "{" : lower_case(line.value(kept).text);
    if (type.starts_with("numeric") || type.starts_with("real") || type.starts_with("integer"))
      return;
    not_numeric.push_back(std::ssize(names) - 1);
    if (type == "{") {
      while (!line.take('}')) values.add_class(std::string(line.value(kept).text));
      if (!is_zero_or_one(not_numeric.back())) declared[not_numeric.back()].is_nominal = true;
    } else if (type == "date") {
      declared[not_numeric.back()].date_pattern =
          line.is_done() ? "yyyy-MM-dd'T'HH:mm:ss" : line.value(kept).text;
    } else if (type == "string") {
      declared[not_numeric.back()] = {};
    } else {
      line.refuse("an attribute of type ", quoted_text(type), " cannot be read");
    }
  }

  bool read_row(TextCursor& at, TextRecord& record) const {
    ArffLine line;
    if (!line.read(at, file)) return false;
    record.restart(line.number());
    if (line.take('{')) {
      read_sparse(line, record);
    } else {
      for (Index j = 0; j < std::ssize(names); ++j) {
        if (line.is_done()) line.refuse("has ", j, " of ", names.size(), " values");
        read_value(line, j, record);
      }
    }
    if (line.take('{')) line.refuse("the row has a weight, and those cannot be read");
    if (!line.is_done()) line.refuse("has more than ", names.size(), " values");
    return true;
  }

 private:
  void read_value(ArffLine& line, Index position, TextRecord& record) const {
    Cell cell = line.value(record);
    const Labels& values = categories[position];
    const bool is_missing = cell.text == "?" && !cell.is_quoted;
    if (!is_missing && values.class_count() > 0 && !values.find(std::string(cell.text)))
      line.refuse(quoted_text(cell.text), " is not a value of the attribute ",
                  quoted_text(names[position]));
    record.cells.push_back(
        {is_missing ? "" : cell.text, position, !is_missing && declared.contains(position)});
  }

  /// An attribute that is left out is 0, or if it is nominal its first value.
  void read_sparse(ArffLine& line, TextRecord& record) const {
    auto unseen = not_numeric.begin();
    for (Index last = -1; last < std::ssize(names);) {
      const bool is_over = line.take('}');
      const Index position =
          is_over ? std::ssize(names) : parse_count(line.value(record).text).value_or(-1);
      if (!is_over && (position <= last || position >= std::ssize(names)))
        line.refuse("the indices must ascend, from 0 to at most ", names.size() - 1);
      for (; unseen != not_numeric.end() && *unseen <= position; ++unseen) {
        const std::vector<std::string>& values = categories[*unseen].classes();
        if (*unseen < position)
          record.cells.push_back({values.empty() ? "" : std::string_view(values[0]), *unseen,
                                  declared.contains(*unseen)});
      }
      if (!is_over) read_value(line, position, record);
      last = position;
    }
  }
};

/// The labels in the XML file that Mulan keeps beside x.arff, x-train.arff and x-test.arff.
Labels mulan_labels(const std::string& arff) {
  std::string stem = arff.substr(0, arff.rfind(".arff"));
  for (const std::string_view part : {"-train", "-test"}) {
    if (stem.ends_with(part)) stem.resize(stem.size() - part.size());
  }
  const std::filesystem::path path(std::u8string(stem.begin(), stem.end()) + u8".xml");
  Labels names;
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) return names;
  const Bytes xml = InputFile(path).read_all();
  for (std::size_t at = 0; (at = xml.view.find("<label ", at)) != std::string_view::npos;) {
    at = xml.view.find_first_of("\"'", at);
    if (at == std::string_view::npos) break;
    std::string name(xml.view.substr(at + 1, xml.view.find(xml.view[at], at + 1) - at - 1));
    for (const auto& [entity, c] : {std::pair("&lt;", "<"),
                                    {"&gt;", ">"},
                                    {"&apos;", "'"},
                                    {"&quot;", "\""},
                                    {"&amp;", "&"}}) {
      for (std::size_t i = 0; (i = name.find(entity, i)) != std::string::npos; ++i)
        name.replace(i, std::string_view(entity).size(), c);
    }
    names.push_back(name);
  }
  return names;
}

/// The attributes that are tags. MEKA's -C n, after a colon in the relation's name, makes them the
/// first n, or for a negative n the last. Mulan names them in another file.
std::vector<Index> find_tags(const TextTable& table, std::string_view relation) {
  const Index width = std::ssize(table.names);
  std::vector<Index> tags;
  if (const std::size_t option = relation.find("-C ", relation.find(':'));
      option != std::string_view::npos) {
    relation.remove_prefix(option + 3);
    const double count = parse_number(take_word(relation)).value_or(0);
    if (count != std::floor(count)) return tags;
    if (std::abs(count) >= static_cast<double>(width))
      fail<FileError>(table.name,
                      ": its relation declares so many tags that no attribute is left as an input");
    for (Index j = 0; j < std::abs(count); ++j)
      tags.push_back(count > 0 ? j : width + std::llround(count) + j);
    return tags;
  }
  const Labels named = mulan_labels(table.name);
  for (Index j = 0; j < width; ++j) {
    if (named.find(table.names[j])) tags.push_back(j);
  }
  return tags;
}

}  // namespace

bool is_arff(TextCursor at) {
  while (!at.rest.empty()) {
    std::string_view line = at.take_line();
    const std::string_view word = take_word(line);
    if (!word.empty() && word[0] != '%') return is_word(word, "@relation");
  }
  return false;
}

void lay_out_arff(TextTable& table) {
  const auto header = std::make_shared<ArffHeader>(ArffHeader{table.name});
  ArffLine line;
  std::string relation;
  for (TextRecord kept;;) {
    if (!line.read(table.body, table.name)) fail<FileError>(table.name, ": has no @data line");
    const std::string_view keyword = line.value(kept).text;
    if (is_word(keyword, "@data")) break;
    if (is_word(keyword, "@attribute")) {
      header->read_attribute(line);
    } else if (is_word(keyword, "@relation")) {
      while (!line.is_done()) relation += concat(' ', line.value(kept).text);
    } else {
      line.refuse(quoted_text(keyword), " is not @relation, @attribute or @data");
    }
  }
  if (header->names.empty()) line.refuse("no attribute comes before @data");
  table.names = header->names;
  table.declared = header->declared;
  if (!table.layout.label) table.tags = find_tags(table, relation);
  const Index width = std::ssize(table.names);
  const auto called = std::ranges::find_if(table.names, is_label_name);
  const bool ends_with_class = table.tags.empty() && header->categories.back().class_count() > 0;
  if (ends_with_class && (called == table.names.end() || *called == table.names.back()))
    table.usual_label = table.names.back();
  Index flags = 0;  // At the end, as Mulan's tags are.
  while (flags < width && header->is_zero_or_one(width - 1 - flags)) ++flags;
  table.may_end_in_tags = flags >= 3 && flags < width;

  TextCursor first = table.body;
  table.has_array =
      is_worth_keeping_sparse(1, width, 0) && line.read(first, table.name) && line.take('{');
  for (const Index j : table.tags) table.declared.try_emplace(j);
  table.declared.try_emplace(called != table.names.end() ? called - table.names.begin()
                                                         : width - 1);
  table.is_sparse = true;
  table.layout.header = true;
  table.read_row = [header](TextCursor& at, TextRecord& record) {
    return header->read_row(at, record);
  };
}

}  // namespace mensura::detail
