#pragma once

// Posts, notifiers, jobs and workers.

#include <optional>
#include <string>
#include <utility>

#include <rondo/rondo.hpp>
#include <rondo/worker.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

// A job posts in order, and before its `done`. Posts belong to no scope.
inline void threads(scene& s) {
  constexpr int posts = 20;
  int& arrived = s.keep(0);
  s.add_goal();
  const rondo::notifier bell = scene::granted(s.life().notifier(s.cue([&s] { s.reach_goal(); })));
  bell.unref();
  bell.notify();
  s.allow_harm([bell] { bell.cancel(); });

  auto work = [&s, &arrived, sender = s.loop().sender(), counted = s.keepsake()] {
    for (int number = 0; number < posts; ++number)
      sender.post([&s, &arrived, number, kept = s.keepsake()] {
        s.check(arrived++ == number, "posts were out of order");
        s.make_mischief();
      });
  };
  bool& cancelled = s.keep(false);
  s.add_goal();
  const auto job = scene::granted(s.life().queue_work(std::move(work), s.cue([&](const result<>& outcome) {
    s.check(!cancelled, "a job was done after its cancel");
    if (!outcome) return s.fail(outcome.error());
    s.check(arrived == posts, "a job overtook its posts");
    s.reach_goal();
  })));
  s.allow_harm([job, &cancelled] { cancelled = true, job.cancel(); });
}

inline void slow_jobs(scene& s) {
  const auto check = [&s](int answer) { s.check(answer == 42, "a job's value was wrong"); };
  allow_cancel(
      s, s.life().queue_work(rondo::slow{[kept = s.keepsake()] { return 42; }}, expect_value<int>(s, check)));
}

inline void workers(scene& s) {
  constexpr int messages = 12;
  const auto body = [](rondo::loop&, rondo::port<std::string> port) {
    port.on<event::message>([port](std::string text) { port.send(std::move(text)); });
  };
  const auto text_of = [](int number) { return std::string(40, 'x') + std::to_string(number); };
  const auto worker = rondo::start_worker<std::string>(s.life(), body, {.high_water_mark = 4}).value();
  int& heard = s.keep(0);
  s.add_goal();
  scene::granted(worker.on<event::message>(s.cue([&s, &heard, text_of](const std::string& text) {
    s.check(text == text_of(heard++), "messages were out of order");
  })));
  scene::granted(worker.on<event::error>(s.cue([&s](const rondo::error& why) { s.fail(why); })));
  scene::granted(worker.on<event::exit>(s.cue([&s, &heard](const event::exit&) {
    heard == messages ? s.reach_goal() : s.fail(rondo::errc::ended_early);
    heard = -1;
  })));
  for (int number = 0; number < messages; ++number) worker.send(text_of(number));
  worker.end();
  s.allow([worker] { worker.unref(), worker.ref(); });
  s.allow_harm([worker] { worker.stop(); });
}

inline promise<> echo_messages(rondo::loop& /*its_own*/, rondo::port<std::string> port) {
  while (std::optional<std::string> text = co_await port.receive()) co_await port.send(*std::move(text));
}

inline promise<> ask_worker(scene& s, rondo::scope& /*owner*/, rondo::worker<std::string> worker) {
  constexpr std::size_t messages = 6;
  promise<int> exited = worker.exited();
  for (std::size_t size = 0; size < messages; ++size) {
    std::string text(size * 20, 'x');
    co_await worker.send(std::move(text));
    s.make_mischief();
    const std::optional<std::string> answer = co_await worker.receive();
    s.check_playing();
    s.check_if_calm(answer && answer->size() == size * 20, "a message was lost, or out of order");
  }
  worker.end();
  s.make_mischief();
  const int code = co_await exited;
  s.check_if_calm(code == 0, "a worker failed");
}

inline void awaited_workers(scene& s) {
  const auto worker =
      rondo::start_worker<std::string>(s.life(), echo_messages, {.high_water_mark = 1}).value();
  s.allow_harm([worker] { worker.stop(); });
  s.allow_harm([worker] { worker.end(); });
  s.await(ask_worker(s, s.life(), worker));
}

}  // namespace stress
