#pragma once

// Child processes, and messages to them.

#include <csignal>
#include <string>
#include <string_view>

#include <rondo/process.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

inline void children(scene& s) {
  const rondo::child child = rondo::spawn(s.life(), {"cat"}).value();
  const std::string_view bytes = some_bytes(s);
  s.add_goal();
  s.on<event::exit>(child, s.watch(child), [&s](const event::exit& ended) {
    s.check_if_calm(ended.code == 0, "a child failed");
    s.reach_goal();
  });
  expect_bytes(s, {s, child.out()}, bytes);
  pour(s, {s, child.in()}, bytes);
  s.allow_harm([child] { child.kill(SIGKILL); });
}

inline void exec(scene& s) {
  const std::string_view bytes = some_bytes(s);
  s.await(rondo::exec(s.life(), {"cat"}, {.input = bytes}).then([&s, bytes](const rondo::exec_result& ran) {
    s.check(ran.out == bytes, "a child's output was wrong");
  }));
}

inline void exec_callbacks(scene& s) {
  const auto check = [&s](const rondo::exec_result& ran) {
    s.check(ran.err == "x" && ran.exit_code == 3, "a child's outcome was wrong");
  };
  allow_cancel(s, rondo::exec(s.life(), rondo::shell("printf x >&2; exit 3"), {.timeout = 1h},
                              expect_value<rondo::exec_result>(s, check)));
}

inline promise<> ask_by_message(scene& s, rondo::scope& /*owner*/, rondo::forked_child child) {
  const std::string text = '"' + std::string(some_bytes(s).size(), 'x') + '"';
  co_await child.send("1");
  s.make_mischief();
  child.send(text);
  const auto [first, second] = co_await rondo::all(child.receive(), child.receive());
  s.check_playing();
  s.check_if_calm(first == "1" && second == text, "messages were lost, or out of order");
  child.disconnect();
}

inline void forks(scene& s) {
  const rondo::forked_child child =
      rondo::fork(s.life(), rondo::shell("exec cat <&3 >&3 2>&-").with_clean_env()).value();
  s.watch(static_cast<const rondo::child&>(child));
  s.watch(child.channel());
  s.await(ask_by_message(s, s.life(), child));
  s.allow_harm([child] { child.kill(SIGKILL); });
}

/// As `parent_channel` makes it, which a process may call only once.
inline rondo::message_channel channel_on(scene& s, rondo::os::descriptor socket) {
  namespace detail = rondo::detail;
  const auto opened = detail::open_handle<rondo::message_channel, detail::message_channel_state>(
      s.life(), rondo::task_kind::stream, {});
  return detail::connect_channel(opened, std::move(socket), {}).value();
}

inline void message_channels(scene& s) {
  constexpr int messages = 8;
  auto [one, other] = socket_pair();
  const rondo::message_channel asking = channel_on(s, std::move(one));
  const rondo::message_channel echoing = channel_on(s, std::move(other));
  s.on<event::message>(echoing, s.watch(echoing),
                       [echoing](const event::message& got) { echoing.send(got.text); });
  const scene::watched& state = s.watch(asking);
  s.on<event::message>(asking, state, [&s, asking, &heard = s.keep(0)](const event::message& got) {
    s.check_if_calm(got.text == std::to_string(heard), "messages were lost, or out of order");
    if (++heard == messages) asking.disconnect();
  });
  s.add_goal();
  s.on<event::disconnect>(asking, state, [&s](event::disconnect) { s.reach_goal(); });
  for (int number = 0; number < messages; ++number) asking.send(std::to_string(number));
  s.allow_harm([echoing] { echoing.disconnect(); });
}

}  // namespace stress
