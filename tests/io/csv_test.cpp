#include <mensura/io/csv.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

LabelledRows<double> parse_csv(const std::string& bytes, const CsvOptions& options = {}) {
  const Table table = Table::parse(bytes, "t.csv", options);
  const std::vector<std::string> columns = table.feature_columns();
  return {table.numbers<double>(columns), table.labels(table.label_column()), columns};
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
  const std::u16string wide = u"a,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n";
  const std::vector<std::string> files{
      "a,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "\uFEFFa,b,label\r\n1.5,1000,é\r\n-2,0.25,y\r\n3,4,é",
      "a,b,label\r1.5,1000,\xE9\r-2,0.25,y\r3,4,\xE9\r",
      as_utf16(u"\uFEFF" + wide, false),
      as_utf16(u"\uFEFF" + wide, true),
      as_utf16(wide, false),
      "\"a\",\"b\",\"label\"\n\"1.5\",\"1000\",\"é\"\n\n  \n\"-2\",\"0.25\",\"y\"\n3,4,é\n\n",
      "Survey of 2020, part 1\n\na,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      "Survey,,\n,,\na,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n,,\n",
      "Survey, spring, north\na,b,label\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
      ",a,b,label\n0,1.5,1000,é\n1,-2,0.25,y\n2,3,4,é\n",
      "Unnamed: 0,a,b,label\n0,1.5,1000,é\n1,-2,0.25,y\n2,3,4,é\n",
      "\"a\" \"b\" \"label\"\n\"1\" 1.5 1000 é\n\"2\" -2 0.25 y\n\"3\" 3 4 é\n",
      "a\tb\tlabel\n1.5\t1000\té\n-2\t0.25\ty\n3\t4\té\n",
      "  a     b label\n1.5  1000 é \n -2  0.25 y\n  3     4 é\n",
      "a, b, label\n+1.5, 1E3, é\n-2., .25, y\n3 , 4 , é\n",
      "sep=;\na;b;label\n1,5;1000;é\n-2;0,25;y\n3;4;é\n",
      "a,b,label,\n1.5,1000,é,\n-2,0.25,y,\n3,4,é,\n",
      "Class,a,b\né,1.5,1000\ny,-2,0.25\né,3,4\n",
      "# a,b,kind\n1.5,1000,é\n-2,0.25,y\n3,4,é\n",
  };
  const Matrix<double> expected{{1.5, 1000}, {-2, 0.25}, {3, 4}};
  for (const std::string& file : files) {
    CAPTURE(file);
    const auto [rows, labels, columns] = parse_csv(file);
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

TEST_CASE("A bad cell is an error with its file, line and column") {
  for (const std::string cell :
       {"", "NA", "?", "tall", "nan", "inf", "1e999", "1.5x", "\"1,234\""}) {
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
  CHECK_ERROR(FileError,
              Table::parse("a\n1e300\n", "t").numbers<float>(std::vector<std::string>{"a"}),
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
  CHECK_ERROR(FileError, parse_csv("PK\3\4 and so on"), "workbook");
  CHECK_ERROR(FileError, parse_csv("a,b\n1,2\n", {.label = "kind"}), "no column \"kind\"");
  CHECK_ERROR(FileError, read_csv<float>("absent.csv"), "absent.csv", "cannot be opened");
}

TEST_CASE("A first line that could be a header or a row must be declared") {
  const std::string file = "400,410,420,species\n0.5,0.2,0.1,x\n0.4,0.3,0.1,x\n";
  CHECK_ERROR(FileError, parse_csv(file), "line 1", "header");
  CHECK(parse_csv(file, {.header = true}).rows.rows() == 2);
  CHECK(parse_csv(file, {.header = false}).rows.rows() == 3);
}

TEST_CASE("Columns are found by name") {
  const Table table = Table::parse("note,b,a\nfine,1,2\n", "t.csv");
  CHECK(table.numbers<float>(std::vector<std::string>{"a", "b"}) == Matrix<float>{{2, 1}});
  CHECK(parse_csv("a,kind,note\n1,x,\n", {.ignore = {"note"}}).labels == Labels{"x"});
  CHECK_ERROR(FileError, table.numbers<float>(std::vector<std::string>{"a", "c"}),
              "no column \"c\"");
}

TEST_CASE("What is written reads back exactly, and labels stay text") {
  const Labels labels{"<b>", "say \"hi\"", "a,b",      "=1+1",      "-1",
                      "@x",  "'=y",        " padded ", "two\nlines"};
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

}  // namespace mensura::test
