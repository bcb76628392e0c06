#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <rondo/rondo.hpp>

#include "benchmarks/harness/stopwatch.hpp"

namespace bench::scale {

inline constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();
/// By this size the items have outgrown the cache.
inline constexpr std::size_t many = 1'000'000;

/// A loop of any policy, and what a call's items share. Its clock can skip ahead.
class stage {
 public:
  stage() = default;
  stage(const stage&) = delete;
  stage& operator=(const stage&) = delete;
  virtual ~stage() = default;

  virtual rondo::loop_ref loop() = 0;
  virtual rondo::step_result step() = 0;
  virtual rondo::step_result step(std::chrono::nanoseconds budget) = 0;
  virtual void skip(std::chrono::nanoseconds span) = 0;
  virtual void trim() = 0;

  /// Calls `start` with the number of each item. The calls are timed in batches, to show a queue that stalls
  /// as it grows.
  void for_each_item(std::invocable<std::size_t> auto start) {
    const bool timed = items >= batch;  // Reading this clock would cost more than a few items.
    double now = timed ? thread_cpu_time() : 0;
    for (std::size_t item = 0; item < items;) {
      for (const std::size_t end = std::min(item + batch, items); item < end; ++item) (void)start(item);
      if (!timed) return;
      const double before = std::exchange(now, thread_cpu_time());
      slowest_batch = std::max(slowest_batch, now - before);
    }
  }

  static constexpr std::size_t batch = 250;

  double slowest_batch = 0;  ///< In nanoseconds.
  std::size_t items = 0;
  std::size_t completed = 0;
  std::vector<rondo::timer> timers;
  std::vector<rondo::promise<std::size_t>> promises;
};

/// Starts a stage's `items`. Each adds 1 to `completed`, at once or as the loop is stepped.
struct call {
  std::string_view name;
  std::string_view through;
  std::size_t bytes;  ///< Of an item's captures or data.
  std::function<void(stage&, rondo::scope&)> start;
  std::size_t most_items = any_number;

  [[nodiscard]] call up_to(std::size_t items) const {
    return {name, through, bytes, start, std::min(most_items, items)};
  }
};

struct policy {
  std::string_view name;
  std::unique_ptr<stage> (*make_stage)();
  std::vector<call> own_calls;  ///< Through the loop's own type. Every policy lists the same.
  std::size_t most_items = any_number;
};

/// The default comes first.
std::vector<policy> policies();

/// Those that only pass on to a policy's own calls, or are the same code under every policy.
void add_loop_calls(std::vector<call>& calls);
/// `most_shared_items` limits those in which the poller has no part.
void add_io_calls(std::vector<call>& calls, std::size_t most_shared_items);

}  // namespace bench::scale
