#pragma once

#include <array>
#include <ostream>
#include <string>

#include <mensura/core/error.hpp>
#include <mensura/core/types.hpp>
#include <mensura/core/utf8.hpp>

namespace mensura::detail {

/// `text` as XML character data. What XML cannot hold becomes the replacement character.
inline std::string xml_text(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const char32_t c = take_code_point(text);
    if (c == '<' || c == '>' || c == '&' || c == '"') {
      escaped += concat("&#", static_cast<int>(c), ';');
    } else {
      append_utf8(escaped, c < ' ' || is_stray_byte(c) || c == 0xFFFE || c == 0xFFFF ? 0xFFFD : c);
    }
  }
  return escaped;
}

/// Ten colours that stay apart under common colour blindness (Okabe and Ito's, and two more), then
/// hues a golden angle apart.
inline std::string class_colour(Index code) {
  constexpr std::array chosen{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                              "#d55e00", "#f0e442", "#000000", "#999999", "#882255"};
  return code < std::ssize(chosen) ? chosen[code] : concat("hsl(", code * 137 % 360, ",60%,45%)");
}

/// A square scatter plot, which shows all of `points` and clips what else is drawn in it.
class Panel {
 public:
  static constexpr int side = 360;

  /// `points` has two columns. With `same_units` a circle stays a circle.
  Panel(std::ostream& out, int left, std::string_view title, const Matrix<double>& points,
        bool same_units)
      : out_(&out) {
    Point extent{};
    for (Index axis = 0; axis < 2; ++axis) {
      double low = points(0, axis);
      double high = low;
      for (Index i = 1; i < points.rows(); ++i) {
        low = std::min(low, points(i, axis));
        high = std::max(high, points(i, axis));
      }
      middle_[axis] = (low + high) / 2;
      extent[axis] = high - low;
    }
    if (same_units) extent.fill(std::max(extent[0], extent[1]));
    for (Index axis = 0; axis < 2; ++axis)
      scale_[axis] = extent[axis] > 0 ? 0.88 * side / extent[axis] : 0;
    out << "<text x='" << left << "' y='22' font-size='14'>" << xml_text(title) << "</text>\n"
        << "<svg x='" << left << "' y='32' width='" << side << "' height='" << side << "'>\n"
        << "<rect width='100%' height='100%' fill='#fafafa' stroke='#bbb'/>\n";
  }
  ~Panel() { *out_ << "</svg>\n"; }
  Panel(const Panel&) = delete;
  Panel& operator=(const Panel&) = delete;

  void dot(const Matrix<double>& points, Index i, const std::string& colour) const {
    const auto [x, y] = place(points, i);
    *out_ << "<circle cx='" << x << "' cy='" << y << "' r='2.4' fill-opacity='.7' fill='" << colour
          << "'/>\n";
  }

  void line(const Matrix<double>& points, double width) const {
    *out_ << "<polyline fill='none' stroke='#222' stroke-width='" << width << "' points='";
    for (Index i = 0; i < points.rows(); ++i)
      *out_ << place(points, i)[0] << ',' << place(points, i)[1] << ' ';
    *out_ << "'/>\n";
  }

 private:
  using Point = std::array<double, 2>;

  [[nodiscard]] Point place(const Matrix<double>& points, Index i) const {
    return {side / 2.0 + (points(i, 0) - middle_[0]) * scale_[0],
            side / 2.0 - (points(i, 1) - middle_[1]) * scale_[1]};
  }

  std::ostream* out_;
  Point middle_{};
  Point scale_{};
};

}  // namespace mensura::detail
