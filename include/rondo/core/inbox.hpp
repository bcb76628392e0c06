#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/job_office.hpp>
#include <rondo/core/loop_memory.hpp>
#include <rondo/core/notifier_cells.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// All that reaches a loop from other threads: posts, notifiers and finished jobs.
template <class Policy>
class inbox {
  using platform = typename Policy::platform;
  static constexpr bool has_notifiers = loop_memory<typename Policy::queues>::has_arena;
  static constexpr bool expects_crowds = has_notifiers && RONDO_HOSTED;
  static constexpr bool spins = Policy::spin.count() > 0 && !std::is_empty_v<typename platform::spinner>;

 public:
  template <class Sleeper, class... Options>
  explicit inbox(Sleeper& sleeper, Options&&... options)
      : entrance_(sleeper), mail_(entrance_), jobs_(std::forward<Options>(options)...) {}

  [[nodiscard]] auto& mail() noexcept { return mail_; }
  [[nodiscard]] auto& jobs() noexcept { return jobs_; }

  notifier add_notifier(task& made) {
    if constexpr (expects_crowds) crowd_.begin_slicing();
    return notifiers_.add(made, entrance_);
  }
  void submit(task& ticket, pending_job& work, typename Policy::observer& observer) noexcept {
    jobs_.submit(ticket, work, entrance_, mail_, observer);
  }

  [[nodiscard]] bool rung() const noexcept { return entrance_.bell.rung(); }
  [[nodiscard]] bool busy() const noexcept { return jobs_.busy(); }
  [[nodiscard]] bool keeps_alive() const noexcept {
    if constexpr (has_notifiers)
      if (notifiers_.keeps_alive()) return true;
    return entrance_.bell.has_news() || busy() || mail_.keeps_alive();
  }

  /// Another thread is sending a stream, which goes faster if this one pauses before it looks again.
  void expect_more() noexcept {
    if constexpr (spins) recent_.streaming = true;
  }

  RONDO_INLINE void collect(operation_list& ready) noexcept {
    if (rung()) [[unlikely]]
      answer(ready);
  }

  /// Calls `sleep` with what is left of `timeout`, unless something has arrived or arrives in a brief spin.
  /// False if it did not.
  template <any_duration Timeout, std::invocable<Timeout> Sleep>
  bool unless_rung(Timeout timeout, Sleep sleep) {
    if constexpr (spins) {
      const recent_news recent = std::exchange(recent_, {});
      if ((mail_.take_streaming() || recent.streaming) && rung()) spinner_.let_batch_grow();
      if ((recent.answered || busy()) && timeout > Policy::spin && spinner_.pays()) {
        if (spinner_.spin_until(Policy::spin, [this] { return rung(); })) return false;
        if (timeout != (Timeout::max)()) timeout -= std::chrono::duration_cast<Timeout>(Policy::spin);
      }
    }
    if (!fall_asleep()) return false;
    const on_exit awake{[this] { get_up(); }};
    sleep(timeout);
    return true;
  }

  [[nodiscard]] bool fall_asleep() noexcept { return entrance_.bell.fall_asleep(); }
  void get_up() noexcept { entrance_.bell.get_up(); }

  /// Waits for running jobs and for threads that are inside a call, then destroys what was not delivered.
  RONDO_NOINLINE void close() noexcept {
    mail_.refuse_posts();
    entrance_.visitors.close();
    jobs_.close();  // after the posts, as a job may go on until one is refused
    mail_.turn_away();
    operation_list undelivered;
    get_up();
    if constexpr (expects_crowds) crowd_.end_slicing(), answer(undelivered);  // the rest of a crowd
    answer(undelivered);
    destroy_all(undelivered);
    mail_.close();
  }

 private:
  struct recent_news {
    bool answered;
    bool streaming;
  };

  RONDO_NOINLINE void answer(operation_list& ready) noexcept {
    if constexpr (spins) recent_.answered = true;
    if constexpr (expects_crowds)
      crowd_.answer(entrance_.bell, ready);
    else
      arrivals{entrance_.bell.take()}.deliver_all(ready);
  }

  door<platform> entrance_;
  [[no_unique_address]] cache_gap<platform, inbox, 1> before_notifiers_;
  [[no_unique_address]] only_if<has_notifiers, notifier_cells<platform, typename Policy::queues>> notifiers_;
  [[no_unique_address]] only_if<expects_crowds, arrival_queue> crowd_;
  [[no_unique_address]] only_if<spins, recent_news> recent_{};
  [[no_unique_address]] typename platform::spinner spinner_;
  typename platform::template mailbox<typename Policy::queues> mail_;
  [[no_unique_address]] job_office<Policy> jobs_;
};

/// The inbox of a loop with no poll phase, which nothing can reach.
struct no_inbox {
  explicit no_inbox(auto&&... /*options*/) noexcept {}
  [[nodiscard]] static constexpr bool rung() noexcept { return false; }
  [[nodiscard]] static constexpr bool busy() noexcept { return false; }
  [[nodiscard]] static constexpr bool keeps_alive() noexcept { return false; }
  static bool unless_rung(any_duration auto timeout, auto sleep) {
    sleep(timeout);
    return true;
  }
  [[nodiscard]] static constexpr bool fall_asleep() noexcept { return true; }
  static void get_up() noexcept {}
  static void close() noexcept {}
};

}  // namespace rondo::inline RONDO_ABI::detail
