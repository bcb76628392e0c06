#include "benchmarks/harness/runner.hpp"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <memory>
#include <regex>
#include <set>
#include <stdexcept>
#include <utility>

#include <benchmark/benchmark.h>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/median.hpp"

namespace bench {
namespace {

std::string name_of(const row& workload, std::string_view contender) {
  return std::string{workload.id} + '/' + std::string{contender};
}

/// An entry in the row where it is shown: its own, or a variant of that.
struct cell {
  const row* shown_in;
  const entry* source;

  [[nodiscard]] std::string benchmark_name() const { return name_of(*source->workload, source->contender); }
};

bool has_entered(const row& workload, std::string_view contender) {
  return std::ranges::any_of(entries(), [&](const entry& made) {
    return made.workload == &workload && made.contender == contender;
  });
}

/// Rows keep the order of their definitions, and workloads the order of linking.
std::vector<const row*> entered_rows() {
  std::vector<const row*> rows;
  std::map<std::string_view, std::size_t> rank_of_file;
  for (const entry& made : entries()) {
    if (!std::ranges::contains(rows, made.workload)) rows.push_back(made.workload);
    rank_of_file.try_emplace(made.workload->defined_at.file_name(), rank_of_file.size());
  }
  std::ranges::sort(rows, {}, [&](const row* workload) {
    return std::pair{rank_of_file.at(workload->defined_at.file_name()), workload->defined_at.line()};
  });
  return rows;
}

/// The filter is applied here, not by Google Benchmark, so that a variant brings its base's peers along.
std::vector<cell> select_cells(const std::string& filter) {
  const bool excludes = filter.starts_with('-');
  const std::regex pattern{filter.empty() || filter == "all" ? "." : filter.substr(excludes ? 1 : 0),
                           std::regex::extended};
  std::vector<cell> cells;
  for (const row* workload : entered_rows()) {
    for (const entry& made : entries()) {
      const bool lent = made.workload == workload->base && !has_entered(*workload, made.contender);
      if (made.workload != workload && !lent) continue;
      if (std::regex_search(name_of(*workload, made.contender), pattern) != excludes) {
        cells.push_back({workload, &made});
      }
    }
  }
  if (cells.empty()) throw std::runtime_error{"No benchmark matches " + filter};
  return cells;
}

/// Keeps the whole run short: an entry that is slow to run gets fewer repetitions.
class allowance {
 public:
  explicit allowance(std::chrono::seconds total) : left_{total} {}

  [[nodiscard]] bool is_spent() const { return repetitions_ >= 3 && left_.count() < 0; }

  void charge(const benchmark::State& state, std::chrono::nanoseconds time) {
    // Google Benchmark's first calls only search for the number of iterations.
    if (std::exchange(iterations_, state.max_iterations) != state.max_iterations) repetitions_ = 0;
    ++repetitions_;
    left_ -= time;
  }

 private:
  benchmark::IterationCount iterations_ = 0;
  int repetitions_ = 0;
  std::chrono::nanoseconds left_;
};

row shrunk(row workload) {
  constexpr std::size_t most = 10'000;
  workload.size = std::min(workload.size, most);
  workload.operations = std::min(workload.operations, most);
  return workload;
}

constexpr const char* skipped_counter = "skipped";
constexpr int short_turns_each = 60;

void register_benchmark(const std::string& name, const entry& made) {
  const auto run = [name, &made,
                    time = std::make_shared<allowance>(made.workload->allowance)](benchmark::State& state) {
    state.counters[skipped_counter] = time->is_spent() ? 1 : 0;
    if (time->is_spent()) {
      while (state.KeepRunning()) continue;
      return;
    }
    const auto start = std::chrono::steady_clock::now();
    try {
      const bool shrinks = smoke() && made.workload->shrinks;
      const row lesser = shrunk(*made.workload);
      trial attempt{shrinks ? lesser : *made.workload, state};
      made.run(attempt);
    } catch (const std::exception& failure) {
      throw std::runtime_error{name + " failed: " + failure.what()};
    }
    time->charge(state, std::chrono::steady_clock::now() - start);
  };
  auto* const added = benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime()->MeasureProcessCPUTime();
  if (made.workload->runs_in == heat::short_turns && !smoke())
    added->Iterations(1)->Repetitions(short_turns_each);
}

/// Keeps every repetition, where Google Benchmark's own reporter would print it.
class collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    if (repetitions_.empty())
      std::cerr << "Measuring on " << context.cpu_info.num_cpus << " CPUs. The table comes at the end.\n";
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration && run.counters.at(skipped_counter) == 0) {
        repetitions_[run.run_name.function_name].push_back(run);
      }
    }
  }

  [[nodiscard]] std::optional<figure> median_of(const cell& wanted) const {
    const auto found = repetitions_.find(wanted.benchmark_name());
    if (found == repetitions_.end()) return std::nullopt;

    const row& workload = *wanted.source->workload;
    std::vector<double> values;
    std::vector<double> cpu_times;
    for (const Run& run : found->second) {
      if (run.counters.contains(figure_counter)) {
        values.push_back(run.counters.at(figure_counter));
        if (run.counters.contains(cpu_counter)) cpu_times.push_back(run.counters.at(cpu_counter));
        continue;
      }
      const double scale =
          1e9 / static_cast<double>(run.iterations) / static_cast<double>(workload.operations);
      const double cpu_time = run.cpu_accumulated_time * scale;
      values.push_back(workload.measured_in == unit::cpu_nanoseconds ? cpu_time
                                                                     : run.real_accumulated_time * scale);
      if (workload.measured_in == unit::wall_and_cpu_nanoseconds) cpu_times.push_back(cpu_time);
    }
    figure result{wanted.source->contender, median(values)};
    if (!cpu_times.empty()) result.cpu_time = median(cpu_times);
    return result;
  }

 private:
  std::map<std::string, std::vector<Run>> repetitions_;
};

std::vector<heat> heats() {
  std::vector<heat> all{heat::small_process, heat::short_turns, heat::main};
  all.insert(all.begin() + 1, smoke() ? 1 : 3, heat::close_together);
  return all;
}

/// Our defaults go first, so that the user's flags override them.
void parse_flags(std::vector<std::string>& command_line) {
  take_smoke_flag(command_line);
  command_line.insert(command_line.begin() + 1,
                      {"--benchmark_enable_random_interleaving=true",
                       smoke() ? "--benchmark_repetitions=1" : "--benchmark_repetitions=5",
                       smoke() ? "--benchmark_min_time=1e-6" : "--benchmark_min_time=0.05"});
  std::vector<char*> arguments(command_line.size());
  std::ranges::transform(command_line, arguments.begin(),
                         [](std::string& argument) { return argument.data(); });
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1) throw std::runtime_error{std::string{"Unknown argument "} + arguments[1]};
}

}  // namespace

std::vector<row_result> run_benchmarks(std::vector<std::string> command_line) {
  parse_flags(command_line);
  const std::vector<cell> cells = select_cells(benchmark::GetBenchmarkFilter());
  collector measured;
  for (const heat now : heats()) {
    std::set<const entry*> registered;
    for (const cell& next : cells) {
      if (next.source->workload->runs_in == now && registered.insert(next.source).second)
        register_benchmark(next.benchmark_name(), *next.source);
    }
    if (!registered.empty()) benchmark::RunSpecifiedBenchmarks(&measured, ".");
    benchmark::ClearRegisteredBenchmarks();
  }

  std::vector<row_result> results;
  for (const cell& next : cells) {
    const std::optional<figure> result = measured.median_of(next);
    if (!result) continue;
    if (results.empty() || results.back().workload != next.shown_in) results.push_back({next.shown_in, {}});
    results.back().figures.push_back(*result);
  }
  return results;
}

}  // namespace bench
