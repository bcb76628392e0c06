#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <rondo/core/host_wait.hpp>
#include <rondo/core/loop_parts.hpp>

namespace rondo::inline RONDO_ABI {

/// What `step` found. It tests true while the loop is alive and was not stopped.
struct step_result {
  bool alive = false;
  bool lap_finished = false;
  bool stopped = false;

  explicit operator bool() const noexcept { return alive && !stopped; }
};

/// What `post` returns. It tests false if the post was refused.
struct posted {
  bool accepted = false;

  operator bool() const noexcept { return accepted; }  // NOLINT(google-explicit-constructor)
};

namespace detail {

struct own_code {
  int operator()(int code) const noexcept { return code; }
};
struct no_remark {
  void operator()() const noexcept {}
};

/// Drives a loop's laps: when to go on, when to sleep, and where exceptions go.
template <class Loop>
class driver {
  using policy = typename Loop::policy;
  using parts_type = loop_parts<policy>;
  using run_state = typename parts_type::run_state;
  using wait = typename Loop::wait_duration;

 public:
  explicit driver(Loop& driven) noexcept : loop_(driven) {}

  /// `exit_code` has the last word on the loop's code, and `ran_dry` is called before the `exit` event.
  template <class Code = own_code, class Dry = no_remark>
  int run(Code exit_code = {}, Dry ran_dry = {}) {
    return run_at(no_limit{}, nullptr, exit_code, ran_dry);
  }

  // What is due at `end` still runs. A clock that runs by itself is past that once the loop has woken.
  int run_until(ticks end) {
    constexpr bool stands_still = requires { loop_.clock().real_time(wait{}); };
    constexpr ticks grace = stands_still ? 0 : to_ticks<typename wait::period>(std::chrono::milliseconds{1});
    return run_at(time_limit<typename policy::clock>{&loop_.clock(), saturating_add(end, 1), grace}, &end,
                  own_code{}, no_remark{});
  }

  step_result step(auto pace) {
    if (!may_enter()) return {.stopped = true};
    bool finished = false;
    {
      const auto entered = enter(run_state::stepping);
      parts().lap.begin_step();
      finished = !core().stopping &&
                 persist([&] { return parts().lap.drain(loop_, pace) && parts().lap.run(loop_, pace); });
      if constexpr (lap<policy>::has_always)
        persist([&] {
          if (!core().stopping) parts().lap.catch_up(loop_);
          return finished && parts().lap.drain(loop_, pace);
        });
    }
    return {.alive = alive(), .lap_finished = finished, .stopped = std::exchange(core().stopping, false)};
  }

  [[nodiscard]] bool alive() const {
    if (core().has_deferred && parts().state == run_state::idle) core().recount_deferred();
    return (parts().state == run_state::idle && parts().lap.unfinished()) || kept_alive();
  }

  host_wait prepare_wait() {
    core().check_thread();
    host_wait wanted;
    if constexpr (requires { sleeper().descriptor(); }) wanted.descriptor = sleeper().descriptor();
    if (parts().state != run_state::idle) return wanted;
    end_host_wait();
    if (parts().lap.unfinished() || has_work() || !parts().inbox.fall_asleep()) return wanted;
    parts().host_has_waited = true;
    core().loop = &loop_;
    core().waiting_host = [](task_slots& changed) noexcept {
      static_cast<Loop*>(static_cast<loop_core&>(changed).loop)->poller().wake();
    };
    if constexpr (requires { sleeper().serve_host(); }) sleeper().serve_host();
    wanted.timeout = real_time<std::chrono::nanoseconds>(loop_.clock(), until_due());
    return wanted;
  }

  RONDO_INLINE void poll(operation_list& ready) {
    bool slept = false;
    if (!has_work() && parts().state == run_state::running) [[unlikely]]
      slept = sleep_in(loop_, ready);
    if constexpr (parts_type::has_io)
      if (!slept && sleeper().busy()) [[unlikely]]
        sleeper().wait({}, ready);
    if constexpr (parts_type::has_poll) parts().inbox.collect(ready);
  }

 private:
  int run_at(auto pace, const ticks* end, std::invocable<int> auto exit_code, std::invocable auto ran_dry) {
    if (!may_enter()) return core().exit_code;
    const auto entered = enter(run_state::running);
    parts().run_end = end;
    if constexpr (parts_type::has_arena) core().with_promises().has_told_exit = false;
    const on_exit ended{[this] { parts().run_end = nullptr; }};
    const auto drain = [&] { return parts().lap.drain(loop_, pace); };
    while (persist([&] { return drain() && run_laps(*this, pace); })) {
      announce<event::before_exit>(exit_code);
      if (!persist(drain) || core().stopping) break;
      if (is_kept_alive(loop_)) continue;
      ran_dry();
      if constexpr (parts_type::has_arena) core().with_promises().has_told_exit = true;
      announce<event::exit>(exit_code);
      break;
    }
    core().stopping = false;
    return exit_code(core().exit_code);
  }

  /// Listeners live in the arena, so a loop without one has none.
  template <class Event>
  void announce([[maybe_unused]] std::invocable<int> auto exit_code) {
    if constexpr (parts_type::has_arena)
      attempt([&] { core().events.emit(Event{exit_code(core().exit_code)}); });
  }

  /// True if the loop ran dry, false if it was stopped or its time is up.
  template <class Pace>
  RONDO_NOINLINE static bool run_laps(driver self, Pace& pace) {
    auto& laps = self.parts().lap;
    if (laps.unfinished() && (self.core().stopping || !laps.resume(self.loop_, pace))) return false;
    for (bool last = false; !self.core().stopping;) {
      if (!self.kept_alive()) [[unlikely]]
        return true;
      if constexpr (!std::same_as<Pace, no_limit>)
        if (std::exchange(last, read_ticks(self.loop_.clock()) >= *self.parts().run_end)) break;
      const auto after_immediates = [&]() RONDO_INLINE_LAMBDA {
        if constexpr (has_short_laps && std::same_as<Pace, no_limit>)
          return !self.has_only_immediates() || run_short_laps(self);
        else
          return true;
      };
      if (!laps.run_whole(self.loop_, pace, after_immediates)) [[unlikely]]
        break;
      if constexpr (!parts_type::has_poll) {
        operation_list nothing_arrives;
        self.poll(nothing_arrives);
      }
    }
    return false;
  }

  /// An observer, a cap on ticks or a phase of the user's could tell that a lap was cut short.
  static constexpr bool has_short_laps = RONDO_HOSTED && std::same_as<typename policy::phases, node_phases> &&
                                         !observes<typename policy::observer> && policy::max_ticks == 0;

  [[nodiscard]] RONDO_INLINE bool has_only_immediates() const noexcept {
    return !parts().lap.phases().any([this]<class Phase>(const Phase& each, auto) RONDO_INLINE_LAMBDA {
      if constexpr (std::same_as<Phase, phase::check>)
        return !each.has_work(loop_);
      else
        return !each.is_at_rest();
    });
  }

  /// Goes from one check phase straight to the next, for as long as those between them would do nothing.
  /// False if it has paused.
  RONDO_NOINLINE static bool run_short_laps(driver self) {
    auto& check = self.loop_.template phase<phase::check>();
    no_limit pace;
    self.core().in_short_laps = !self.core().stopping;
    while (RONDO_NEARLY_ALWAYS(self.core().in_short_laps && !self.needs_polling() && check.begin(self.loop_)))
      for (;;) {
        check.run_next(self.loop_);
        if (!self.parts().lap.drain(self.loop_, pace)) [[unlikely]]
          return false;
        if (!check.has_next(self.loop_)) [[likely]]
          break;
        if (self.core().stopping) [[unlikely]]
          return false;
      }
    return true;
  }

  /// False if a `poll` that does not sleep would do nothing.
  [[nodiscard]] RONDO_INLINE bool needs_polling() const noexcept {
    if constexpr (parts_type::has_io)
      if (sleeper().busy()) return true;
    return parts().inbox.rung();
  }

  [[nodiscard]] RONDO_INLINE bool kept_alive() const {
    if constexpr (!Loop::counts_references) return true;
    const bool by_phase = parts().lap.phases().any_of([this](auto& phase) RONDO_INLINE_LAMBDA {
      if constexpr (requires { phase.keeps_alive(loop_); })
        return static_cast<bool>(phase.keeps_alive(loop_));
      else
        return false;
    });
    if constexpr (parts_type::has_streams)
      if (const io_root* io = parts().memory.value.io; !by_phase && io != nullptr && io->has_referenced())
        return true;
    return by_phase || core().has_deferred || parts().inbox.keeps_alive();
  }

  RONDO_NOINLINE static bool is_kept_alive(Loop& loop) { return driver{loop}.kept_alive(); }

  [[nodiscard]] RONDO_INLINE bool has_work() const {
    return parts().lap.phases().any_of([this](auto& phase) RONDO_INLINE_LAMBDA {
      if constexpr (requires { phase.has_work(loop_); })
        return static_cast<bool>(phase.has_work(loop_));
      else
        return false;
    }) || core().has_deferred ||
           core().stopping;
  }

  /// How long until a phase is due, or `run_for` ends.
  [[nodiscard]] wait until_due() const {
    wait least{parts().run_end == nullptr ? never : ticks_until(*parts().run_end, read_ticks(loop_.clock()))};
    parts().lap.phases().each([&](auto& phase) {
      if constexpr (requires { phase.next_due(loop_); }) {
        constexpr bool is_duration = any_duration<decltype(phase.next_due(loop_))>;
        static_assert(is_duration, "rondo: a phase's next_due returns a std::chrono duration");
        if constexpr (is_duration)
          if (const wait due = convert_wait<wait>(phase.next_due(loop_)); due.count() < least.count())
            least = due;
      }
    });
    return least;
  }

  RONDO_NOINLINE static bool sleep_in(Loop& loop, operation_list& ready) { return driver{loop}.sleep(ready); }

  /// True if it called the sleeper.
  bool sleep(operation_list& ready) {
    if (!is_kept_alive(loop_)) return false;
    const wait span = until_due();
    if (span == wait::zero()) return false;
    if constexpr (requires { loop_.clock().skip(span); })
      if (span != (wait::max)() && !parts().inbox.busy()) return skip(span, ready);
    auto timeout = real_time<typename parts_type::sleeper_type::duration>(loop_.clock(), span);
    if constexpr (parts_type::gives_memory_back) {
      const auto longest = parts().memory.value.tidy(convert_wait<std::chrono::nanoseconds>(timeout));
      if (longest == longest.zero()) return false;
      timeout = convert_wait<decltype(timeout)>(longest);
    }
    return parts().inbox.unless_rung(timeout, [&](auto left) {
      loop_.observer().sleep_started();
      const on_exit awake{[this] { loop_.observer().sleep_ended(); }};
      sleeper().wait(left, ready);
    });
  }

  bool skip(wait span, operation_list& ready) {
    if constexpr (parts_type::has_io)
      if (sleeper().busy()) sleeper().wait({}, ready);
    if (ready.empty() && !parts().inbox.rung()) loop_.clock().skip(span);
    return true;
  }

  void end_host_wait() noexcept {
    if (!std::exchange(parts().host_has_waited, false)) return;
    core().waiting_host = nullptr;
    parts().inbox.get_up();
  }

  bool may_enter() {
    core().check_thread();
    if (parts().state == run_state::idle) [[likely]]
      return true;
    core().template fail<parts_type::has_arena>(errc::already_running);
    return false;
  }

  [[nodiscard]] auto enter(run_state state) noexcept {
    if constexpr (policy::embedded) end_host_wait();
    parts().state = state;
    parts().thread_guard.bind(core());
    return on_exit{[&its = parts()] {
      if constexpr (parts_type::has_streams)  // a stop or a pause must not hold back what has been written
        if (io_root* io = its.memory.value.io; io != nullptr) io->flush_all();
      its.state = run_state::idle;
      its.thread_guard.release(its.memory.value);
    }};
  }

  /// Calls `body`. False if it threw and a listener took the exception; with no listener that goes on up.
  bool attempt(std::invocable auto body) {
#if RONDO_EXCEPTIONS
    try {
      body();
    } catch (...) {
      core().offer_exception();
      return false;
    }
#else
    body();
#endif
    return true;
  }

  /// Calls `body`, which keeps its place, again after each exception that a listener takes.
  bool persist(std::predicate auto body) {
    bool outcome = false;
    while (!attempt([&] { outcome = body(); })) {
    }
    return outcome;
  }

  [[nodiscard]] parts_type& parts() const noexcept { return loop_.parts_; }
  [[nodiscard]] loop_core& core() const noexcept { return parts().memory.value; }
  [[nodiscard]] auto& sleeper() const noexcept { return parts().sleeper.value; }

  Loop& loop_;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
