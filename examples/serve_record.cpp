// A service's part: it loads a model once, and answers for one record of named values.
//
//   mensura fit examples/data/german.csv --method auto -o credit.npz
//   mensura-serve_record credit.npz examples/data/german.csv duration=48 'purpose=used car' age=23
//
// The columns that the command line leaves out are gaps.

#include <iostream>
#include <span>
#include <string>

#include <mensura/io/model_file.hpp>
#include <mensura/io/table.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/table/explain.hpp>

int main(int argc, char** argv) try {
  if (argc < 3)
    throw mensura::OptionError("usage: mensura-serve_record MODEL TABLE COLUMN=VALUE...");

  // At start-up: the model, and the labelled rows that vote.
  const auto model = mensura::load_with_metadata<float>(argv[1]);
  if (!model.metadata.encoder) throw mensura::DataError("the model was not fitted to a raw table");
  const mensura::TableEncoder& encoder = *model.metadata.encoder;
  const mensura::Table table(argv[2]);
  const mensura::Matrix<float> known = encoder.encode(table.frame(table.feature_columns()));
  const mensura::KnnClassifier classifier(model.metric, known, table.labels(table.label_column()),
                                          model.metadata.vote.value_or(mensura::Vote::soft()));

  // For each request.
  mensura::Record record;
  for (const mensura::EncodedColumn& column : encoder.columns()) record[column.name] = {};
  for (const std::string entry : std::span(argv, argc).subspan(3)) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name == entry || !record.contains(name))
      throw mensura::OptionError(entry + " is not COLUMN=VALUE");
    record[name] = entry.substr(name.size() + 1);
  }
  const mensura::Matrix<float> row = encoder.encode(record);
  const auto answer = classifier.answers(row).front();
  std::cout << answer.label << ", with probability " << answer.probability << '\n';

  const mensura::Index nearest = answer.neighbours[0].id;
  const mensura::Explanation why = mensura::explain(model.metric, row, known.row(nearest), encoder);
  std::cout << "most like row " << nearest << ", from which it differs most in "
            << why.shares[0].column << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
