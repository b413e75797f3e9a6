#pragma once

// Everything that needs only Eigen.

#include <mensura/core/bundle.hpp>
#include <mensura/core/comparisons.hpp>
#include <mensura/core/concepts.hpp>
#include <mensura/core/control.hpp>
#include <mensura/core/error.hpp>
#include <mensura/core/labels.hpp>
#include <mensura/core/report.hpp>
#include <mensura/core/scaling.hpp>
#include <mensura/core/types.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/evaluate/splits.hpp>
#include <mensura/io/csv.hpp>
#include <mensura/io/file.hpp>
#include <mensura/io/model_file.hpp>
#include <mensura/io/npy.hpp>
#include <mensura/io/table.hpp>
#include <mensura/learn/cdml.hpp>
#include <mensura/learn/cdml_diagnostics.hpp>
#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/learn/starting_metric.hpp>
#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/curve.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/embedded_rows.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/train/hinge.hpp>
