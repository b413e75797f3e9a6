#pragma once

#include <mensura/evaluate/relevance.hpp>
#include <mensura/model.hpp>

// The retrieval measures for a `Model`, whose rows may be raw tables. Its known rows play no part.

namespace mensura {

/// Each row is a query, and is left out of its own ranking. A match is a row with its label.
RetrievalScores evaluate_retrieval(const Model& model, const Data& rows, const Labels& labels,
                                   const RetrievalOptions& options = {},
                                   const Control& control = {});

/// Ranks the gallery for each query. A match is a row with the query's label.
RetrievalScores evaluate_retrieval(const Model& model, const Data& queries,
                                   const Labels& query_labels, const Data& gallery,
                                   const Labels& gallery_labels,
                                   const RetrievalOptions& options = {},
                                   const Control& control = {});

/// Ranks the documents for each query. Its matches are those with a grade above 0.
RetrievalScores evaluate_retrieval(const Model& model, const Data& queries, const Data& documents,
                                   const Matches& matches, const RetrievalOptions& options = {},
                                   const Control& control = {});

}  // namespace mensura
