#pragma once

#include "benchmarks/http/load.hpp"

// Each server answers "Hello, world!\n" as text/plain, with a Date. `size` requests are pipelined.
namespace bench::hello {

inline constexpr row plain{.id = "http/hello/callback",
                           .title = "HTTP hello, one core, 100 connections, `wrk`",
                           .measured_in = unit::wall_and_cpu_nanoseconds,
                           .target = times(1, "nginx"),
                           .runs_in = heat::short_turns,
                           .allowance = std::chrono::seconds{12}};
inline constexpr row plain_awaited = plain.variant("http/hello/coroutine", "… with a coroutine");
inline constexpr row plain_on_uring = plain.variant("http/hello/uring", "… on uring_poller");

inline constexpr row pipelined{.id = "http/pipelined/callback",
                               .title = "HTTP hello, 16 requests pipelined",
                               .measured_in = unit::wall_and_cpu_nanoseconds,
                               .size = 16,
                               .target = times(4, "nginx")};
inline constexpr row pipelined_awaited = pipelined.variant("http/pipelined/coroutine", "… with a coroutine");
inline constexpr row pipelined_on_uring = pipelined.variant("http/pipelined/uring", "… on uring_poller");

}  // namespace bench::hello
