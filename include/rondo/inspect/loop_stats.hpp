#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <rondo/base/chrono.hpp>
#include <rondo/base/result.hpp>
#include <rondo/core/clock.hpp>
#include <rondo/core/observer.hpp>
#include <rondo/inspect/histogram.hpp>

namespace rondo::inline RONDO_ABI {

/// The callbacks of one phase, or of "ticks", "microtasks" or "rejections". It is a plain value.
struct phase_time {
  std::string_view name;
  std::int64_t callbacks = 0;
  std::chrono::nanoseconds time{};
};

/// An observer that measures lag, utilisation and time by phase, from its construction or `reset`.
/// Only the loop's thread may use it. The loop destroys it.
template <clock_policy Clock = steady_clock>
class loop_stats : public no_observer {
 public:
  using duration = std::chrono::nanoseconds;

  /// For each lap that ran a callback, the time in its callbacks: how long a new event could have waited.
  [[nodiscard]] const histogram& lag() const noexcept { return lag_; }

  /// The share of the time that was spent in callbacks, from 0 to 1.
  [[nodiscard]] double utilisation() noexcept {
    const duration passed = since(reset_at_);
    return passed > duration::zero()
               ? static_cast<double>(busy_.count()) / static_cast<double>(passed.count())
               : 0;
  }

  /// In the order in which they first ran a callback.
  [[nodiscard]] std::span<const phase_time> by_phase() const noexcept { return phases_; }

  void reset() noexcept {
    lag_ = {};
    phases_.clear();
    busy_ = this_lap_ = {};
    reset_at_ = started_ = clock_.now();
  }

  [[nodiscard]] Clock& clock() noexcept { return clock_; }

  void callback_started(std::string_view queue) noexcept {
    queue_ = queue;
    started_ = clock_.now();
  }

  void callback_ended() noexcept {
    const duration took = since(started_);
    busy_ += took;
    this_lap_ += took;
    lap_had_callback_ = true;
    auto row = std::find_if(phases_.begin(), phases_.end(),
                            [this](const phase_time& each) { return each.name == queue_; });
    if (row == phases_.end() && !detail::capture([&] { row = phases_.insert(row, {.name = queue_}); }))
      return;
    ++row->callbacks;
    row->time += took;
  }

  void lap_ended() noexcept {
    if (std::exchange(lap_had_callback_, false)) lag_.add(std::exchange(this_lap_, {}));
  }

 private:
  duration since(time_point_of<Clock> start) noexcept {
    return detail::convert_wait<duration>(clock_.now() - start);
  }

  [[no_unique_address]] Clock clock_;
  time_point_of<Clock> reset_at_ = clock_.now();
  time_point_of<Clock> started_;
  std::string_view queue_;
  duration busy_{};
  duration this_lap_{};
  bool lap_had_callback_ = false;
  std::vector<phase_time> phases_;
  histogram lag_;
};

}  // namespace rondo::inline RONDO_ABI
