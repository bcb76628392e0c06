#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <rondo/core/loop_memory.hpp>
#include <rondo/core/node_phases.hpp>
#include <rondo/core/pace.hpp>
#include <rondo/core/phase_set.hpp>
#include <rondo/core/policy.hpp>

namespace rondo::inline RONDO_ABI::detail {

template <class Phase>
inline constexpr bool is_always = requires { &Phase::ran_in_this_step; };

struct go_on {
  constexpr bool operator()() const noexcept { return true; }
};

/// The order of callbacks. It keeps its place, so a pause or an exception changes nothing about that order.
/// Each function that returns `bool` returns false when it has paused.
template <class Policy>
class lap {
 public:
  using phases_type = phase_set<Policy>;
  static_assert(phases_type::count < 255, "rondo: a loop has at most 254 phases");

  static constexpr bool has_always = []<class... Phases>(phase_list<Phases...>) {
    return (is_always<resolved_phase<Phases, Policy>> || ...);
  }(typename Policy::phases{});

  [[nodiscard]] phases_type& phases() noexcept { return phases_; }
  [[nodiscard]] bool unfinished() const noexcept { return place_ != between_laps; }
  [[nodiscard]] std::string_view phase_name() const noexcept {
    return unfinished() ? phases_type::names[place_] : std::string_view{};
  }

  /// Runs from where it paused, if it did, to the end of the lap.
  RONDO_TINY bool run(auto& loop, auto& pace) {
    return unfinished() ? resume(loop, pace) : run_whole(loop, pace);
  }

  /// For a lap that is `unfinished`.
  RONDO_COLD bool resume(auto& loop, auto& pace) {
    const std::size_t paused_at = place_;
    return finish(loop, pace, phases_.any([&]<class Index>(auto& phase, Index) {
      if (Index::value < paused_at) return false;
      if ((Index::value == paused_at || begin(phase, loop)) &&
          !call_phase(Index::value, code_of(phase), loop, pace))
        return true;
      return !leave_phase<Index::value>(loop, pace);
    }));
  }

  /// `after_immediates` is called if the check phase has run any. It too returns false when it has paused.
  template <std::predicate After = go_on>
  RONDO_INLINE bool run_whole(auto& loop, auto& pace, After after_immediates = {}) {
    return finish(loop, pace, phases_.any([&]<class Index>(auto& phase, Index) RONDO_INLINE_LAMBDA {
      if constexpr (Index::value == phases_type::busiest) {
        if (begin(phase, loop) &&
            !(run_phase(Index::value, code_of(phase), loop, pace) && after_immediates())) [[unlikely]]
          return true;
      } else if (begin(phase, loop)) [[unlikely]] {
        if (!call_phase(Index::value, code_of(phase), loop, pace)) return true;
      }
      return !leave_phase<Index::value>(loop, pace);
    }));
  }

  /// Runs ticks, then microtasks, again until both are empty, and then reports rejections.
  RONDO_TINY bool drain(auto& loop, auto& pace) {
    if (!loop.core().has_deferred) [[likely]]
      return true;
    return drain_queues(loop, pace);
  }

  void begin_step() noexcept {
    phases_.each([]<class Phase>(Phase& phase) {
      if constexpr (is_always<Phase>) phase.ran_in_this_step = false;
    });
  }

  /// Runs each `always<P>` that this step has not run.
  template <class Loop>
  void catch_up(Loop& loop) {
    phases_.any([&]<class Phase, class Index>(Phase& phase, Index) {
      if constexpr (is_always<Phase>) {
        if (loop.core().stopping || std::exchange(phase.ran_in_this_step, true)) return false;
        const auto watched = watch_phase(loop, Index::value);
        if constexpr (simple_phase<Phase, Loop>)
          call(loop, names[Index::value], [&] { phase.run(loop); });
        else if (phase.begin(loop))
          while (!loop.core().stopping && phase.has_next(loop))
            call(loop, names[Index::value], [&] { phase.run_next(loop); });
      }
      return false;
    });
  }

 private:
  static constexpr auto& names = phases_type::names;
  static constexpr bool has_promises = loop_memory<typename Policy::queues>::has_arena;
  static constexpr std::uint8_t between_laps = phases_type::count;
  static constexpr std::size_t lifts_tick_cap = phases_type::template has<phase::poll>
                                                    ? phases_type::template index_of<phase::poll>
                                                    : phases_type::count - 1;

  RONDO_TINY bool finish(auto& loop, auto& pace, bool paused) {
    if (paused) [[unlikely]]
      return false;
    place_ = between_laps;
    ticks_.end_lap();
    loop.observer().lap_ended();
    return drain(loop, pace);  // what was deferred outside of any callback, as by a destructor
  }

  template <class Phase, class Loop>
  RONDO_INLINE bool begin(Phase& phase, Loop& loop) {
    constexpr bool is_phase = check_phase<Phase, Loop>();
    if constexpr (is_always<Phase>) phase.ran_in_this_step = true;
    if constexpr (simple_phase<Phase, Loop>)
      return simple_phase_due_ = true;
    else if constexpr (is_phase)
      return phase.begin(loop);
    else
      return false;
  }

  /// Node's phases that differ only in name share the code that runs them.
  template <class Phase>
  RONDO_TINY static auto& code_of(Phase& named) noexcept {
    if constexpr (std::same_as<Phase, phase::pending> || std::same_as<Phase, phase::check> ||
                  std::same_as<Phase, phase::close>)
      return static_cast<queue_phase&>(named);
    else if constexpr (std::same_as<Phase, phase::idle> || std::same_as<Phase, phase::prepare>)
      return static_cast<repeating_phase&>(named);
    else
      return named;
  }

  RONDO_NOINLINE bool call_phase(std::uint8_t index, auto& phase, auto& loop, auto& pace) {
    return run_phase(index, phase, loop, pace);
  }

  template <class Phase, class Loop>
  RONDO_INLINE bool run_phase(std::uint8_t index, Phase& phase, Loop& loop, auto& pace) {
    place_ = index;
    if constexpr (is_always<Phase>) phase.ran_in_this_step = phase.ran_in_this_step || simple_phase_due_;
    const auto watched = watch_phase(loop, index);
    const auto must_pause = [&]() RONDO_INLINE_LAMBDA {
      return loop.core().stopping || (pace.spent() && !is_always<Phase>);
    };
    if constexpr (simple_phase<Phase, Loop>) {
      if (!simple_phase_due_) return true;
      if (must_pause()) return false;
      simple_phase_due_ = false;
      call(loop, names[index], [&] { phase.run(loop); });
      return drain(loop, pace);
    } else if constexpr (stepwise_phase<Phase, Loop>) {
      for (;;) {
        if constexpr (requires { phase.sort_some(loop); } && !std::same_as<decltype(pace), no_limit&>)
          while (phase.sort_some(loop))
            if (pace.overdue()) return false;
        if (!phase.has_next(loop)) break;
        if (must_pause()) [[unlikely]]
          return false;
        call(loop, names[index], [&]() RONDO_INLINE_LAMBDA { phase.run_next(loop); });
        if (!drain(loop, pace)) [[unlikely]]
          return false;
      }
    }
    return true;
  }

  RONDO_NOINLINE bool drain_queues(auto& loop, auto& pace) {
    loop_core& core = loop.core();
    if constexpr (has_promises)
      core.unpaced = std::same_as<decltype(pace), no_limit&> && !observes<typename Policy::observer>;
    const auto must_pause = [&]() RONDO_INLINE_LAMBDA { return core.stopping || pace.spent(); };
    const auto run_first = [&](operation_list& queue, std::string_view name) RONDO_INLINE_LAMBDA {
      if (must_pause()) [[unlikely]]
        return false;
      call(loop, name, [&]() RONDO_INLINE_LAMBDA { loop.invoke(queue.pop_front()); });
      return true;
    };
    for (;;) switch (core.draining) {
        case stage::next_ticks:
          for (; !core.next_ticks.empty() && !ticks_.reached(); ticks_.count())
            if (!run_first(core.next_ticks, "ticks")) return false;
          core.draining = stage::microtasks;
          [[fallthrough]];
        case stage::microtasks:
          while (!core.microtasks.empty())
            if (!run_first(core.microtasks, "microtasks")) return false;
          core.draining = stage::next_ticks;
          if (!core.next_ticks.empty() && ticks_.reached()) return true;
          if (!core.next_ticks.empty()) continue;
          ticks_.reset();
          if (!has_promises || core.with_promises().rejections.empty()) {
            core.has_deferred = false;
            return true;
          }
          core.draining = stage::rejections;
          core.with_promises().reporting_now.append(core.with_promises().rejections);
          [[fallthrough]];
        case stage::rejections:
          if constexpr (has_promises)
            for (promise_core& kept = core.with_promises(); !kept.reporting_now.empty();) {
              if (must_pause()) return false;
              call(loop, "rejections", [&] { kept.hooks->attend(kept.reporting_now.front()); });
            }
          core.draining = stage::next_ticks;
      }
  }

  /// The ticks that a cap has held back go on after the poll phase, or else after the last.
  template <std::size_t Index>
  RONDO_INLINE bool leave_phase([[maybe_unused]] auto& loop, [[maybe_unused]] auto& pace) {
    if constexpr (Policy::max_ticks == 0 || Index != lifts_tick_cap) return true;
    place_ = Index;
    ticks_.lift();
    return drain(loop, pace);
  }

  RONDO_INLINE static auto watch_phase(auto& loop, std::size_t index) noexcept {
    loop.observer().phase_started(names[index]);
    return on_exit{[&loop, index] { loop.observer().phase_ended(names[index]); }};
  }

  RONDO_INLINE static void call(auto& loop, std::string_view queue, std::invocable auto callback) {
    loop.observer().callback_started(queue);
    const on_exit ended{[&] { loop.observer().callback_ended(); }};
    callback();
  }

  std::uint8_t place_ = between_laps;
  bool simple_phase_due_ = false;
  [[no_unique_address]] tick_cap<Policy::max_ticks> ticks_;
  phases_type phases_;
};

}  // namespace rondo::inline RONDO_ABI::detail
