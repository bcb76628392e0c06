#pragma once

// Timers, phases and listeners.

#include <functional>
#include <memory>
#include <utility>

#include <rondo/core.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

/// Expects `calls` calls of the callback that `start` is given, and none after a cancel.
void expect_calls(scene& s, int calls, auto start) {
  struct record {
    std::function<void()> cancel;
    int left;
  };
  record& calling = s.keep(record{{}, calls});
  s.add_goal();
  const auto handle = scene::granted(start(s.cue(std::function<void()>{[&s, &calling, calls] {
    s.check(--calling.left >= 0, "a callback came after its cancel, or twice");
    if (calling.left == 0) s.reach_goal();
    if (calling.left == 0 && calls > 1) calling.cancel();
  }})));
  calling.cancel = [handle] { handle.cancel(); };
  s.allow([handle] { handle.unref().ref(); });
  if constexpr (requires { handle.refresh(); })
    s.allow([handle, &calling] { return calling.left != 0 && handle.refresh(); });
  s.allow_harm([&calling] { calling.left = 0, calling.cancel(); });
}

inline void callbacks(scene& s) {
  namespace phase = rondo::phase;
  rondo::scope& life = s.life();
  expect_calls(s, 1, [&](auto f) { return life.set_timeout(a_moment(s), std::move(f)); });
  expect_calls(s, 3, [&](auto f) { return life.set_interval(a_moment(s), std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.set_deadline(life.now() + a_moment(s), std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.set_immediate(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.next_tick(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.queue_microtask(std::move(f)); });
  expect_calls(s, 3, [&](auto f) { return life.schedule<phase::idle>(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.schedule<phase::pending>(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.schedule<phase::close>(std::move(f)); });
}

// One listener emits within the emit, and mischief may destroy the emitter there.
inline void emitters(scene& s) {
  struct ping {};
  using bell = rondo::emitter<ping>;
  std::unique_ptr<bell>& source = s.keep(std::make_unique<bell>());
  const auto listen = [&](int calls, auto add) {
    int& left = s.keep(calls);
    rondo::listener& id = s.keep(rondo::listener{});
    s.add_goal();
    id = scene::granted(s.life().adopt(add(s.cue([&s, &left, &id, calls] {
      s.check(--left >= 0, "a listener was called after its removal");
      if (left == 0) s.reach_goal();
      if (left == 0 && calls > 1) id.cancel();
    }))));
    s.allow_harm([&source, &left, &id] {
      if (source != nullptr) left = 0, id.cancel();
    });
  };
  listen(3, [&](auto f) { return source->on<ping>(std::move(f)); });
  listen(1, [&](auto f) { return source->once<ping>(std::move(f)); });
  listen(2, [&](auto f) { return source->prepend<ping>(std::move(f)); });
  s.await(rondo::once<ping>(s.life(), *source).then([] {}));

  // A listener that throws keeps the event from the later ones, so it is sent until none is left.
  const auto ring = [&source] { return source != nullptr && source->emit(ping{}); };
  rondo::timer& ringing = s.keep(rondo::timer{});
  ringing = scene::granted(s.life().set_interval(a_moment(s), s.cue([ring, &ringing] {
    if (!ring()) ringing.cancel();
  })));
  listen(2, [&](auto f) { return source->on<ping>(std::move(f)); });
  scene::granted(s.life().once<ping>(*source, s.cue(ring)));
  s.allow_harm([&source] { source != nullptr ? source->remove_all() : void(); });
  s.allow_harm([&source] { source.reset(); });
}

}  // namespace stress
