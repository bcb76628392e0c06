#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/loop.hpp>

namespace rondo::inline RONDO_ABI {

class sender;

/// Any loop, whatever its policy, for the price of one indirect call. It keeps time in nanoseconds.
/// A call that the policy does not support goes to the loop's `fail`, as `errc::not_supported`.
/// Only the loop's thread may use it, and not after the loop is gone. Destroying it does nothing.
class loop_ref : public detail::scheduler<loop_ref, origin, false> {
 public:
  template <class Policy>
  loop_ref(basic_loop<Policy>& loop) noexcept  // NOLINT(google-explicit-constructor)
      : core_(&loop.core()), calls_(&calls_to<basic_loop<Policy>>::table) {
    core_->loop = &loop;
  }

  [[nodiscard]] time_point now() const { return calls_->now(core_->loop); }
  void stop() const noexcept { core_->stop(); }
  void stop(int code) const noexcept { core_->stop(code); }
  void fail(const error& what) const { core_->fail(what); }

  template <std::same_as<rondo::sender> Sender = rondo::sender>
  [[nodiscard]] Sender sender(origin from = {}) const {
    Sender made;
    if (!calls_->make_sender(core_->loop, made, from)) fail(errc::not_supported);
    return made;
  }

  bool operator==(const loop_ref& other) const noexcept { return core_ == other.core_; }

  /// For Rondo's own parts.
  [[nodiscard]] detail::loop_core& core() const noexcept { return *core_; }
  /// From the poll phase: runs `rest` later in it, as a callback of its own.
  void go_on_with(operation& rest) const noexcept { calls_->to_poll(core_->loop, rest); }
  /// Another thread is sending a stream: if the loop may spin, it lets a batch grow when it is next idle.
  void expect_more() const noexcept { calls_->expect_more(core_->loop); }
  /// Null if the loop can have no streams.
  [[nodiscard]] const detail::io_calls* io() const noexcept { return calls_->io; }

 private:
  friend scheduler;
  friend class scope;

  using nanoseconds = std::chrono::nanoseconds;
  using phase_id = std::uint64_t;

  /// Those that return `bool` return false if the policy lacks what they need.
  struct calls {
    bool (*arm)(void* loop, task&, task_kind, phase_id, nanoseconds, const origin&);
    bool (*enqueue)(void* loop, task&, task_kind, phase_id, const origin&);
    bool (*submit)(void* loop, task&, detail::pending_job*, const origin&);
    bool (*add_notifier)(void* loop, task&, rondo::notifier&, const origin&);
    bool (*make_sender)(void* loop, rondo::sender&, const origin&);
    void (*to_poll)(void* loop, operation&) noexcept;
    void (*expect_more)(void* loop) noexcept;
    time_point (*now)(void* loop);
    std::size_t slot_bytes;
    const detail::io_calls* io;
  };

  template <class Loop>
  struct calls_to {
    static Loop& of(void* loop) noexcept { return *static_cast<Loop*>(loop); }

    template <class Phase, class... Args>
    static constexpr bool takes =
        requires(Loop& loop, task& made, Args... args) { loop.template phase<Phase>().push(made, args...); };

    template <class... Args>
    RONDO_INLINE static bool to_phase(void* loop, task& made, task_kind kind, phase_id id, const origin& from,
                                      Args... args) {
      return Loop::phases::any_name([&]<class Phase>(std::type_identity<Phase>) RONDO_INLINE_LAMBDA {
        if constexpr (takes<Phase, Args...>)
          return id == detail::type_id<Phase> && to<handle, Phase>(loop, made, kind, from, args...);
        else
          return false;
      });
    }

    template <class Handle, class Target, class... Args>
    RONDO_INLINE static Handle to(void* loop, task& made, task_kind kind, const origin& from, Args... args) {
      if constexpr (!Loop::template reaches<Target>())
        return {};
      else
        return of(loop).template place<Handle, Target>(made, kind, from, args...);
    }

    static bool arm(void* loop, task& made, task_kind kind, phase_id id, nanoseconds time,
                    const origin& from) {
      if (kind == task_kind::timeout) return to_phase(loop, made, kind, id, from, after<nanoseconds>{time});
      if (kind == task_kind::interval) return to_phase(loop, made, kind, id, from, every<nanoseconds>{time});
      return to_phase(loop, made, kind, id, from,
                      at<detail::time_on_any_clock>{detail::time_on_any_clock{time}});
    }

    static bool enqueue(void* loop, task& made, task_kind kind, phase_id id, const origin& from) {
      if (kind == task_kind::queued) return to_phase(loop, made, kind, id, from);
      if (kind == task_kind::tick) return !!to<handle, detail::to_next_ticks>(loop, made, kind, from);
      return !!to<handle, detail::to_microtasks>(loop, made, kind, from);
    }

    static bool submit(void* loop, task& made, detail::pending_job* job, const origin& from) {
      return !!to<work, detail::to_pool>(loop, made, task_kind::job, from, job);
    }

    static bool add_notifier(void* loop, task& made, rondo::notifier& name, const origin& from) {
      name = to<rondo::notifier, detail::to_notifiers>(loop, made, task_kind::notifier, from);
      return Loop::template reaches<detail::to_notifiers>();
    }

    static bool make_sender([[maybe_unused]] void* loop, [[maybe_unused]] rondo::sender& made,
                            [[maybe_unused]] const origin& from) {
      constexpr bool possible = requires { of(loop).parts_.inbox.mail().make_sender(); };
      if constexpr (possible) assign(made, of(loop).sender(from));
      return possible;
    }
    static void assign(auto& to, auto from) noexcept { to = std::move(from); }

    static void to_poll([[maybe_unused]] void* loop, [[maybe_unused]] operation& next) noexcept {
      if constexpr (Loop::template has_phase<phase::poll>)
        of(loop).template phase<phase::poll>().append(next);
    }

    static void expect_more([[maybe_unused]] void* loop) noexcept {
      if constexpr (Loop::template has_phase<phase::poll>) of(loop).parts_.inbox.expect_more();
    }

    static time_point now(void* loop) {
      return time_point{nanoseconds{detail::to_ticks<std::nano>(of(loop).now().time_since_epoch())}};
    }

    static constexpr const detail::io_calls* io() noexcept {
      if constexpr (Loop::has_streams)
        return &detail::io_calls_to<Loop>::table;
      else
        return nullptr;
    }

    static constexpr calls table{&arm,          &enqueue,     &submit,
                                 &add_notifier, &make_sender, &to_poll,
                                 &expect_more,  &now,         Loop::policy::queues::callback_bytes,
                                 io()};
  };

  template <class Handle, class Target, class F, class... Args>
  RONDO_INLINE Handle start(task_kind kind, const origin& from, F&& function, Args... args) const {
    static_assert(sizeof...(Args) == 0 || !std::same_as<Handle, handle>,
                  "rondo: a phase that takes an argument needs the loop's own type, not a loop_ref or scope");
    task* const made = core_->make_task<true>(calls_->slot_bytes, std::forward<F>(function));
    if (made == nullptr) [[unlikely]]
      return {};
    constexpr phase_id id = detail::type_id<Target>;
    Handle name;
    bool supported = false;
    if constexpr (std::same_as<Handle, rondo::notifier>) {
      supported = calls_->add_notifier(core_->loop, *made, name, from);
    } else {
      name = Handle{*made};
      if constexpr (std::same_as<Handle, work>)
        supported = calls_->submit(core_->loop, *made, args..., from);
      else if constexpr (std::same_as<Handle, timer>)
        supported = calls_->arm(core_->loop, *made, kind, id, time_of(args...), from);
      else
        supported = calls_->enqueue(core_->loop, *made, kind, id, from);
    }
    if (supported) [[likely]]
      return name;
    made->cancel();
    fail(errc::not_supported);
    return {};
  }

  static nanoseconds exactly(any_duration auto span) noexcept {
    return nanoseconds{detail::to_ticks<std::nano>(span)};
  }
  template <class Duration>
  static nanoseconds time_of(after<Duration> when) noexcept {
    return exactly(when.delay);
  }
  template <class Duration>
  static nanoseconds time_of(every<Duration> when) noexcept {
    return exactly(when.period);
  }
  template <class Duration>
  static nanoseconds time_of(at<std::chrono::time_point<time_point::clock, Duration>> when) noexcept {
    return exactly(when.time.time_since_epoch());
  }

  detail::loop_core* core_;
  const calls* calls_;
};

}  // namespace rondo::inline RONDO_ABI
