// Times each call through each interface and policy, at rising sizes, and prints Markdown tables.
//
//   tools/bazel run -c opt //benchmarks/scale -- --table=docs/scale.md
//   tools/bazel run -c opt //benchmarks/scale -- set_timeout 1000000
//
// The first argument picks the calls whose "call/interface/bytes" contains it. The second is the largest
// size.
// --table rewrites the tables in a page, and --smoke runs everything, briefly, to show that it works.

#include <exception>
#include <format>
#include <iostream>
#include <string>

#include "benchmarks/harness/page.hpp"
#include "benchmarks/harness/trial.hpp"
#include "benchmarks/scale/report.hpp"

namespace bench::scale {
namespace {

std::vector<std::size_t> sizes_up_to(std::size_t largest) {
  std::vector<std::size_t> sizes{10, 10'000, many};
  std::erase_if(sizes, [&](std::size_t items) { return items >= largest; });
  sizes.push_back(largest);
  return sizes;
}

/// The same calls in the same order, under every policy.
std::vector<call> calls_under(const policy& under, std::size_t most_shared_items) {
  std::vector<call> calls;
  add_loop_calls(calls);
  for (call& shared : calls) shared = shared.up_to(most_shared_items);
  add_io_calls(calls, most_shared_items);
  calls.insert(calls.begin(), under.own_calls.begin(), under.own_calls.end());
  for (call& each : calls) each = each.up_to(under.most_items);
  return calls;
}

std::string measure_all(const std::string& filter, const std::vector<std::size_t>& sizes) {
  const std::vector<policy> all = policies();
  std::vector<line> lines;
  for (const policy& under : all) {
    std::size_t index = 0;
    for (const call& timed : calls_under(under, &under == &all.front() ? any_number : many)) {
      const std::string name = std::format("{}/{}/{}", timed.name, timed.through, timed.bytes);
      if (!name.contains(filter)) continue;
      if (!smoke()) std::cerr << under.name << ": " << name << ": ";
      if (index == lines.size()) lines.push_back({timed, {}});
      series& costs = lines[index++].by_policy.emplace_back();
      for (const std::size_t items : sizes)
        if (items <= timed.most_items) costs.push_back(measure(under, timed, items));
      // A virtual machine pays dearly for memory that its host has yet to supply, but only the first time.
      if (grows(costs)) costs.back() = measure(under, timed, costs.back().items);
      if (!smoke()) std::cerr << summary_of(costs) << '\n';
    }
  }
  check(!lines.empty(), "a call matches " + filter);
  return report(lines, all, sizes);
}

}  // namespace
}  // namespace bench::scale

int main(int argc, char** argv) try {
  std::vector<std::string> arguments{argv + 1, argv + argc};
  bench::take_smoke_flag(arguments);
  const bench::results_page page{arguments};
  const std::size_t largest = arguments.size() > 1 ? std::stoul(arguments[1]) : 10'000'000;
  bench::check(largest > 0, "the size is not 0");
  page.publish(bench::scale::measure_all(arguments.empty() ? "" : arguments[0],
                                         bench::scale::sizes_up_to(bench::smoke() ? 1000 : largest)));
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
