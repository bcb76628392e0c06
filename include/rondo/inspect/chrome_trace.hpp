#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/clock.hpp>
#include <rondo/inspect/json_text.hpp>
#include <rondo/inspect/task_register.hpp>

namespace rondo::inline RONDO_ABI {

/// An observer that records a trace for Perfetto: one track of phases, callbacks and sleeps, and one for each
/// thread that does a job. It keeps the latest spans, up to a limit. The loop destroys it.
/// `json` and `set_limit` are for any thread, the rest for the loop's.
template <clock_policy Clock = steady_clock>
class chrome_trace : public detail::task_register {
 public:
  /// Adds a span of your own to the loop's track, from now until the result is destroyed.
  [[nodiscard]] auto span(std::string name) {
    return detail::on_exit{[this, name = std::move(name), start = now()]() mutable {
      record({.start = start, .category = "user", .own_name = std::move(name)});
    }};
  }

  void set_limit(std::size_t spans) {
    const std::lock_guard lock{mutex_};
    limit_ = spans;
    trim();
  }

  /// The trace in Chrome's JSON format.
  [[nodiscard]] std::string json() const {
    const std::lock_guard lock{mutex_};
    std::string text = "{\"traceEvents\":[\n" + track_name(loop_track, "phases");
    for (std::size_t worker = 1; worker <= workers_.size(); ++worker)
      text += ",\n" + track_name(loop_track + worker, "worker " + std::to_string(worker));
    for (const recorded& each : spans_) text += ",\n" + event_for(each);
    return text +
           "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_spans\":" + std::to_string(dropped_) +
           "}}\n";
  }

  [[nodiscard]] Clock& clock() noexcept { return clock_; }

  // A phase in which no callback ran is left out.
  void phase_started(std::string_view /*phase*/) noexcept { phase_start_ = now(), phase_is_empty_ = true; }
  void phase_ended(std::string_view phase) noexcept {
    if (!phase_is_empty_) record({.start = phase_start_, .category = "phase", .name = phase});
  }

  void callback_started(std::string_view queue) noexcept {
    task_register::callback_started(queue);
    queue_ = queue;
    phase_is_empty_ = false;
    start_ = now();
  }
  void callback_ended() noexcept {
    record({.start = start_, .category = "callback", .name = queue_, .info = running()});
  }

  void sleep_started() noexcept { start_ = now(); }
  void sleep_ended() noexcept { record({.start = start_, .category = "sleep", .name = "sleep"}); }

  void job_queued(const job& queued, origin from) noexcept {
    const std::lock_guard lock{mutex_};
    (void)detail::capture([&] { jobs_.insert_or_assign(&queued, job_note{from, 0}); });
  }
  void job_started(const job& running) noexcept {
    const std::lock_guard lock{mutex_};
    if (const auto found = jobs_.find(&running); found != jobs_.end()) found->second.start = now();
  }
  void job_ended(const job& finished) noexcept {
    const std::lock_guard lock{mutex_};
    const auto found = jobs_.extract(&finished);
    if (found.empty()) return;
    (void)detail::capture([&] {
      const std::size_t worker =
          workers_.try_emplace(std::this_thread::get_id(), workers_.size() + 1).first->second;
      keep({.start = found.mapped().start,
            .end = now(),
            .track = loop_track + worker,
            .category = "job",
            .info = task_info{task_kind::job, "the pool", found.mapped().from}});
    });
  }

 private:
  static constexpr std::size_t loop_track = 1;

  struct recorded {
    detail::ticks start = 0;
    detail::ticks end = 0;
    std::size_t track = loop_track;
    std::string_view category{};
    std::string_view name{};
    std::optional<task_info> info{};
    std::string own_name{};
  };

  struct job_note {
    origin from;
    detail::ticks start;
  };

  detail::ticks now() noexcept { return detail::to_ticks<std::nano>(clock_.now() - began_); }

  void record(recorded ended) noexcept {
    ended.end = now();
    const std::lock_guard lock{mutex_};
    if (!detail::capture([&] { keep(std::move(ended)); })) ++dropped_;
  }

  void keep(recorded ended) {
    spans_.push_back(std::move(ended));
    trim();
  }

  void trim() noexcept {
    for (; spans_.size() > limit_; ++dropped_) spans_.pop_front();
  }

  // Not printf, whose decimal point depends on the locale.
  static std::string microseconds(detail::ticks nanoseconds) {
    return std::to_string(nanoseconds / 1000) + "." + std::to_string(1000 + nanoseconds % 1000).substr(1);
  }

  static std::string track_name(std::size_t track, const std::string& name) {
    return R"({"ph":"M","pid":1,"tid":)" + std::to_string(track) +
           R"(,"name":"thread_name","args":{"name":)" + detail::json_string(name) + "}}";
  }

  static std::string event_for(const recorded& ended) {
    const std::string name = ended.info ? to_string(*ended.info) : std::string{ended.name} + ended.own_name;
    return R"({"ph":"X","pid":1,"tid":)" + std::to_string(ended.track) + R"(,"ts":)" +
           microseconds(ended.start) + R"(,"dur":)" + microseconds(ended.end - ended.start) + R"(,"cat":)" +
           detail::json_string(ended.category) + R"(,"name":)" + detail::json_string(name) + "}";
  }

  [[no_unique_address]] Clock clock_;  // the pool's threads read it too
  time_point_of<Clock> began_ = clock_.now();
  detail::ticks phase_start_ = 0;
  detail::ticks start_ = 0;
  std::string_view queue_;
  bool phase_is_empty_ = true;

  mutable std::mutex mutex_;
  std::deque<recorded> spans_;
  std::size_t limit_ = 500'000;
  std::uint64_t dropped_ = 0;
  std::unordered_map<const job*, job_note> jobs_;
  std::map<std::thread::id, std::size_t> workers_;
};

}  // namespace rondo::inline RONDO_ABI
