#include "benchmarks/scale/report.hpp"

#include <cmath>

#include "benchmarks/harness/table.hpp"

namespace bench::scale {
namespace {

constexpr double most_growth = 2;
constexpr double most_kept_bytes = 5;

void append(std::string& list, std::string_view separator, const std::string& item) {
  if (!item.empty()) (list += list.empty() ? "" : separator) += item;
}

std::string bold(const std::string& text) { return "**" + text + "**"; }

double last_growth(const series& costs) {
  return costs.back().nanoseconds / costs[costs.size() - 2].nanoseconds;
}

/// Below `many`, what a loop needs anyway hides what the items leave behind.
std::string remarks_on(const series& costs) {
  const cost& last = costs.back();
  std::string remarks;
  if (grows(costs)) append(remarks, ", ", "grows " + number(last_growth(costs)) + "×");
  const double longest = std::max(last.slowest_batch_microseconds, last.slowest_step_microseconds);
  if (longest > frame.count()) append(remarks, ", ", "stalls " + number(longest / 1000) + " ms");
  if (last.items >= many && last.kept_bytes > most_kept_bytes)
    append(remarks, ", ", "keeps " + number(last.kept_bytes) + " bytes");
  return remarks.empty() ? "" : bold(remarks);
}

cells name_of(const call& timed) {
  return {std::string{timed.name}, std::string{timed.through}, std::to_string(timed.bytes)};
}

std::string tenths(double value) { return number(std::round(value * 10) / 10); }
std::string unless_zero(double value) { return value == 0 ? "" : number(std::ceil(value)); }

std::string table_of_default(std::span<const line> lines, std::span<const std::size_t> sizes) {
  cells heading{"Call", "Through", "Bytes"};
  for (const std::size_t items : sizes) heading.push_back("ns at " + number(static_cast<double>(items)));
  const std::size_t width_with_sizes = heading.size();
  heading.insert(heading.end(), {"Slowest " + std::to_string(stage::batch) + " calls, µs", "Slowest step, µs",
                                 "`trim()`, ms", "Bytes kept", "Remarks"});

  std::vector<cells> table{heading};
  for (const auto& [timed, by_policy] : lines) {
    const series& costs = by_policy.front();
    const cost& last = costs.back();
    cells& shown = table.emplace_back(name_of(timed));
    for (const cost& next : costs) shown.push_back(number(next.nanoseconds));
    shown.resize(width_with_sizes);
    shown.insert(shown.end(),
                 {unless_zero(last.slowest_batch_microseconds), unless_zero(last.slowest_step_microseconds),
                  unless_zero(std::round(last.trim_microseconds / 1000)),
                  last.items >= many ? tenths(last.kept_bytes) : "", remarks_on(costs)});
  }
  return lay_out(table);
}

std::string table_of_others(std::span<const line> lines, std::span<const policy> policies) {
  std::vector<cells> table{{"Call", "Through", "Bytes"}};
  for (const policy& other : policies.subspan(1)) table.front().emplace_back(other.name);
  for (const auto& [timed, by_policy] : lines) {
    cells& shown = table.emplace_back(name_of(timed));
    for (const series& costs : std::span{by_policy}.subspan(1)) shown.push_back(summary_of(costs));
  }
  return lay_out(table);
}

}  // namespace

bool grows(const series& costs) {
  return costs.size() > 1 && costs[costs.size() - 2].items >= many && last_growth(costs) > most_growth;
}

std::string summary_of(const series& costs) {
  std::string summary;
  for (const cost& next : costs) append(summary, " / ", number(next.nanoseconds));
  append(summary, " ", remarks_on(costs));
  return summary;
}

std::string report(std::span<const line> lines, std::span<const policy> policies,
                   std::span<const std::size_t> sizes) {
  return "### The default policy\n\n" + table_of_default(lines, sizes) +
         "\n### Other policies\n\nNanoseconds an item at the same sizes, for as far as each is taken.\n\n" +
         table_of_others(lines, policies);
}

}  // namespace bench::scale
