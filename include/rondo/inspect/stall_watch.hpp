#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/clock.hpp>
#include <rondo/inspect/task_register.hpp>

namespace rondo::inline RONDO_ABI {

/// One callback that ran too long, or a storm of ticks and microtasks that did so together. It is a plain
/// value.
struct stall {
  std::chrono::nanoseconds duration;
  std::string_view queue;
  /// How many callbacks it took: more than one is a storm.
  std::size_t callbacks;
  /// The callback, or the latest of a storm. Empty for a coroutine, a promise's handler or a phase's own
  /// code.
  std::optional<task_info> callback;
  /// If that is empty: the last task before it in the same turn, such as the timer of an awaited `sleep`.
  std::optional<task_info> cause;
};

inline std::string to_string(const stall& found) {
  const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(found.duration).count();
  const std::string time =
      std::to_string(microseconds / 1000) + "." + std::to_string(microseconds % 1000 / 100) + " ms";
  std::string who = "a callback in " + std::string{found.queue};
  if (found.callback)
    who = to_string(*found.callback);
  else if (found.cause)
    who += ", after the " + to_string(*found.cause);
  if (found.callbacks == 1) return "the loop stalled for " + time + " in: " + who;
  return "a storm of " + std::to_string(found.callbacks) + " ticks and microtasks has starved the loop for " +
         time + "; the latest: " + who;
}

/// An observer that reports stalls: a long callback when it returns, and a storm once, while it lasts.
/// Only the loop's thread may use it. The loop destroys it.
template <clock_policy Clock = steady_clock>
class stall_watch : public detail::task_register {
 public:
  void set_limit(any_duration auto limit) noexcept {
    limit_ = std::chrono::nanoseconds{detail::delay_ticks<std::nano>(limit)};
  }

  /// Replaces the line on stderr. `report` must not throw.
  void on_stall(std::function<void(const stall&)> report) noexcept { report_ = std::move(report); }

  [[nodiscard]] Clock& clock() noexcept { return clock_; }

  void callback_started(std::string_view queue) noexcept {
    task_register::callback_started(queue);
    queue_ = queue;
    if (!detail::is_deferred_queue(queue)) end_turn();
    started_ = clock_.now();
  }

  void callback_ended() noexcept {
    const auto took = detail::convert_wait<std::chrono::nanoseconds>(clock_.now() - started_);
    if (took > limit_) {
      report(took, 1);
    } else if (detail::is_deferred_queue(queue_)) {
      ++storm_callbacks_;
      const std::chrono::nanoseconds before = std::exchange(storm_, storm_ + took);
      if (before <= limit_ && storm_ > limit_) report(storm_, storm_callbacks_);
    }
    if (running()) last_task_ = running();
  }

  void lap_ended() noexcept { end_turn(); }

 private:
  void end_turn() noexcept {
    storm_ = {};
    storm_callbacks_ = 0;
    last_task_.reset();
  }

  void report(std::chrono::nanoseconds took, std::size_t callbacks) noexcept {
    const stall found{took, queue_, callbacks, running(), running() ? std::nullopt : last_task_};
    if (report_)
      report_(found);
    else
      (void)detail::capture([&] { detail::write_diagnostic(to_string(found).c_str()); });
  }

  [[no_unique_address]] Clock clock_;
  std::chrono::nanoseconds limit_ = std::chrono::milliseconds{50};
  std::function<void(const stall&)> report_;
  std::string_view queue_;
  time_point_of<Clock> started_;
  std::chrono::nanoseconds storm_{};
  std::size_t storm_callbacks_ = 0;
  std::optional<task_info> last_task_;
};

}  // namespace rondo::inline RONDO_ABI
