#include <mensura/read/write_csv.hpp>

#include "support/helpers.hpp"
#include "support/tables.hpp"

namespace mensura::test {
namespace {

struct Parsed : LabelledRows<double> {
  std::vector<Warning> warnings;
};

/// Column by column. `read_csv` must give the same, or refuse with the first warning.
Parsed parse_csv(const std::string& bytes, const CsvOptions& options = {}) {
  DataFile table = table_of(bytes, options);
  const std::vector<std::string> columns = table.feature_columns();
  const Matrix<double> rows = table.numbers<double>(columns);
  const Labels labels = table.labels(table.label_column());
  const std::vector<Index> kept = labels.rows_except({""});
  static_cast<void>(table.labels());
  const Parsed parsed{{select_rows(rows, kept), labels.select(kept), columns}, table.warnings()};
  const auto read = [&] {
    return read_csv<double>(InputFile::from_bytes(bytes, "t.csv"), options);
  };
  if (parsed.warnings.empty()) {
    CHECK((read().rows == parsed.rows && read().labels == parsed.labels &&
           read().columns == columns));
  } else {
    CHECK_ERROR(FileError, read(), parsed.warnings[0].message);
  }
  return parsed;
}

/// Twelve lines of three fractions, in which @ stands for the line's number and $ for one of 3
/// classes.
std::string lines_like(const std::string& before, const std::string& after, char separator = ',') {
  std::string text;
  for (int i = 0; i < 12; ++i) {
    const std::string line = detail::concat(before, 5 + i * 7 % 12, ".25", separator, i, ".5",
                                            separator, 20 - i, ".75", after, '\n');
    for (const char c : line)
      text += c == '@' ? std::to_string(i) : std::string(1, c == '$' ? "xyz"[i % 3] : c);
  }
  return text;
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t c : text) {
    const std::array halves{static_cast<char>(c & 0xFFU), static_cast<char>(c >> 8U)};
    bytes.append({halves[big_endian ? 1 : 0], halves[big_endian ? 0 : 1]});
  }
  return bytes;
}

}  // namespace

TEST_CASE("A table reads the same however it was saved") {
  const std::vector<std::string> files{
      "a,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "\uFEFFa,b,label\r\n1.5,1000,é\r\n-2,0.25,y\r\n3,4,é",
      "a,b,label\r1.5,1000,é\r-2,0.25,y\r3,4,é\r",
      "\"a\",\"b\",\"label\"\n\"1.5\",\"1000\",\"é\"\n\n  \n\"-2\",\"0.25\",\"y\"\n3,4,é\n\n",
      "Survey of 2020, part 1\n\na,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "Survey,,\n,,\na,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n,,\n",
      "Survey, spring, north\na,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "Survey of 2020\na b label\n1.5 1000 é\n-2 0.25 y\n3 4 é\n",
      ",a,b,label\n0,1.5,1000,é\n1,-2,0.25,y\n2,3,4,é\n",
      "Unnamed: 0,a,b,label\n0,1.5,1000,é\n1,-2,0.25,y\n2,3,4,é\n",
      "\"a\" \"b\" \"label\"\n\"1\" 1.5 1000 é\n\"2\" -2 0.25 y\n\"3\" 3 4 é\n",
      "a\tb\tlabel\n1.5\t1000\té\n-2\t0.25\ty\n3\t4\té\n",
      "  a     b label\n1.5  1000 é \n -2  0.25 y\n  3     4 é\n",
      "a\tb\tlabel\n1.5\t\t1000\té\n-2\t0.25\ty\n3\t4\té\n",
      "a, b, label\n+1.5, 1E3, é\n-2., .25, y\n3 , 4 , é\n",
      "sep=;\na;b;label\n1,5;1000;é\n-2;0,25;y\n3;4;é\n",
      "a,b,label,\n1.5,1000,é,\n-2,0.25,y,\n3,4,é,\n",
      "Class,a,b\né,1.5,1000\ny,-2,0.25\né,3,4\n",
      "a,b,label\n1.5,1000,é,\n-2,0.25,y,\n3,4,é,\n",
      "a,b,label,\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "a;b;label\n1,5;1.000,0;é\n\u22122;0,25;y\n3;4;é\n",
      "a\tb\tlabel\n1,5\t1\u202F000\té\n-2\t0,25\ty\n3\t4\té\n",
      "a,b,label\n1.5,\"1,000.00\",é\n-2,0.25,y\n3,4,é\n",
      "a,b,label\n\"1,5\",1'000,é\n-2,\"0,25\",y\n3,4,é\n",
      "# made today\n# a b kind\n1.5 1000 é\n-2 0.25 y\n3 4 é\n",
      "# a b kind\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "# a,b,kind\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
  };
  const Matrix<double> expected{{1.5, 1000}, {-2, 0.25}, {3, 4}};
  for (const std::string& file : files) {
    CAPTURE(file);
    const auto [rows, labels, columns] = read_csv<double>(InputFile::from_bytes(file, "t.csv"));
    CHECK(same_bits(rows, expected));
    CHECK(labels == Labels{"é", "y", "é"});
    CHECK(columns == std::vector<std::string>{"a", "b"});
  }
  for (const char* const file :
       {"1.5,1000,x\n-2,0.25,y\n3,4,x\n", "A title\n1,5;1000;x\n-2;0,25;y\n3;4;x\n",
        "1.5 1000 0\n-2 0.25 1\n3 4 0\n"}) {
    CAPTURE(file);
    CHECK(same_bits(parse_csv(file).rows, expected));
  }
}

TEST_CASE("Text is UTF-8, unless its encoding is named") {
  const std::u16string wide = u"\uFEFFa,label\n1,y\n2,\u20AC\n";
  const std::vector<std::pair<std::string, std::string>> files{
      {"windows-1252", "a,label\n1,y\n2,\x80\n"}, {"utf-16", as_utf16(wide, false)}};
  for (const auto& [encoding, bytes] : files) {
    CHECK(parse_csv(bytes, {.encoding = encoding}).labels == Labels{"y", "€"});
    CHECK_ERROR(FileError, parse_csv(bytes), "not UTF-8", "encoding option");
    CHECK_ERROR(FileError, parse_csv(bytes, {.encoding = "runic"}), "runic");
  }
  CHECK_ERROR(FileError, parse_csv(files[0].second), "line 3");
  CHECK(parse_csv("a,label\n1,\xE9\n", {.encoding = "windows-1251"}).labels == Labels{"й"});
  CHECK(parse_csv("a,label\n1,xy\n2,x\uFEFFy\n").labels.class_count() == 2);
}

TEST_CASE("A bad cell is an error with its file, line and column") {
  for (const std::string cell : {"", "NA", "?", "tall", "nan", "inf", "1e999", "1.5x"}) {
    CAPTURE(cell);
    CHECK_ERROR(FileError, parse_csv("a,b,label\n1,2,x\n\n3," + cell + ",y\n5,6,x\n"),
                "t.csv, line 4, column \"b\"");
    CHECK_ERROR(FileError, parse_csv("a,b,kind\n3," + cell + ",y\n1,2,x\n5,6,x\n"),
                "t.csv, line 2, column \"b\"");
    CHECK_ERROR(FileError, parse_csv("3," + cell + ",y\n1,2,x\n5,6,x\n7,8,y\n"), "t.csv, line 1");
  }
  CHECK_ERROR(FileError, parse_csv("a,b,label\n1,2,x\n3,4,\n"), "line 3", "\"label\"", "empty");
  CHECK_ERROR(FileError, parse_csv("a,b,label\n1,2,x\n,,\n3,4,y\n"), "line 3", "empty");
  CHECK_ERROR(FileError, parse_csv("a;b;label\n1,5;2;x\n1.000;4;y\n"), "line 3", "\"a\"");
  CHECK_ERROR(FileError, table_of("a\n1e300\n").numbers<float>(std::vector<std::string>{"a"}),
              "float");
}

TEST_CASE("A row is never dropped, and a broken file says why") {
  CHECK_ERROR(FileError, parse_csv("a,b,label\n1,2,x\n3,y\n5,6,x\n"), "line 3", "2 of 3 cells",
              "\"label\"");
  CHECK_ERROR(FileError, parse_csv("a,b,label\n1,2,x\n3,4,5,y\n5,6,x\n"), "line 3", "4 cells");
  CHECK_ERROR(FileError, parse_csv("a,b,label\n3,y\n1,2,x\n5,6,x\n"), "line 2", "2 of 3 cells");
  CHECK_ERROR(FileError, parse_csv("3,y\n1,2,x\n5,6,x\n"), "line 1", "2 of 3 cells");
  CHECK_ERROR(FileError, parse_csv("a,b,label\n1,2,\"x\n3,4,y\n"), "line 2", "never closed");
  CHECK_ERROR(FileError, parse_csv("a,a,label\n1,2,x\n"), "two columns", "\"a\"");
  CHECK_ERROR(FileError, parse_csv("a,b,label\n"), "no rows");
  CHECK_ERROR(FileError, parse_csv(" \n\n"), "empty");
  CHECK_ERROR(FileError, parse_csv("PK\3\4 and so on", {.format = FileFormat::csv}), "zip archive");
  CHECK_ERROR(FileError, parse_csv("a,b\n1,2\n", {.label = "kind"}), "no column \"kind\"");
  CHECK_ERROR(FileError, read_csv<float>("absent.csv"), "absent.csv", "cannot be opened");
}

TEST_CASE("A first line that could be a header or a row must be declared") {
  const std::string file = "400,410,420,species\n0.5,0.2,0.1,x\n0.4,0.3,0.1,x\n";
  CHECK_ERROR(FileError, parse_csv(file), "line 1", "header");
  CHECK(parse_csv(file, {.header = true}).rows.rows() == 2);
  CHECK(parse_csv(file, {.header = false}).rows.rows() == 3);
}

TEST_CASE("A header of numbers is told by its signs") {
  for (const std::string header :
       {"4000,3998,3996,kind", "400.5,401.5,402.5,kind", "0,1,2,kind", "733,141,902,kind"}) {
    CAPTURE(header);
    const auto table = parse_csv(header + '\n' + lines_like("", ",$"));
    CHECK(table.labels.classes() == std::vector<std::string>{"x", "y", "z"});
  }
  CHECK(table_of("0,1,2\n" + lines_like("", "")).size() == 12);
  const auto with_rare_class = parse_csv("7.5,3.5,12.5,rare\n" + lines_like("", ",$"));
  CHECK(with_rare_class.rows.rows() == 13);
  CHECK_ERROR(FileError, table_of("733,141,902\n" + lines_like("", "")), "header option");
  CHECK(parse_csv("1.5,2.5,3.5,x\n" + lines_like("", ",$")).warnings.empty());
  CHECK_ERROR(FileError, parse_csv("NA,NA,NA,x\n" + lines_like("", ",$")), "line 1");
}

TEST_CASE("A header that is one name short loses no row and shifts no name") {
  const std::vector<std::string> names{"a", "b", "c"};
  for (const auto header : {std::optional<bool>(), std::optional(true)}) {
    const auto named = parse_csv("a b c kind\n" + lines_like("r@ ", " $", ' '), {.header = header});
    const auto class_first = parse_csv("a,b,c\n" + lines_like("$,", ""), {.header = header});
    const auto class_last = parse_csv("a,b,c\n" + lines_like("", ",$"), {.header = header});
    for (const auto* const table : {&named, &class_first, &class_last}) {
      CHECK(table->columns == names);
      CHECK(table->rows.row(0) == RowVector<double>{{5.25, 0.5, 20.75}});
      CHECK(table->labels.class_count() == 3);
    }
    CHECK_ERROR(FileError, table_of("a,b\n" + lines_like("", ""), {.header = header}),
                "one name short");
    CHECK_ERROR(FileError, parse_csv("a,b\n" + lines_like("", ",$"), {.header = header}), "line 1",
                "2 names for 4");
  }
  CHECK(table_of("x\nr1 1.5\nr2 2.5\n", {.header = true}).size() == 2);
}

TEST_CASE("A lone quote swallows no row") {
  for (const std::string separator : {",", "\t", " "}) {
    std::string file;
    for (const char* const word : {"a", "\"so", "b", "\"", "said\"", "c", "\"end"})
      file += detail::concat(word, separator, "1.5", separator, "2\n");
    const DataFile table = table_of(file, {.format = FileFormat::csv});
    CHECK(table.labels("column 1") == Labels{"a", "\"so", "b", "\"", "said\"", "c", "\"end"});
  }
  CHECK_ERROR(FileError, table_of("a,b\n1,\"x\n2,y\"\n3,z\n"), "quoting option");
  CHECK(parse_csv("a,label\n1,\"x,\ny\"\n2,z\n").labels == Labels{"x,\ny", "z"});
  CHECK(parse_csv(R"("a" "label"
"1" 1 "5\" disk"
"2" 2 "say \"hi\""
)")
            .labels == Labels{"5\" disk", "say \"hi\""});
  CHECK(parse_csv("a,label\n1,\"C:\\\"\n2,\"D:\\\"\n").labels == Labels{"C:\\", "D:\\"});
}

TEST_CASE("A mark that may group thousands is proved or refused") {
  const std::string doubtful = "a;label\n950;x\n1.234;y\n";
  for (const std::string& file : {doubtful, std::string("a,label\n850,x\n\"1,200\",y\n")})
    CHECK_ERROR(FileError, parse_csv(file), "\"a\"", "decimal option");
  CHECK(parse_csv(doubtful, {.decimal = ','}).rows(1, 0) == 1234);
  CHECK(parse_csv(doubtful, {.decimal = '.'}).warnings.empty());
  CHECK(parse_csv("a;b;label\n1.234;1.000.000;x\n").rows(0, 0) == 1234);
  CHECK(parse_csv("a,label\n\"12,34,567\",x\n").rows(0, 0) == 1234567);
  CHECK_ERROR(FileError, parse_csv("a;kind\n1,234;1.0\n"), "decimal option");
  CHECK(parse_csv("a,label\n1.234,x\n5.678,y\n").warnings.empty());
  CHECK_ERROR(FileError, parse_csv("a;b;label\n1.234;0,5;x\n"), "\"a\"", "decimal option");
  CHECK_ERROR(FileError, parse_csv("a;label\n1.23.4;x\n", {.decimal = ','}), "1.23.4");
}

TEST_CASE("A header above nothing but text needs a sign, or a model that knows its names") {
  CHECK(table_of("name,motto\nAl,go\nBo,stay\n").frame().rows() == 2);
  CHECK(table_of("Al,red\nBo,red\nCy,blue\n").frame().rows() == 3);
  DataFile table = table_of("hue,form\nred,round\n");
  CHECK_ERROR(FileError, table.frame(), "header option");
  table.match({.columns = {"form", "hue"}}, 2);
  CHECK(table.frame().record(0).at("hue") == Value("red"));
}

TEST_CASE("A file without a header keeps its first record") {
  std::string text = "Ford Motor Company,Dearborn City\n";
  for (int i = 0; i < 12; ++i)
    text += detail::concat("Firm ", static_cast<char>('A' + i), " Company,",
                           i < 9 ? "Troy" : std::string(4, static_cast<char>('a' + i)), " City\n");
  CHECK_ERROR(FileError, table_of(text).frame(), "header option");
  CHECK(table_of(text, {.header = false}).size() == 13);
  CHECK(table_of("Rome,,\nOslo,3,4\nRome,5,4\n").size() == 3);
  CHECK_ERROR(FileError, table_of("Bern,,\nOslo,3,4\nRome,5,4\n"), "line 1", "skip_lines option");
}

TEST_CASE("In one column a blank line is a gap, unless all lines are spaced so") {
  CHECK(table_of("label\nx\ny\n\nx\n\n").labels() == Labels{"x", "y", "", "x"});
  CHECK(table_of("label\r\r\nx\r\r\ny\r\r\nx\r\r\n").labels() == Labels{"x", "y", "x"});
}

TEST_CASE("Only arithmetic makes a summary row") {
  const std::string north = "p,1.5,20\nq,2.5,31\nr,4.25,7\n";
  const std::string south = "s,3.5,12\nt,8.5,40\n";
  const auto rows = [](const std::string& text) { return table_of("name,a,b\n" + text).size(); };
  CHECK(rows(north + south + "Zusammen,20.25,110\n") == 5);
  CHECK(rows(north + south + ",,\nSum,20.25,110\nMax,8.5,40\nCount,5,5\n") == 5);
  CHECK(rows(north + "North,8.25,58\n" + south + "South,12,52\nAll,20.25,110\n") == 5);
  CHECK(rows(north + south + "Total,20.5,\n") == 6);
  CHECK(rows(north + south + "Max,8.5,40\n") == 6);

  const std::uint64_t seed = GENERATE(range(0, 200));
  detail::Random random(seed);
  std::string counts;
  const Index count = 4 + random.below(20);
  for (Index row = 0; row < count; ++row)
    counts += detail::concat("x,", random.below(3), ',', random.below(2) * random.below(9), '\n');
  REQUIRE(rows(counts) == count);
}

TEST_CASE("A missing label is no class") {
  for (const std::string mark : {"NA", "?", "nan", "N/A"}) {
    const std::string file = "a,label\n1,cat\n2," + mark + "\n3,dog\n";
    CHECK_ERROR(FileError, parse_csv(file), "line 3", "unlabelled option");
    CHECK(parse_csv(file, {.unlabelled = {mark}}).rows == Matrix<double>{{1}, {3}});
    CHECK(parse_csv(file, {.unlabelled = {""}}).labels == Labels{"cat", mark.c_str(), "dog"});
  }
  CHECK(parse_csv("a,label\n1,EU\n2,NA\n3,AS\n").labels[1] == "NA");
  CHECK(table_of("a,label\n1,\"EU\"\n2,NA\n3,\"AS\"\n").labels()[1].empty());
  CHECK(parse_csv("a,label\n1,cat\n2,\"NA\"\n3,None\n").labels.class_count() == 3);
  CHECK(parse_csv("a,label\n1,0.0\n2,-1.0\n", {.unlabelled = {"-1"}}).labels == Labels{"0.0"});
}

TEST_CASE("A label column that looks like a measurement is refused") {
  CHECK_ERROR(FileError, parse_csv(lines_like("", "")), "measurement", "target option");
  CHECK(parse_csv(lines_like("", ""), {.label = "column 3"}).warnings.empty());
  std::string class_first;
  for (int i = 0; i < 12; ++i) class_first += detail::concat(i % 3, ",0.5,", 700 + i, '\n');
  CHECK_ERROR(FileError, parse_csv(class_first), "measurement", "label option");
  CHECK(table_of(class_first).label_column() == "column 3");
}

TEST_CASE("The layout is a value that reads the file again without a guess") {
  const std::string file = "A survey\n\n;400;410;420;kind\n" + lines_like("@;", ";$", ';');
  const DataFile table = table_of(file);
  CHECK(table.layout() == CsvOptions{.label = "kind",
                                     .separator = ';',
                                     .header = true,
                                     .ignore = {"column 1"},
                                     .decimal = '.',
                                     .quoting = Quoting::doubled,
                                     .skip_lines = 2,
                                     .format = FileFormat::csv});
  const DataFile again = table_of(file, table.layout());
  CHECK(again.layout() == table.layout());
  CHECK(again.warnings().empty());
  CHECK(table_of(file, {.id = "column 1"}).ids()[11] == "11");
}

TEST_CASE("Every name in an option counts, and every bad column is listed") {
  const std::string file = "name,a,b,flag,label\np,1,tall,True,x\nq,NA,2,FALSE,y\n";
  CHECK_ERROR(FileError, parse_csv(file), "line 2, column \"name\"", "line 2, column \"b\"",
              "line 3, column \"a\"");
  const auto table = parse_csv(file, {.ignore = {"a", "b", "c"}, .id = "name"});
  CHECK(table.rows == Matrix<double>{{1}, {0}});
  CHECK(messages(table.warnings) == "t.csv: has no column \"c\", which the ignore option names\n");
  CHECK_ERROR(FileError, table_of(file).numbers<float>(std::vector<std::string>{"u", "a", "v"}),
              "\"u\", \"v\"");
}

TEST_CASE("Columns are found by name") {
  const DataFile table = table_of("note,b,a\nfine,1,2\n");
  CHECK(table.numbers<float>(std::vector<std::string>{"a", "b"}) == Matrix<float>{{2, 1}});
  CHECK(parse_csv("a,kind,note\n1,x,\n", {.ignore = {"note"}}).labels == Labels{"x"});
  CHECK_ERROR(FileError, table.numbers<float>(std::vector<std::string>{"a", "c"}),
              "no column \"c\"");
}

TEST_CASE("What is written reads back exactly, and labels stay text") {
  const Labels labels{"<b>", "say \"hi\"", "a,b",        "=1+1", "-1", "@x",
                      "'=y", " padded ",   "two\nlines", "NA",   "?"};
  const Matrix<float> rows = random_matrix<float>(labels.size(), 2);
  const TemporaryFolder folder;
  for (const char* const name : {"t.csv", "t.tsv"}) {
    write_csv(folder / name, rows, {"=a", "b c"}, labels);
    const LabelledRows<float> again = read_csv<float>(folder / name);
    CHECK(same_bits(again.rows, rows));
    CHECK(again.labels == labels);
    CHECK(again.columns == std::vector<std::string>{"=a", "b c"});
  }
  CHECK(csv_cell("=1+1") == "'=1+1");
  CHECK(csv_cell("-1") == "-1");
}

TEST_CASE("A file, a frame, a matrix and a record give the same rows") {
  const DataFile file = table_of("a;b\n1,5;7\n;8\n2,5;NA\n4;9\n");
  const Matrix<double> matrix{{1.5, 7}, {std::nan(""), 8}, {2.5, std::nan("")}, {4, 9}};
  const TableEncoder encoder = TableEncoder::fit(file.frame({"a", "b"})).encoder;
  const Matrix<double> rows = encoder.encode<double>(file.frame({"b", "a"}));
  CHECK(rows.cols() == 4);
  CHECK(same_bits(TableEncoder::fit(DataFrame(matrix, {"a", "b"})).encoder.encode(matrix), rows));
  CHECK(same_bits(encoder.encode(matrix), rows));
  CHECK(encoder.encode<double>({{"a", "2.5"}, {"b", std::nullopt}, {"more", "x"}}) == rows.row(2));
}

TEST_CASE("The encoder names the line of a stray word") {
  CHECK_ERROR(DataError,
              TableEncoder::fit(table_of("a,b\n1,x\n\n2,y\nthree,x\n4,y\n").frame({"a", "b"})),
              "t.csv, line 5", "three");
}

}  // namespace mensura::test
