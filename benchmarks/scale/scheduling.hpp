#pragma once

// The calls that a loop, a loop_ref and a scope have in common.

#include <chrono>
#include <cstddef>
#include <string_view>
#include <vector>

#include "benchmarks/harness/counting_callback.hpp"
#include "benchmarks/scale/stage.hpp"

namespace bench::scale {

inline constexpr std::size_t small = 8;
inline constexpr std::size_t large = 128;

/// An item at random. It visits each once, as the factor is a prime.
inline std::size_t shuffled(const stage& on, std::size_t item) { return item * 2'654'435'761U % on.items; }

/// 10,000,000 items take a second to come due.
inline std::chrono::nanoseconds delay_of(const stage& on, std::size_t item) {
  return std::chrono::nanoseconds{100 * shuffled(on, item)};
}

/// `reach(stage, scope)` gives the interface. `start(interface, stage, item, callback)` starts one item.
template <std::size_t Captures>
call each_item(std::string_view name, std::string_view through, auto reach, auto start) {
  return {name, through, Captures, [=](stage& on, rondo::scope& owner) {
            auto&& interface = reach(on, owner);
            const counting_callback<Captures> done{&on.completed};
            on.for_each_item([&](std::size_t item) { return start(interface, on, item, done); });
          }};
}

void add_scheduling(std::vector<call>& calls, std::string_view through, auto reach) {
  using namespace std::chrono_literals;
  const auto add = [&](std::string_view name, auto start) {
    calls.push_back(each_item<small>(name, through, reach, start));
  };
  const auto add_twice = [&](std::string_view name, auto start) {
    add(name, start);
    calls.push_back(each_item<large>(name, through, reach, start));
  };
  add_twice("set_immediate", [](auto& to, auto&, auto, auto done) { return to.set_immediate(done); });
  add("schedule",
      [](auto& to, auto&, auto, auto done) { return to.template schedule<rondo::phase::pending>(done); });
  add("next_tick", [](auto& to, auto&, auto, auto done) { return to.next_tick(done); });
  add("queue_microtask", [](auto& to, auto&, auto, auto done) { return to.queue_microtask(done); });
  add_twice("set_timeout", [](auto& to, auto& on, auto item, auto done) {
    return to.set_timeout(delay_of(on, item), done);
  });
  add("set_deadline, long past", [](auto& to, auto& on, auto item, auto done) {
    return to.set_deadline(rondo::time_point{delay_of(on, item)}, done);
  });
  add("set_interval, cancelled by itself", [](auto& to, auto& on, auto item, auto) {
    on.timers.push_back(to.set_interval(1ms + delay_of(on, item), [&on, item] {
      if (on.timers[item].cancel()) ++on.completed;
    }));
  });
  add_twice("queue_work", [](auto& to, auto&, auto, auto done) {
    return to.queue_work([] {}, [done](const rondo::result<>&) { done(); });
  });
}

}  // namespace bench::scale
