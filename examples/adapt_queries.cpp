// Adapts a sentence model's queries to a collection, and leaves the documents' embeddings as they
// are.
//
//   mensura-adapt_queries queries.npy documents.npy qrels.txt adapter.npz
//
// The judgements name rows by their number.

#include <iostream>

#include <mensura/evaluate/retrieval_gain.hpp>
#include <mensura/learn/adapter.hpp>
#include <mensura/read/supervision_files.hpp>
#include <mensura/store/model_file.hpp>

int main(int argc, char** argv) try {
  if (argc != 5) throw mensura::OptionError("usage: QUERIES DOCUMENTS MATCHES MODEL.npz");
  const mensura::DataFile query_file(argv[1]);
  const mensura::DataFile document_file(argv[2]);
  const mensura::Matches matches = mensura::read_matches(argv[3], query_file, document_file).value;
  const auto queries = query_file.rows<float>();  // An array stays on disk.
  const auto documents = document_file.rows<float>();

  // A fifth of the queries are set aside, to see whether it helps.
  const mensura::Split split = mensura::match_folds(matches)[0];
  const auto [adapter, report] = mensura::Adapter{.query_only = true}.fit(
      mensura::SelectedRows(queries, split.train), documents, matches.select(split.train));
  mensura::save(adapter, argv[4]);
  std::cout << report;

  const mensura::Matrix<float> fresh = mensura::select_rows(queries, split.test);
  const auto score = [&](const auto& metric) {
    return mensura::evaluate_retrieval(metric, fresh, documents, matches.select(split.test));
  };
  const auto cosine = mensura::plain_cosine<float>(documents.cols());
  const mensura::RetrievalGain gain = mensura::retrieval_gain(
      score(adapter), score(cosine), &mensura::QueryScores::reciprocal_rank);
  std::cout << "reciprocal rank " << gain.baseline << " -> " << gain.learned << ", a gain of "
            << gain.low << " to " << gain.high << '\n';

  // The index knows nothing of the adapter, as one that a service already has would not.
  const mensura::NeighbourIndex index(cosine, documents);
  std::cout << "query " << split.test[0] << " finds document "
            << index.search(adapter.embed_queries(fresh.row(0)), 1).ids(0) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
