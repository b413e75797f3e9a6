#include <mensura/read/supervision_files.hpp>
#include <mensura/store/model_file.hpp>

#include "support/helpers.hpp"
#include "support/tables.hpp"

namespace mensura::test {
namespace {

InputFile text_file(const std::string& bytes, const std::string& name = "t") {
  return InputFile::from_bytes(bytes, name);
}

Matrix<double> rows_in(const DataFile& file) {
  return select_rows(file.rows<double>(), detail::first_indices(file.size()));
}

template <class T>
std::string counted_rows(const Matrix<double>& rows) {
  std::string bytes;
  for (const auto row : rows.rowwise()) {
    detail::append_little_endian(bytes, rows.cols(), 4);
    const std::vector<T> values(row.begin(), row.end());
    bytes += detail::bytes_of<T>(values);
  }
  return bytes;
}

}  // namespace

TEST_CASE("One table reads the same in each text format, which its content tells") {
  const std::string attributes =
      "% A remark\n@RELATION 'a b'\n@attribute 'x 1' REAL\n@attribute x2 numeric\n@Attribute kind "
      "{+1, '-1'}\n@data\n";
  const std::vector<std::pair<FileFormat, std::string>> files{
      {FileFormat::arff, attributes + "1.5,0,+1\n% between\n0, -2, '-1' % after\n0,0,+1\n"},
      {FileFormat::arff, attributes + "{0 1.5}\n{1 -2, 2 \"-1\"}\n{}\n"},
      {FileFormat::libsvm, "+1 1:1.5\n-1 qid:3 2:-2 # after\n\n+1\n"},
      {FileFormat::libsvm, "# From zero\r\n+1 0:1.5 \r\n-1 1:-2e0\r\n+1 0:0\r\n"}};
  for (const auto& [format, text] : files) {
    CAPTURE(text);
    DataFile file(text_file(text));
    CHECK(file.report().layout.format == format);
    CHECK(rows_in(file) == Matrix<double>{{1.5, 0}, {0, -2}, {0, 0}});
    CHECK(file.labels() == Labels{"+1", "-1", "+1"});
  }
}

TEST_CASE("Word vectors are named by their words, whatever those hold") {
  for (const std::string counts : {"", "5 2\n"}) {
    const DataFile file(text_file(counts + "the 1 2 \n\" 3 4\n# 5 6\n1900 7 8\nNA 9 0\n"));
    CHECK(file.report().layout.format == FileFormat::word_vectors);
    CHECK(file.ids() == Labels{"the", "\"", "#", "1900", "NA"});
    CHECK(rows_in(file) == Matrix<double>{{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 0}});
  }
  CHECK(DataFile(text_file("2 2\na 1 2\n. . . 3 4\n")).ids()[1] == ". . .");
  for (const char* const table : {"a 1 2\nb 3 4\na 5 6\n", "1.5 1:45\n2.5 12:30\n"})
    CHECK(DataFile(text_file(table)).report().layout.format == FileFormat::csv);
  CHECK_ERROR(FileError, DataFile(text_file("id 0 1 2\na 5 3 4\nb 2 7 1\n")), "header option");
}

TEST_CASE("A file that breaks its format says where") {
  const std::string head = "@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n1,x\n";
  const auto read = [](const std::string& text) { return rows_in(DataFile(text_file(text))); };
  CHECK_ERROR(FileError, read(head + "1\n"), "line 6", "1 of 2");
  CHECK_ERROR(FileError, read(head + "1,x,2\n"), "line 6", "more than 2");
  CHECK_ERROR(FileError, read(head + "1,z\n"), "line 6", "\"z\"");
  CHECK_ERROR(FileError, read(head + "?,x\n"), "line 6", "\"a\"");
  CHECK_ERROR(FileError, read(head + "1,x,{2}\n"), "line 6", "weight");
  CHECK_ERROR(FileError, read(head + "{1 x, 0 1}\n"), "line 6", "ascend");
  CHECK_ERROR(FileError, read("@relation r\n@attribute bag relational\n"), "line 2", "relational");
  CHECK_ERROR(FileError, read("1 1:2\n1 2:1 2:3\n"), "line 2", "2:3");
  CHECK_ERROR(FileError, read("1 1:2\n1 99999999:1\n"), "line 2", "1048576");
  CHECK_ERROR(FileError, read("3 2\na 1 2\nb 3 4\n"), "3 words", "2 follow");
  CHECK_ERROR(FileError, read("2 2\na 1 2\nb 3 4 5\n"), "line 3");
}

TEST_CASE("Counted rows of floats, integers and bytes are told apart") {
  const Matrix<double> rows{{1, 200, 3}, {0, 5, 6}, {7, 8, 9}};
  for (const auto& [format, bytes] : {std::pair(FileFormat::fvecs, counted_rows<float>(rows)),
                                      {FileFormat::ivecs, counted_rows<std::int32_t>(rows)},
                                      {FileFormat::bvecs, counted_rows<std::uint8_t>(rows)}}) {
    const DataFile file(text_file(bytes));
    CHECK(file.report().layout.format == format);
    CHECK(rows_in(file) == rows);
    CHECK_ERROR(FileError, DataFile(text_file(bytes.substr(0, bytes.size() - 1))), "cut short");
    std::string ragged = bytes;
    ragged[2 * bytes.size() / 3] = 2;
    CHECK_ERROR(FileError, rows_in(DataFile(text_file(ragged))), "row 2 has 2 numbers");
  }
}

TEST_CASE("An archive's array is the one named, or the only one of the shape") {
  Bundle arrays;
  arrays.set_matrix("x", Matrix<double>{{1, 2}, {3, 4}});
  arrays.set("y", {{2}, std::vector<std::string>{"a", "b"}});
  const InputFile two = text_file(detail::encode_npz(arrays));
  CHECK(rows_in(DataFile(two)) == Matrix<double>{{1, 2}, {3, 4}});
  CHECK(read_labels(two).value == Labels{"a", "b"});
  arrays.set_matrix("z", Matrix<float>{{5, 6}});
  std::string three = detail::encode_npz(arrays);
  CHECK_ERROR(FileError, DataFile(text_file(three)), "x, y, z", "array option");
  CHECK_ERROR(FileError, DataFile(text_file(three), {.array = "w"}), "no array \"w\"");
  CHECK(rows_in(DataFile(text_file(three), {.array = "z"})) == Matrix<double>{{5, 6}});
  three[three.find("PK\3\4", 1) - 1] = 1;
  CHECK_ERROR(FileError, DataFile(text_file(three), {.array = "x"}), "checksum");
  CHECK_ERROR(
      FileError,
      DataFile(text_file(detail::encode_npz(detail::model_bundle(Euclidean<float>(2), {})))),
      "model file");
}

TEST_CASE("Labels come from lines, from a table's column, or by id") {
  const DataFile data(text_file("file,a\np,1\nq,2\nr,3\n"), {.id = "file"});
  const auto labels = [&](const std::string& text, const CsvOptions& options = {}) {
    return read_labels(text_file(text), data, options).value;
  };
  CHECK(labels("room 1\nhall 1\nroom 2\n") == Labels{"room 1", "hall 1", "room 2"});
  CHECK(labels("place\n1 star\n2 stars\n2 stars\n") == Labels{"1 star", "2 stars", "2 stars"});
  CHECK(labels("#sea\n#sky\n#sea\n") == Labels{"#sea", "#sky", "#sea"});
  CHECK(labels("\"x\"\n\"1\" \"a\"\n\"2\" \"b\"\n\"3\" \"a\"\n") == Labels{"a", "b", "a"});
  CHECK(labels("Doe, J\nRoe\nRoe\n") == Labels{"Doe, J", "Roe", "Roe"});
  CHECK(labels("p.jpg 7\nq.jpg 7\nr.jpg 8\n") == Labels{7, 7, 8});
  CHECK(labels(",0\n0,5\n1,NA\n2,-1\n", {.unlabelled = {"-1"}}) == Labels{"5", "", ""});
  const std::string meta = "file,pid,camera,age\nr,3,0,9\nother,0,0,9\np,1,1,9\nq,2,0,9\n";
  CHECK(labels(meta, {.label = "pid", .id = "file"}) == Labels{1, 2, 3});
  CHECK(read_cameras(text_file(meta), data, {.id = "file"}).value == Labels{1, 0, 0});
  CHECK_ERROR(FileError, labels(meta, {.label = "who"}), "no column \"who\"");
  CHECK_ERROR(FileError, labels("file,pid\np,1\nq,2\ns,3\n", {.id = "file"}), "id \"r\"");
  CHECK_ERROR(FileError, labels("label\n1\n2\n"), "2 entries for 3 rows");
  CHECK_ERROR(FileError, labels("1\n2\n1\n2\n"), "4 entries for 3 rows");
  CHECK(labels("0\n2\n1\n2\n") == Labels{2, 1, 2});
  CHECK(labels("1\n1.0\n1.10\n") == Labels{"1", "1", "1.10"});
  CHECK(labels("\u00E9t\u00E9\ne\u0301te\u0301\nete\n").class_count() == 2);
}

TEST_CASE("Tags come from names on lines, or from a table") {
  const DataFile data(text_file("1\n2\n3\n"));
  const Tags by_name = read_tags(text_file("sea sky\n\nsky\n"), data).value;
  CHECK(by_name == Tags(Matrix<float>{{1, 1}, {0, 0}, {0, 1}}, {"sea", "sky"}));
  CHECK(read_tags(text_file("sea,sky\n1,1\n0,0\n0,1\n"), data).value == by_name);
  CHECK(read_tags(text_file("1 1\n0 0\n0 1\n", "t.txt"), data).value ==
        Tags(Matrix<float>{{1, 1}, {0, 0}, {0, 1}}));
  CHECK_ERROR(FileError, read_tags(text_file("1 1\n0 NA\n0 1\n"), data), "line 2");
  CHECK(read_tags(text_file("7 9\n9 4\n4 7\n", "t.txt"), data).value.names() ==
        std::vector<std::string>{"7", "9", "4"});
}

TEST_CASE("Pairs and triplets go by column name, and may name their rows") {
  const DataFile data(text_file("file,a\np,1\nq,2\nr,3\ns,4\ns,5\n"), {.id = "file"});
  for (const char* const text :
       {"2,0,1\n1,2,0\n", "similar,second,first\n1,0,2\n-1,2,1\n", "r\tp\tTrue\nq\tr\tFalse\n",
        ",left,right,same\n0,r,p,1\n1,q,r,0\n", "why,first,second,similar\nodd,r,p,1\neven,q,r,0\n",
        "0,1,2\n2,0,1\n1,2,0\n"}) {
    CAPTURE(text);
    const Pairs pairs = read_pairs(text_file(text), data).value;
    REQUIRE(pairs.size() == 2);
    CHECK(std::tuple(pairs[0].first, pairs[0].second, pairs[0].similar, pairs[1].first,
                     pairs[1].similar) == std::tuple(2, 0, true, 1, false));
  }
  for (const char* const text :
       {"q r p\n", "weight,negative,anchor,positive\n1,p,q,r\n", "1;2;0\n"}) {
    CAPTURE(text);
    CHECK(detail::rows_of(read_triplets(text_file(text), data).value[0]) ==
          std::array<Index, 3>{1, 2, 0});
  }
  CHECK_ERROR(FileError, read_pairs(text_file("p,q,1\np,z,1\n"), data), "no row", "\"z\"");
  CHECK_ERROR(FileError, read_pairs(text_file("p,s,1\n"), data), "several rows", "\"s\"");
  CHECK_ERROR(FileError, read_pairs(text_file("1,5,1\n"), data), "second is 5");
  CHECK_ERROR(FileError, read_pairs(text_file("first,second\n1,2\n"), data), "2 columns");
}

}  // namespace mensura::test
