#include "benchmarks/harness/chart.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <sstream>

namespace bench {
namespace {

constexpr long width = 1020;
constexpr long titles_end = 400;
constexpr long plot_start = 420;
constexpr long plot_end = 780;
constexpr long plot_top = 84;
constexpr long line_height = 20;
constexpr double least_ratio = 0.125;
constexpr double most_ratio = 32;

// The chart brings its own background, so it is readable on a page of any colour.
constexpr std::string_view style = R"(<style>
text { font: 12px Helvetica, Arial, sans-serif; fill: #1f2328 }
.page { fill: #ffffff } .grid { fill: #d8dee4 } .mark { fill: #1f2328 }
.met { fill: #1f6feb } .limit { fill: #8c959f } .short { fill: #d4a72c } .loss { fill: #e5484d }
@media (prefers-color-scheme: dark) {
  text, .mark { fill: #e6edf3 } .page { fill: #0d1117 } .grid { fill: #30363d }
}
</style>
)";

struct bar {
  std::string title;
  const row_result* result;
};

/// A title that starts with "…" continues an earlier one, which gets a line without a bar if it has none.
std::vector<bar> bars_of(const std::vector<row_result>& results) {
  std::vector<bar> bars;
  std::string unshown;
  for (const row_result& result : results) {
    const std::string title{result.workload->title};
    const bool continues = title.starts_with("…");
    if (!continues) unshown = title;
    if (!result.workload->target.ratio || verdict_on(result) == verdict::none || best_peer(result) == nullptr)
      continue;
    if (continues && !unshown.empty()) bars.push_back({unshown, nullptr});
    bars.push_back({title, &result});
    unshown.clear();
  }
  return bars;
}

long x_of(double ratio) {
  const double share =
      std::log(std::clamp(ratio, least_ratio, most_ratio) / least_ratio) / std::log(most_ratio / least_ratio);
  return plot_start + std::lround(share * (plot_end - plot_start));
}

std::string escaped(std::string_view markdown) {
  std::string plain;
  for (const char next : markdown) {
    if (next == '<') {
      plain += "&lt;";
    } else if (next == '&') {
      plain += "&amp;";
    } else if (next != '`') {
      plain += next;
    }
  }
  return plain;
}

void write(std::ostream& svg, long x, long y, std::string_view words, std::string_view anchor = "start") {
  svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << escaped(words)
      << "</text>\n";
}

void fill(std::ostream& svg, std::string_view kind, long left, long right, long top, long height,
          std::string_view tip = {}) {
  svg << "<rect class='" << kind << "' x='" << left << "' y='" << top << "' width='" << right - left
      << "' height='" << height << "'>" << (tip.empty() ? "" : "<title>" + escaped(tip) + "</title>")
      << "</rect>\n";
}

void draw_legend(std::ostream& svg) {
  write(svg, 16, 24, "The best peer's figure divided by Rondo's. Right of 1× is a win. Long bars are cut.");
  long x = 16;
  for (const auto& [kind, meaning] : {std::pair{"met", "Wins, and meets its target"},
                                      {"limit", "At its limit"},
                                      {"short", "Wins, short of its target"},
                                      {"loss", "Loses to the best peer"},
                                      {"mark", "The target"}}) {
    fill(svg, kind, std::string_view{kind} == "mark" ? x + 9 : x, x + 12, 36, 12);
    write(svg, x + 18, 46, meaning);
    x += 190;
  }
}

std::string_view kind_of(const row_result& result, double ratio) {
  const verdict given = verdict_on(result);
  if (given == verdict::at_its_limit) return "limit";
  if (ratio < 1) return "loss";
  return given == verdict::met ? "met" : "short";
}

void draw_bar(std::ostream& svg, const row_result& result, long top) {
  const figure& best = *best_peer(result);
  const double ratio = best.value / figure_of(result, subject)->value;
  // A target that names another peer is shown where the bar would end if it were just met.
  const double target = result.workload->target.ratio.value_or(1) * best.value / peer_to_beat(result)->value;
  fill(svg, kind_of(result, ratio), x_of(std::min(ratio, 1.0)), x_of(std::max(ratio, 1.0)), top + 4, 12,
       multiple(ratio, best.contender));
  fill(svg, "mark", x_of(target) - 1, x_of(target) + 2, top + 2, 16);
  write(svg, plot_end + 16, top + 14, ratios(result));
}

}  // namespace

std::string svg_chart(const std::vector<row_result>& results) {
  const std::vector<bar> bars = bars_of(results);
  const long plot_height = std::ssize(bars) * line_height;
  const long height = plot_top + plot_height + 16;

  std::ostringstream svg;
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
      << "' viewBox='0 0 " << width << ' ' << height << "'>\n"
      << style;
  fill(svg, "page", 0, width, 0, height);
  draw_legend(svg);
  for (const double ratio : {least_ratio, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, most_ratio}) {
    fill(svg, ratio == 1 ? "mark" : "grid", x_of(ratio), x_of(ratio) + 1, plot_top, plot_height);
    write(svg, x_of(ratio), plot_top - 8, number(ratio) + "×", "middle");
  }
  long top = plot_top;
  for (const bar& next : bars) {
    write(svg, titles_end, top + 14, next.title, "end");
    if (next.result != nullptr) draw_bar(svg, *next.result, top);
    top += line_height;
  }
  svg << "</svg>\n";
  return svg.str();
}

}  // namespace bench
