// A service's part: it loads a model once, and answers for one record of named values.
//
//   mensura fit examples/data/german.csv --method auto -o credit.npz
//   mensura-serve_record credit.npz examples/data/german.csv duration=48 'purpose=used car' age=23
//
// The columns that the command line leaves out are gaps.

#include <iostream>
#include <span>
#include <string>

#include <mensura/model.hpp>
#include <mensura/read/data_file.hpp>

int main(int argc, char** argv) try {
  if (argc < 3)
    throw mensura::OptionError("usage: mensura-serve_record MODEL TABLE COLUMN=VALUE...");

  // At start-up: the model, and the labelled rows that vote.
  auto model = mensura::Model::load(argv[1]);
  const mensura::DataFile table(argv[2]);
  model.add(table);

  // For each request.
  const mensura::DataFrame known = table.frame(table.feature_columns());
  mensura::Record record;
  for (const std::string& column : known.names()) record[column] = {};
  for (const std::string entry : std::span(argv, argc).subspan(3)) {
    const std::size_t sign = entry.find('=');
    if (sign == std::string::npos) throw mensura::OptionError(entry + " is not COLUMN=VALUE");
    record[entry.substr(0, sign)] = entry.substr(sign + 1);
  }
  const mensura::Prediction answer = model.predict(record);
  std::cout << answer.label << ", with probability " << answer.probability << '\n';

  const mensura::Index nearest = answer.neighbours[0].row;
  std::cout << "most like row " << nearest << ", from which it differs most in "
            << model.explain(record, known.record(nearest)).shares[0].column << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
