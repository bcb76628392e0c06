#pragma once

#include <chrono>
#include <cstddef>

#include "benchmarks/scale/stage.hpp"

namespace bench::scale {

inline constexpr std::chrono::milliseconds budget{1};
inline constexpr std::chrono::microseconds frame{16'667};

/// All times are CPU time of the loop's thread, which is stepped with `budget`.
struct cost {
  std::size_t items;
  double nanoseconds;                 ///< To start and complete an item.
  double slowest_batch_microseconds;  ///< Of the calls that start items.
  double slowest_step_microseconds;
  double trim_microseconds;
  double kept_bytes;  ///< For each item, once all are done and the loop is trimmed.
};

/// One pass on a new loop gives it all. With fewer than `many` items, warm ones then give `nanoseconds`.
cost measure(const policy& under, const call& timed, std::size_t items);

}  // namespace bench::scale
