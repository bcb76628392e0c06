// Runs Rondo and its peers side by side, and prints one Markdown table.
//
//   tools/bazel run -c opt //benchmarks:compare -- --benchmark_filter=timers/rearm
//   tools/bazel run -c opt //benchmarks:compare -- --table=docs/performance.md --chart=docs/performance.svg
//
// The filter sees "row/contender", as --benchmark_list_tests shows. Google Benchmark's other flags work
// too. --table rewrites the table in a page, --chart draws it, and --smoke runs everything once, briefly, to
// show that it works.

#include <exception>
#include <filesystem>
#include <iostream>

#include "benchmarks/harness/chart.hpp"
#include "benchmarks/harness/page.hpp"
#include "benchmarks/harness/runner.hpp"
#include "benchmarks/harness/table.hpp"

int main(int argc, char** argv) try {
  std::vector<std::string> command_line{argv, argv + argc};
  const bench::results_page page{command_line};
  const std::filesystem::path chart = bench::take_path(command_line, "--chart=");

  const std::vector<bench::row_result> results = bench::run_benchmarks(command_line);
  if (results.empty()) return 0;
  page.publish(bench::markdown_table(results));
  if (!chart.empty()) bench::write_file(chart, bench::svg_chart(results));
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
