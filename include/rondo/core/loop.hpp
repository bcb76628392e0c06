#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/driver.hpp>
#include <rondo/core/scheduler.hpp>

namespace rondo::inline RONDO_ABI {

/// The event loop, composed from `Policy`.
///
/// One thread at a time may use it; any thread may call `post`. Destroying it, which no callback of its own
/// may do, cancels its unstarted jobs, waits for its running ones, and releases all that it holds without
/// running a callback.
template <class Policy>
class basic_loop
    : public detail::scheduler<basic_loop<Policy>,
                               detail::origin_for<typename detail::checked_policy<Policy>::observer>,
                               detail::checked_policy<Policy>::queues::bounded> {
  using origin_type = detail::origin_for<typename detail::checked_policy<Policy>::observer>;
  static constexpr bool observed = detail::observes<typename detail::checked_policy<Policy>::observer>;

 public:
  using policy = detail::checked_policy<Policy>;
  using time_point = time_point_of<typename policy::clock>;
  using duration = typename time_point::duration;
  /// The clock's ticks, in a type whose `max()` means for ever.
  using wait_duration = std::chrono::duration<detail::ticks, typename duration::period>;

  static constexpr bool counts_references = std::same_as<typename policy::lifetime, while_referenced>;

  /// Whether it has a poller, an arena, and the timers, pending, poll and close phases.
  static constexpr bool has_streams = detail::loop_parts<policy>::has_streams;

  template <class Phase>
  static constexpr bool has_phase = detail::phase_set<policy>::template has<Phase>;

  basic_loop() : basic_loop(unattached{}) { attach(); }

  /// Each option goes to the part that can be constructed from it: an allocator to `queues`, a `pool_size` or
  /// a `shared_pool` to the pool, and so on for the poller, the clock and the observer.
  template <class... Options>
    requires(sizeof...(Options) > 0 && (!std::derived_from<std::remove_cvref_t<Options>, basic_loop> && ...))
  explicit basic_loop(Options&&... options) : basic_loop(unattached{}, std::forward<Options>(options)...) {
    static_assert((parts::template takes<Options> && ...),
                  "rondo: no part of this loop takes one of these options");
    static_assert(parts::template shares_out<Options...>,
                  "rondo: two of these options are for the same part of the loop");
    attach();
  }

  basic_loop(const basic_loop&) = delete;
  basic_loop& operator=(const basic_loop&) = delete;
  ~basic_loop() { parts_.close(*this); }

  /// Runs until nothing keeps the loop alive, or until `stop()`. Returns the exit code.
  int run() { return driver{*this}.run(); }

  /// The top-level await. As `run()`, and returns the value of a `promise<int>`, or 13 if `main` has not
  /// settled. A rejection is an uncaught error.
  template <class Promise, class Await = typename Promise::top_level>
  int run(const Promise& main) {
    const Await awaited{main};
    return driver{*this}.run([&](int code) { return awaited.exit_code(code); },
                             [&] {
                               if (!awaited.settled()) policy::report(errc::never_settled);
                             });
  }

  /// As `run()`, for at most `limit` on the loop's clock.
  int run_for(any_duration auto limit) { return driver{*this}.run_until(time_after(limit)); }

  /// Runs to the end of the lap, and never sleeps.
  step_result step() { return driver{*this}.step(detail::no_limit{}); }

  /// As `step()`, but pauses between two callbacks once `budget` is spent. The next call goes on from there.
  step_result step(any_duration auto budget) {
    return driver{*this}.step(detail::time_limit<typename policy::clock>{&clock(), time_after(budget)});
  }

  /// For another event loop that drives this one with `step`: what to wait for until the next step.
  [[nodiscard]] host_wait prepare_wait() {
    static_assert(policy::embedded,
                  "rondo: prepare_wait needs `static constexpr bool embedded = true` in the policy");
    (void)require_phase<phase::poll>();
    return driver{*this}.prepare_wait();
  }

  /// Makes the current or the next `run` or `step` return before it starts another callback.
  void stop() noexcept { core().stop(); }
  void stop(int code) noexcept { core().stop(code); }

  /// Gives back the memory that a growing loop has no use for now, in time that grows with how much that is.
  /// A loop that sleeps does this by itself, a little at a time.
  void trim() noexcept {
    core().check_thread();
    if constexpr (!policy::queues::bounded) parts_.memory.value.trim();
  }

  [[nodiscard]] int exit_code() const noexcept { return parts_.memory.value.exit_code; }
  void set_exit_code(int code) noexcept { core().exit_code = code; }

  [[nodiscard]] time_point now() const { return mutable_self().clock().now(); }
  [[nodiscard]] bool alive() const { return driver{mutable_self()}.alive(); }

  /// The name of the phase that is running or paused, or whose ticks are. Empty between laps.
  [[nodiscard]] std::string_view current_phase() const noexcept { return parts_.lap.phase_name(); }

  /// From any thread: runs `function` in the poll phase, after that thread's earlier posts.
  /// Only a fixed loop can refuse.
  template <callback F>
  detail::checked_if<posted, policy::queues::bounded> post(F&& function,
                                                           [[maybe_unused]] origin_type from = {}) {
    if constexpr (!require_phase<phase::poll>())
      return {};
    else if constexpr (!observed || policy::queues::bounded)
      return posted{parts_.inbox.mail().post(std::forward<F>(function))};
    else
      return posted{parts_.inbox.mail().post([this, from, held = std::forward<F>(function)]() mutable {
        observer().invoking_post(from);
        (void)held();
      })};
  }

  /// A copyable `post` that keeps the loop alive, and is safe to use after the loop is gone.
  [[nodiscard]] auto sender([[maybe_unused]] origin_type from = {}) {
    core().check_thread();
    handle shown;  // a task that stands for the sender, for the observer to see
    if constexpr (observed && has_phase<phase::poll>)
      if (task* made = core().template make_task<counts_references>(policy::queues::callback_bytes, [] {})) {
        observer().scheduled(*made, task_kind::sender, name_of<phase::poll>(), from);
        shown = handle{*made};
      }
    if constexpr (require_phase<phase::poll>()) return parts_.inbox.mail().make_sender(shown);
  }

  /// Listens to `event::uncaught_exception`, `unhandled_rejection`, `before_exit` or `exit`.
  template <class E, listener_of<E> F>
  detail::checked_if<listener, policy::queues::bounded> on(F&& function) {
    return listen<E>(detail::listen::last, std::forward<F>(function));
  }
  template <class E, listener_of<E> F>
  detail::checked_if<listener, policy::queues::bounded> once(F&& function) {
    return listen<E>(detail::listen::once, std::forward<F>(function));
  }
  static bool off(const listener& id) noexcept { return id.cancel(); }

  /// Treats `what` as an exception that left a callback, in builds without exceptions too.
  void fail(const error& what) { core().fail(what); }

  template <class Phase>
  [[nodiscard]] RONDO_TINY auto& phase() noexcept {
    if constexpr (!std::same_as<Phase, phase::check>)
      core().end_short_laps();  // all that is added to it comes this way
    if constexpr (require_phase<Phase>())
      return parts_.lap.phases().template at<phases::template index_of<Phase>>();
    else
      return *static_cast<Phase*>(static_cast<void*>(this));  // keeps the assertion the only message
  }
  [[nodiscard]] typename policy::clock& clock() noexcept { return parts_.clock.value; }
  [[nodiscard]] typename policy::observer& observer() noexcept { return parts_.observer.value; }
  [[nodiscard]] auto& poller() noexcept { return parts_.sleeper.value; }
  [[nodiscard]] auto& pool() noexcept { return parts_.inbox.jobs().pool(); }

  /// For phases: runs an operation that has been taken off its list.
  RONDO_TINY void invoke(operation& next) {
    observer().invoking(next);
    next.run();
  }

  /// For a poll phase: sleeps if `run()` has nothing else to do, then adds what has arrived to `ready`.
  RONDO_INLINE void poll(operation_list& ready) { driver{*this}.poll(ready); }

  /// For Rondo's own parts.
  [[nodiscard]] detail::loop_core& core() noexcept { return parts_.memory.value; }

 private:
  using parts = detail::loop_parts<policy>;
  using phases = detail::phase_set<policy>;
  using driver = detail::driver<basic_loop>;

  friend detail::scheduler<basic_loop, origin_type, policy::queues::bounded>;
  friend driver;
  friend class loop_ref;

  // Delegated to, so that the destructor runs if a phase's attach throws.
  struct unattached {};
  template <class... Options>
  explicit basic_loop(unattached /*tag*/, Options&&... options) : parts_(std::forward<Options>(options)...) {}

  template <class Phase>
  static consteval bool require_phase() {
    static_assert(has_phase<Phase>, "rondo: this call needs a phase that is not in the policy's phase_list");
    return has_phase<Phase>;
  }

  static consteval bool require_arena() {
    static_assert(parts::has_arena,
                  "rondo: this call needs an arena: give fixed<N, Bytes, Arena> or bare_policy one");
    return parts::has_arena;
  }

  /// Whether this loop has what `Target` needs. With `Insist`, a compile error says what it lacks.
  template <class Target, bool Insist = false>
  static consteval bool reaches() {
    constexpr bool from_outside =
        std::same_as<Target, detail::to_pool> || std::same_as<Target, detail::to_notifiers>;
    constexpr bool lacks_pool =
        std::same_as<Target, detail::to_pool> && std::same_as<typename policy::pool, no_pool>;
    using needed = std::conditional_t<from_outside, phase::poll, Target>;
    static_assert(!Insist || !lacks_pool, "rondo: this call needs a pool, and the policy has no_pool");
    if constexpr (std::same_as<Target, detail::to_next_ticks> || std::same_as<Target, detail::to_microtasks>)
      return true;
    else if constexpr (lacks_pool)
      return false;
    else if constexpr (!Insist)
      return has_phase<needed> && (!from_outside || parts::has_arena);
    else if constexpr (!require_phase<needed>())
      return false;
    else if constexpr (from_outside)
      return require_arena();
    else
      return true;
  }

  template <class Handle, class Target, class F, class... Args>
  RONDO_TINY Handle start(task_kind kind, origin_type from, F&& function, Args... args) {
    constexpr std::size_t bytes = policy::queues::callback_bytes;
    if constexpr (policy::queues::bounded) (void)detail::require_fit<std::decay_t<F>, bytes>();
    if constexpr (reaches<Target, true>())
      if (task* made = core().template make_task<counts_references, !policy::queues::bounded>(
              bytes, std::forward<F>(function))) [[likely]]
        return place<Handle, Target>(*made, kind, from, std::move(args)...);
    return {};
  }

  template <class Handle, class Target, class... Args>
  RONDO_TINY Handle place(task& made, task_kind kind, [[maybe_unused]] origin_type from, Args... args) {
    if constexpr (observed) observer().scheduled(made, kind, name_of<Target>(), from);
    if constexpr (observed && std::same_as<Target, detail::to_pool>) observer().job_queued(*args..., from);
    if constexpr (std::same_as<Target, detail::to_notifiers>) {
      return parts_.inbox.add_notifier(made);
    } else {
      const Handle name{made};
      if constexpr (std::same_as<Target, detail::to_next_ticks>)
        core().defer(core().next_ticks, made);
      else if constexpr (std::same_as<Target, detail::to_microtasks>)
        core().defer(core().microtasks, made);
      else if constexpr (std::same_as<Target, detail::to_pool>)
        parts_.inbox.submit(made, *args..., observer());
      else
        hand_over(made, this->template phase<Target>(), std::move(args)...);
      if constexpr (policy::embedded) core().tell_host();
      return name;
    }
  }

  template <class Phase, class... Args>
  RONDO_TINY static void hand_over(task& made, Phase& to, Args... args) {
    constexpr bool takes_it = requires { to.push(made, std::move(args)...); };
    static_assert(takes_it, "rondo: this phase has no push(task&, ...) for this call");
    if constexpr (takes_it && !RONDO_EXCEPTIONS) {
      to.push(made, std::move(args)...);
    } else if constexpr (takes_it) {
      bool pushed = false;
      const detail::on_exit unless_pushed{[&]() RONDO_INLINE_LAMBDA {
        if (!pushed) made.cancel();
      }};
      to.push(made, std::move(args)...);
      pushed = true;
    }
  }

  template <class Target>
  static constexpr std::string_view name_of() noexcept {
    if constexpr (std::same_as<Target, detail::to_next_ticks>)
      return "ticks";
    else if constexpr (std::same_as<Target, detail::to_microtasks>)
      return "microtasks";
    else
      return phases::names
          [phases::template index_of<std::conditional_t<has_phase<Target>, Target, phase::poll>>];
  }

  template <class E, class F>
  listener listen(detail::listen how, F&& function) {
    core().check_thread();
    if constexpr (require_arena())
      return core().events.template add<E>(detail::arena_blocks{core().memory}, how,
                                           std::forward<F>(function));
    else
      return {};
  }

  void attach() {
    parts_.lap.phases().each([this](auto& each) {
      if constexpr (requires { each.bind(*this); }) each.bind(*this);
    });
    parts_.lap.phases().each([this](auto& each) {
      if constexpr (requires { each.attach(*this); }) each.attach(*this);
    });
  }

  detail::ticks time_after(any_duration auto span) noexcept {
    return detail::saturating_add(detail::read_ticks(clock()),
                                  detail::delay_ticks<typename duration::period>(span));
  }

  // Clocks and phases need not be const-correct to be asked a question.
  basic_loop& mutable_self() const noexcept { return const_cast<basic_loop&>(*this); }

  parts parts_;
};

}  // namespace rondo::inline RONDO_ABI
