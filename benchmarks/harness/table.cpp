#include "benchmarks/harness/table.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

std::string label(unit measured_in) {
  switch (measured_in) {
    case unit::nanoseconds:
      return "ns";
    case unit::cpu_nanoseconds:
      return "CPU ns";
    case unit::wall_and_cpu_nanoseconds:
      return "ns (CPU ns)";
    case unit::allocations:
      return "allocations";
    case unit::microseconds:
      return "µs";
    case unit::cpu_microseconds:
      return "CPU µs";
    case unit::seconds:
      return "s";
    case unit::bytes:
      return "bytes";
  }
  return {};
}

std::string figure_cell(const figure* measured) {
  if (measured == nullptr) return {};
  return number(measured->value) + (measured->cpu_time ? " (" + number(*measured->cpu_time) + ")" : "");
}

std::string target_cell(const goal& target) {
  if (target.limit) return "at most " + number(*target.limit);
  if (target.ratio) return multiple(*target.ratio, target.peer.empty() ? "best" : target.peer);
  return {};
}

std::string verdict_cell(const row_result& result) {
  switch (verdict_on(result)) {
    case verdict::met:
      return "yes";
    case verdict::at_its_limit:
      return "at its limit";
    case verdict::missed:
      return "**no**";
    case verdict::none:
      break;
  }
  return {};
}

std::vector<std::string_view> contenders_in(const std::vector<row_result>& results) {
  std::vector<std::string_view> names{subject};
  for (const row_result& result : results) {
    for (const figure& next : result.figures) {
      if (!std::ranges::contains(names, next.contender)) names.push_back(next.contender);
    }
  }
  return names;
}

/// Counts characters, not the bytes of their UTF-8.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

std::string lay_out(std::vector<cells> lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const cells& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], width_of(line[i]));
  }
  cells& rule = *lines.emplace(lines.begin() + 1);
  for (const std::size_t width : widths) rule.emplace_back(width, '-');

  std::ostringstream text;
  for (const cells& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      text << "| " << line[i] << std::string(widths[i] - width_of(line[i]) + 1, ' ');
    }
    text << "|\n";
  }
  return text.str();
}

std::string markdown_table(const std::vector<row_result>& results) {
  if (results.empty()) return {};
  const std::vector<std::string_view> contenders = contenders_in(results);

  cells heading{"Workload", "Unit"};
  for (const std::string_view name : contenders) heading.emplace_back(name);
  heading.insert(heading.end(), {"Peer ÷ Rondo", "Target", "Met"});

  std::vector<cells> lines{heading};
  for (const row_result& result : results) {
    const row& workload = *result.workload;
    cells& line = lines.emplace_back(cells{std::string{workload.title}, label(workload.measured_in)});
    for (const std::string_view name : contenders) line.push_back(figure_cell(figure_of(result, name)));
    line.insert(line.end(), {ratios(result), target_cell(workload.target), verdict_cell(result)});
  }
  return lay_out(std::move(lines));
}

std::string with_table(std::string page, std::string_view table) {
  constexpr std::string_view opening = "<!-- results -->\n";
  constexpr std::string_view closing = "<!-- end of results -->";
  const std::size_t start = page.find(opening);
  const std::size_t end = page.find(closing, start);
  if (end == std::string::npos) {
    throw std::runtime_error{"The page needs the lines\n" + std::string{opening} + std::string{closing}};
  }
  return page.replace(start, end - start, std::string{opening} + '\n' + std::string{table} + '\n');
}

}  // namespace bench
