#pragma once

// Promises and coroutines.

#include <utility>

#include <rondo/rondo.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

inline promise<int> count_down(scene& s, rondo::scope& life, int depth) {
  const auto counted = s.keepsake();
  co_await rondo::sleep(life, a_moment(s) / 8);
  s.check_playing();
  if (depth == 0) co_return 1;
  promise<int> left = count_down(s, life, depth - 1);
  promise<int> right = rondo::with_timeout(life, count_down(s, life, depth - 1), 1h);
  s.make_mischief();
  const auto [first, second] = co_await rondo::all(std::move(left), std::move(right));
  s.check_playing();
  co_return first + second;
}

inline promise<> add_up(scene& s, rondo::scope& life) {
  const rondo::loop_ref loop = life;
  const int leaves = co_await count_down(s, life, 2);
  s.check(leaves == 4, "a wrong sum");
  promise<> job = loop.queue_work([kept = s.keepsake()] {});  // it may still run as the loop is destroyed
  s.make_mischief();
  co_await job;
  s.check_playing();
  co_await rondo::race(rondo::next_immediate(loop), rondo::sleep(loop, a_moment(s)));
}

inline void coroutines(scene& s) {
  s.await(s.life().spawn([&s, counted = s.keepsake()](rondo::scope& life) { return add_up(s, life); }));
}

inline void promises(scene& s) {
  const rondo::deferred<> gate{s.life()};
  s.await(gate.promise().then([&s] { return rondo::next_immediate(s.loop()); }).finally(s.keepsake()));
  s.allow([gate] { gate.resolve(); });
  s.allow_harm([gate] { gate.reject(prank); });
  scene::granted(s.life().set_timeout(a_moment(s), s.cue([gate] { gate.resolve(); })));
}

inline void completions(scene& s) {
  const auto later = [&s] {
    return rondo::from_callback(s.life(), [&s](const rondo::completion<>& done) {
      s.allow_harm([done] { done(prank); });
      return s.life().set_timeout(a_moment(s), s.cue([done] { done(); }));
    });
  };
  const promise<> first = s.life().adopt(later());
  const promise<> second = s.life().adopt(later());
  s.await(rondo::all_settled(rondo::any(first, second), first, second).then([] {}));
}

}  // namespace stress
