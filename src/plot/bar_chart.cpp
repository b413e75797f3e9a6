#include <algorithm>
#include <iomanip>

#include <mensura/plot/bar_chart.hpp>
#include <mensura/store/file.hpp>

#include "svg.hpp"

namespace mensura {

void write_bar_chart(const std::filesystem::path& path, const Explanation& explanation,
                     std::string_view title) {
  constexpr std::size_t most_bars = 24;
  std::vector<ColumnShare> bars = explanation.shares;
  if (bars.size() > most_bars + 1) {
    ColumnShare rest{detail::concat(bars.size() - most_bars, " other columns")};
    for (; bars.size() > most_bars; bars.pop_back()) rest.share += bars.back().share;
    bars.push_back(rest);
  }
  double low = 0;
  double high = 1e-9;
  std::size_t longest = 0;
  for (const ColumnShare& bar : bars) {
    low = std::min(low, bar.share);
    high = std::max(high, bar.share);
    longest = std::max(longest, bar.column.size());
  }
  const double left = 24 + 7.0 * static_cast<double>(longest);
  const auto x_of = [&](double share) { return left + 400 * (share - low) / (high - low); };

  write_file(path, [&](std::ostream& out) {
    out.imbue(std::locale::classic());
    out << std::fixed << std::setprecision(1) << "<svg xmlns='http://www.w3.org/2000/svg' width='"
        << left + 470 << "' height='" << 46 + 22 * bars.size()
        << "' font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' "
           "fill='white'/>\n"
        << "<text x='12' y='22' font-size='14'>" << detail::xml_text(title) << "</text>\n";
    for (std::size_t i = 0; i < bars.size(); ++i) {
      const auto& [name, share] = bars[i];
      const std::size_t top = 36 + 22 * i;
      const double from = x_of(std::min(share, 0.0));
      const double to = x_of(std::max(share, 0.0));
      out << "<text x='" << left - 8 << "' y='" << top + 12 << "' text-anchor='end'>"
          << detail::xml_text(name) << "</text><rect x='" << from << "' y='" << top << "' width='"
          << to - from << "' height='16' fill='" << detail::class_colour(share < 0 ? 1 : 0)
          << "'/><text x='" << to + 6 << "' y='" << top + 12 << "'>" << 100 * share << "%</text>\n";
    }
    out << "</svg>\n";
  });
}

}  // namespace mensura
