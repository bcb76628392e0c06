#pragma once

// What the scripts share: bytes, delays, and the ways to fill and check a stream.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/io/open_stream.hpp>
#include <rondo/net.hpp>
#include <rondo/os/posix/new_descriptor.hpp>

#include "tests/stress/posix/stage.hpp"

namespace stress {

using namespace std::chrono_literals;
namespace event = rondo::event;
using rondo::promise;
using rondo::result;
using rondo::stream;

inline const std::string noise = [] {
  support::dice dice{1};
  std::string bytes(std::size_t{1} << 19U, 0);
  for (char& each : bytes) each = static_cast<char>(dice.below(256));
  return bytes;
}();

inline std::size_t some_size(scene& s, int most_bits) {
  return static_cast<std::size_t>(s.dice.of_any_size(most_bits));
}

/// Half of the time, enough to fill the system's buffers.
inline std::string_view some_bytes(scene& s) {
  const std::size_t size = s.dice.one_in(2) ? noise.size() / 2 : 1;
  return std::string_view{noise}.substr(s.dice.below(1000U), size + some_size(s, 17));
}

inline std::chrono::nanoseconds a_moment(scene& s) {
  return std::chrono::nanoseconds{s.dice.of_any_size(20)};
}

inline stream take_over(scene& s, rondo::os::descriptor owned, rondo::stream_direction direction = {}) {
  return rondo::open_stream(s.life(), owned.release(), direction).value();
}

/// Neither end blocks.
inline std::pair<rondo::os::descriptor, rondo::os::descriptor> socket_pair() {
  std::array<int, 2> ends{};
  EXPECT_EQ(rondo::os::new_socket_pair(ends), 0);
  return {rondo::os::descriptor{ends[0]}, rondo::os::descriptor{ends[1]}};
}

/// A stream, with all that mischief may do to any.
struct watched_stream : stream {
  watched_stream(scene& s, const stream& opened, scene::owner by = scene::owner::scope)
      : stream(opened), state(&s.watch(opened, by)) {
    s.allow([opened] { opened.pause(), opened.resume(); });
    s.allow([&s, opened] {
      opened.pause();
      s.loop().set_timeout(a_moment(s), [opened] { opened.resume(); });
    });
    s.allow([&s, opened] { opened.set_high_water_mark(some_size(s, 18)); });
    s.allow_harm([opened] { opened.close(prank); });
    s.allow_harm([opened] { opened.end(); });
    s.allow_harm([&s, opened] { opened.set_idle_timeout(a_moment(s)); });
  }

  const scene::watched* state;
};

/// Writes `bytes` in pieces, heeding congestion, and ends. `then` follows `finish`.
inline void pour(
    scene& s, const watched_stream& to, std::string_view bytes, const std::function<void()>& then = [] {}) {
  const auto go_on = [&s, to, &left = s.keep(bytes)](event::drain) {
    while (!left.empty()) {
      const std::string_view piece = left.substr(0, left.size() / 4 + some_size(s, 16));
      left.remove_prefix(piece.size());
      if (!to.write(piece)) return;
    }
    to.end();
  };
  s.add_goal();
  s.on<event::finish>(to, *to.state, [&s, then](event::finish) { s.reach_goal(), then(); });
  s.on<event::drain>(to, *to.state, go_on);
  go_on({});
}

/// Expects `bytes` in order, and then the end.
inline void expect_bytes(scene& s, const watched_stream& from, std::string_view bytes) {
  std::string_view& left = s.keep(bytes);
  s.add_goal();
  s.on<event::data>(from, *from.state, [&s, from, &left](const event::data& next) {
    s.check(!from.paused(), "data came during a pause");
    s.check(left.starts_with(next.bytes), "bytes were lost, or out of order");
    left.remove_prefix(std::min(left.size(), next.bytes.size()));
  });
  s.on<event::end>(from, *from.state, [&s, &left](event::end) {
    left.empty() ? s.reach_goal() : s.fail(rondo::errc::ended_early);
  });
}

inline void expect_echo(scene& s, const watched_stream& peer) {
  const std::string_view bytes = some_bytes(s);
  expect_bytes(s, peer, bytes);
  pour(s, peer, bytes);
}

/// Makes a goal of the callback, which gives `then` the value of its result.
template <class T>
inline auto expect_value(scene& s, std::function<void(const T&)> then) {
  s.add_goal();
  return s.cue([&s, then = std::move(then)](const result<T>& outcome) {
    if (!outcome) return s.fail(outcome.error());
    s.reach_goal();
    then(*outcome);
  });
}

inline void allow_cancel(scene& s, const auto& started) {
  s.allow_harm([handle = scene::granted(started)] { handle.cancel(); });
}

}  // namespace stress
