#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <rondo/core/inbox.hpp>
#include <rondo/core/io_root.hpp>
#include <rondo/core/lap.hpp>
#include <rondo/core/loop_memory.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What a loop is made of, in the order of construction, and how it is taken apart.
template <class Policy>
struct loop_parts {
  using platform = typename Policy::platform;
  static constexpr bool has_io = io_poller<typename Policy::poller>;
  static constexpr bool has_poll = phase_set<Policy>::template has<phase::poll>;
  static constexpr bool has_arena = loop_memory<typename Policy::queues>::has_arena;

  static constexpr bool has_streams =
      has_io && has_poll && has_arena && phase_set<Policy>::template has<phase::timers> &&
      phase_set<Policy>::template has<phase::pending> && phase_set<Policy>::template has<phase::close>;

  static constexpr bool gives_memory_back =
      !Policy::queues::bounded && requires { &platform::discard_pages; };

  using memory_type = loop_memory<typename Policy::queues>;
  using sleeper_type = std::conditional_t<rondo::sleeper<typename Policy::poller>, typename Policy::poller,
                                          typename platform::sleeper>;

  template <class Option>
  static constexpr bool takes =
      takes_option<typename Policy::observer, Option> || takes_option<typename Policy::clock, Option> ||
      takes_option<memory_type, Option> || takes_option<sleeper_type, Option> ||
      takes_option<typename Policy::pool, Option>;

  template <class Part, class... Options>
  static constexpr bool takes_one_at_most = (int{takes_option<Part, Options>} + ... + 0) <= 1;

  template <class... Options>
  static constexpr bool shares_out =
      takes_one_at_most<typename Policy::observer, Options...> &&
      takes_one_at_most<typename Policy::clock, Options...> && takes_one_at_most<memory_type, Options...> &&
      takes_one_at_most<sleeper_type, Options...> && takes_one_at_most<typename Policy::pool, Options...>;

  // NOLINTBEGIN(bugprone-use-after-move): each option is taken by one part
  template <class... Options>
  RONDO_NOINLINE explicit loop_parts(Options&&... options)
      : observer(std::forward<Options>(options)...),
        clock(std::forward<Options>(options)...),
        sleeper(std::forward<Options>(options)...),
        memory(std::forward<Options>(options)...),
        inbox(sleeper.value, std::forward<Options>(options)...) {
    platform::start();
    if constexpr (gives_memory_back) memory.value.discard_pages_with(&platform::discard_pages);
#if !RONDO_EXCEPTIONS
    memory.value.report = &Policy::report;
#endif
  }
  // NOLINTEND(bugprone-use-after-move)

  RONDO_NOINLINE void close(auto& loop) noexcept {
    if (state != run_state::idle) fatal("a loop was destroyed by one of its own callbacks");
    memory.value.waiting_host = nullptr;
    if constexpr (has_arena) memory.value.is_being_destroyed = true;
    do {  // a destructor may start more
      inbox.close();
      lap.phases().each([&](auto& each) {
        if constexpr (requires { each.detach(loop); }) each.detach(loop);
      });
    } while (release_some(memory.value));
  }

  static bool release_some(memory_type& held) noexcept {
    if constexpr (has_arena)
      if ((held.hooks != nullptr && held.hooks->tear_down_all(held)) || held.events.close(held.memory))
        return true;
    return held.cancel_tasks();
  }

  enum class run_state : unsigned char { idle, stepping, running };

  [[no_unique_address]] part<typename Policy::observer> observer;
  [[no_unique_address]] part<typename Policy::clock> clock;
  [[no_unique_address]] part<sleeper_type> sleeper;
  [[no_unique_address]] typename platform::thread_guard thread_guard;
  run_state state = run_state::idle;
  bool host_has_waited = false;
  const ticks* run_end = nullptr;  // of run_for
  part<memory_type> memory;
  detail::lap<Policy> lap;
  [[no_unique_address]] std::conditional_t<has_poll, detail::inbox<Policy>, no_inbox> inbox;
};

}  // namespace rondo::inline RONDO_ABI::detail
