#pragma once

// Everything that needs only Eigen.

/// @mainpage
///
/// This is the reference of Mensura's C++ interface, generated from the headers. Start at
/// mensura::Model, which does the main job, and at mensura::FitOptions. Each learner, such as
/// mensura::Auto or mensura::Cdml, is a struct whose members are its options.
///
/// `mensura/mensura.hpp` includes everything but MPI, and each header also works alone.

/// The whole library. Nothing in `mensura::detail` is public.
namespace mensura {}

#include <mensura/core/bundle.hpp>
#include <mensura/core/concepts.hpp>
#include <mensura/core/control.hpp>
#include <mensura/core/error.hpp>
#include <mensura/core/report.hpp>
#include <mensura/core/stop.hpp>
#include <mensura/core/types.hpp>
#include <mensura/core/vote.hpp>
#include <mensura/data/class_probabilities.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/data/file_rows.hpp>
#include <mensura/data/fit_matches.hpp>
#include <mensura/data/goal.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/data/matches.hpp>
#include <mensura/data/scaling.hpp>
#include <mensura/data/selected_rows.hpp>
#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/evaluate/annotation.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/clustering.hpp>
#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/evaluate/learner_choice.hpp>
#include <mensura/evaluate/matching.hpp>
#include <mensura/evaluate/regression.hpp>
#include <mensura/evaluate/relevance.hpp>
#include <mensura/evaluate/retrieval.hpp>
#include <mensura/evaluate/retrieval_gain.hpp>
#include <mensura/evaluate/retrieval_scores.hpp>
#include <mensura/evaluate/verification.hpp>
#include <mensura/learn/adapter.hpp>
#include <mensura/learn/adaptive_rkml.hpp>
#include <mensura/learn/auto.hpp>
#include <mensura/learn/cdml.hpp>
#include <mensura/learn/cdml_diagnostics.hpp>
#include <mensura/learn/column_weights.hpp>
#include <mensura/learn/itml.hpp>
#include <mensura/learn/kissme.hpp>
#include <mensura/learn/lfda.hpp>
#include <mensura/learn/lmnn.hpp>
#include <mensura/learn/lsml.hpp>
#include <mensura/learn/mlkr.hpp>
#include <mensura/learn/mmc.hpp>
#include <mensura/learn/nca.hpp>
#include <mensura/learn/nystrom.hpp>
#include <mensura/learn/pipeline.hpp>
#include <mensura/learn/rca.hpp>
#include <mensura/learn/rkml.hpp>
#include <mensura/learn/rkml_accumulator.hpp>
#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/learn/scml.hpp>
#include <mensura/learn/sdml.hpp>
#include <mensura/learn/similarities.hpp>
#include <mensura/learn/starting_metric.hpp>
#include <mensura/learn/whitening.hpp>
#include <mensura/match/matcher.hpp>
#include <mensura/match/reason.hpp>
#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/curve.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/embedded_rows.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/inner_product.hpp>
#include <mensura/metric/joined.hpp>
#include <mensura/metric/kernel.hpp>
#include <mensura/metric/kernel_metric.hpp>
#include <mensura/metric/low_rank_update.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/metric/quadratic_similarity.hpp>
#include <mensura/metric/robust_euclidean.hpp>
#include <mensura/metric/two_sided.hpp>
#include <mensura/model.hpp>
#include <mensura/model/answer_tables.hpp>
#include <mensura/model/data.hpp>
#include <mensura/model/options.hpp>
#include <mensura/model/refine.hpp>
#include <mensura/model/results.hpp>
#include <mensura/model/retrieval.hpp>
#include <mensura/plot/bar_chart.hpp>
#include <mensura/plot/plot.hpp>
#include <mensura/prepare/samplers.hpp>
#include <mensura/prepare/shared_unit.hpp>
#include <mensura/read/csv_options.hpp>
#include <mensura/read/data_file.hpp>
#include <mensura/read/supervision_files.hpp>
#include <mensura/read/write_csv.hpp>
#include <mensura/refine/choice.hpp>
#include <mensura/refine/refinement.hpp>
#include <mensura/regress/landmarks.hpp>
#include <mensura/search/annotator.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/search/clustering.hpp>
#include <mensura/search/duplicates.hpp>
#include <mensura/search/expansion.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/search/regressor.hpp>
#include <mensura/search/reranking.hpp>
#include <mensura/search/row_ids.hpp>
#include <mensura/simd/instruction_set.hpp>
#include <mensura/split/folds.hpp>
#include <mensura/split/splits.hpp>
#include <mensura/split/splitter.hpp>
#include <mensura/store/accumulator_file.hpp>
#include <mensura/store/file.hpp>
#include <mensura/store/index_contents.hpp>
#include <mensura/store/index_file.hpp>
#include <mensura/store/input_file.hpp>
#include <mensura/store/metadata.hpp>
#include <mensura/store/model_file.hpp>
#include <mensura/store/npy.hpp>
#include <mensura/store/stored_part.hpp>
#include <mensura/table/column_type.hpp>
#include <mensura/table/data_frame.hpp>
#include <mensura/table/encoder.hpp>
#include <mensura/table/explain.hpp>
#include <mensura/table/fit_table.hpp>
#include <mensura/table/value.hpp>
#include <mensura/train/early_stopping_flag.hpp>
#include <mensura/train/hinge.hpp>
