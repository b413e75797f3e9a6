#include <iomanip>

#include <mensura/evaluate/hold_out.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/plot/plot.hpp>
#include <mensura/store/file.hpp>

#include "../learners/linear.hpp"
#include "svg.hpp"

namespace mensura::detail {
namespace {

/// Two principal components. Points on a line are spread upwards at random, so that all show.
template <Real S>
Matrix<double> flattened(const Points<S>& points, Scaling scaling) {
  Matrix<double> flat = Matrix<double>::Zero(points.rows(), 2);
  const Points<double> wide = points.template cast<double>();
  const Rows<double> rows(wide);
  if (!has_distinct_rows(rows, first_indices(rows.rows()))) return flat;
  const Matrix<double> components =
      Whitening{.dimensions = 2, .whiten = false, .scaling = scaling}.fit(rows).metric.embed(rows);
  flat.leftCols(components.cols()) = components;
  if (components.cols() == 1) {
    Random random(0);
    const double height = (components.maxCoeff() - components.minCoeff()) / 4;
    for (double& y : flat.col(1)) y = height * random.uniform();
  }
  return flat;
}

/// Draws the part of each curve that `rows` calibrate to.
template <Real S>
void draw_curves(const Curvilinear<S>& metric, const Matrix<S>& rows, const Panel& panel) {
  const Matrix<S> reached = metric.calibration_points(rows);
  const Scaler<S>& scaler = metric.scaler();
  const RowVector<S> units =
      scaler.scale().unaryExpr([](S scale) { return scale != 0 ? 1 / scale : 0; });
  Matrix<double> path(241, 2);
  for (Index j = 0; j < metric.output_dimension(); ++j) {
    const Curve<S> curve = metric.curve(j);
    for (Index i = 0; i < path.rows(); ++i) {
      const S t =
          std::lerp(reached.col(j).minCoeff(), reached.col(j).maxCoeff(), static_cast<S>(i) / 240);
      path.row(i) =
          (curve.position(t).cwiseProduct(units) + scaler.centre()).template cast<double>();
    }
    panel.line(path, metric.output_dimension() <= 4 ? 1.6 : 0.4);
  }
}

inline void draw_legend(std::ostream& out, int left, const Labels& labels) {
  constexpr Index most = 19;
  for (Index c = 0; c < std::min(labels.class_count(), most + 1); ++c) {
    const Index y = 44 + 18 * c;
    if (c < most)
      out << "<circle cx='" << left << "' cy='" << y - 4 << "' r='5' fill='" << class_colour(c)
          << "'/>";
    out << "<text x='" << left + 10 << "' y='" << y << "' font-size='12'>"
        << (c < most ? xml_text(labels.classes()[c])
                     : concat("and ", labels.class_count() - most, " more"))
        << "</text>\n";
  }
}

template <Real S>
void plot(std::ostream& out, const AnyMetric<S>& metric, const Rows<S>& all,
          const Labels& all_labels) {
  check_one_per_row(all_labels.size(), all.rows(), "labels");
  if (all.rows() == 0) fail<DataError>("rows: there are none");
  std::vector<Index> shown = Random(0).sample(all.rows(), std::min<Index>(all.rows(), 2000));
  std::sort(shown.begin(), shown.end());
  const Points<S> rows = all.hold(shown);
  const Labels labels = all_labels.select(shown);
  const auto draw_dots = [&](const Panel& panel, const Matrix<double>& points) {
    for (Index i = 0; i < points.rows(); ++i) panel.dot(points, i, class_colour(labels.codes()[i]));
  };

  out << std::fixed << std::setprecision(1)
      << "<svg xmlns='http://www.w3.org/2000/svg' width='900' height='404' "
         "font-family='sans-serif'>\n"
      << "<rect width='100%' height='100%' fill='white'/>\n";
  {
    const bool is_plane = rows.cols() == 2;
    const Matrix<double> before =
        is_plane ? rows.template cast<double>().matrix() : flattened(rows, Scaling::automatic);
    const Panel panel(out, 12, is_plane ? "Before" : "Before: principal components", before,
                      !is_plane);
    draw_dots(panel, before);
    const auto* const curves = metric.template get_if<Curvilinear<S>>();
    if (is_plane && curves != nullptr) draw_curves(*curves, all.gather(shown), panel);
  }
  {
    const Matrix<double> after =
        flattened(embed_points(metric, Rows(rows), Workers(Control{})), Scaling::uniform);
    const Panel panel(out, 24 + Panel::side,
                      metric.output_dimension() == 1 ? "After: one coordinate, spread upwards"
                                                     : "After: principal components",
                      after, true);
    draw_dots(panel, after);
  }
  draw_legend(out, 44 + 2 * Panel::side, labels);
  out << "</svg>\n";
}

}  // namespace

template <Real S>
void write_plot(const std::filesystem::path& path, const AnyMetric<S>& metric, const Rows<S>& rows,
                const Labels& labels) {
  write_file(path, [&](std::ostream& out) { plot(out, metric, rows, labels); });
}
MENSURA_INSTANTIATE(write_plot);

}  // namespace mensura::detail
