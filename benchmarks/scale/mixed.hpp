#pragma once

// The rows of two programs that step a loop once a frame. The server is in mixed_server.hpp. The game is
// here, written against what each contender supplies:
//
//   Loop{world}
//   restart(i, delay)    Arms timer i again. When it fires, it calls world.expire(loop, i).
//   start_script()       While the world is open: waits a pause(), and if the world wants_a_job(), does
//   find_path
//                        on a pool and gives the result to take_path.
//   step()               Does what is ready, and does not wait.
//   run()                Until nothing is left.

#include <chrono>
#include <cstddef>
#include <string_view>
#include <thread>

#include "benchmarks/core/timers.hpp"
#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/stopwatch.hpp"

namespace bench::mixed {

using std::chrono::microseconds;
using std::chrono::milliseconds;

inline constexpr row game{.id = "mixed/game",
                          .title = "Game frame: 10,000 timers, 2,000 scripts, pool jobs",
                          .measured_in = unit::cpu_microseconds,
                          .size = 10'000,
                          .target = times_best(2)};
inline constexpr row game_slowest{.id = "mixed/game/slowest",
                                  .title = "… its slowest frame",
                                  .measured_in = unit::cpu_microseconds,
                                  .size = game.size};
inline constexpr row server{.id = "mixed/server",
                            .title = "Server step: 4,000 sockets with idle timeouts, 200 active",
                            .measured_in = unit::cpu_microseconds,
                            .size = 4000,
                            .target = times_best(1)};
inline constexpr row server_slowest{.id = "mixed/server/slowest",
                                    .title = "… its slowest step",
                                    .measured_in = unit::cpu_microseconds,
                                    .size = server.size};

inline constexpr std::size_t pool_threads = 4;

inline std::size_t find_path() {
  timers::choices choose;
  std::size_t length = 1;
  for (int step = 0; step < 1000; ++step) length += choose.index_below(4);
  return length;
}

inline int timed_frames() { return smoke() ? 3 : 80; }

class pacer {
 public:
  void wait() { std::this_thread::sleep_until(due_ += milliseconds{4}); }

 private:
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now();
};

/// Its timers are cooldowns, which hits restart.
class world {
 public:
  explicit world(std::size_t timers) : timers_{timers} {}

  [[nodiscard]] std::size_t timers() const { return timers_; }
  [[nodiscard]] bool is_open() const { return open_; }
  microseconds pause() { return milliseconds{5} + choose_.delay_below(milliseconds{45}); }

  bool wants_a_job() {
    const bool wanted = choose_.index_below(8) == 0;
    jobs_out_ += wanted ? 1 : 0;
    return wanted;
  }
  void take_path(std::size_t length) { jobs_out_ -= length != 0 ? 1 : 0; }

  void expire(auto& loop, std::size_t timer) {
    ++expired_;
    if (open_) loop.restart(timer, delay());
  }

  step_times play(auto& loop) {
    // The first delays are spread out, as they would be in a program that had run for a while.
    for (std::size_t timer = 0; timer < timers_; ++timer) {
      loop.restart(timer, milliseconds{30} + choose_.delay_below(least_delay + jitter));
    }
    for (std::size_t left = scripts; left > 0; --left) loop.start_script();

    step_times steps;
    pacer frames;
    for (int left = timed_frames(); left > 0; --left) {
      frames.wait();
      steps.time([&] {
        for (std::size_t count = hits_a_frame; count > 0; --count) {
          loop.restart(choose_.index_below(timers_), delay());
        }
        loop.step();
      });
    }
    open_ = false;
    expired_ = 0;
    loop.run();
    check(expired_ == timers_ && jobs_out_ == 0, "every timer was live, and every job came back");
    return steps;
  }

 private:
  static constexpr std::size_t scripts = 2000;
  static constexpr std::size_t hits_a_frame = 200;
  static constexpr milliseconds least_delay{10};
  static constexpr milliseconds jitter{90};

  microseconds delay() { return least_delay + choose_.delay_below(jitter); }

  std::size_t timers_;
  timers::choices choose_;
  std::size_t expired_ = 0;
  std::size_t jobs_out_ = 0;
  bool open_ = true;
};

template <class Program, class Loop>
contender enter(std::string_view name, const row& mean, const row& slowest) {
  const auto playing = [](double (step_times::*figure)() const) {
    return [figure](trial& trial) {
      trial.report([&] {
        Program played{trial.size()};
        Loop loop{played};
        return (played.play(loop).*figure)();
      });
    };
  };
  return {name,
          {{mean, playing(&step_times::mean_microseconds)},
           {slowest, playing(&step_times::slowest_microseconds)}}};
}

template <class Loop>
contender enter_game(std::string_view name) {
  return enter<world, Loop>(name, game, game_slowest);
}

}  // namespace bench::mixed
