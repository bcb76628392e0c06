#pragma once

// Both sides of a cluster.

#include <csignal>
#include <utility>

#include <rondo/process.hpp>

#include "tests/stress/posix/scripts/network.hpp"

namespace stress {

// The worker joins, takes one connection and drops it, and leaves when it is asked to. Its socket does not
// block.
inline void cluster(scene& s) {
  const rondo::command worker = rondo::shell(
      "exec <&4 >/dev/null 2>&-; printf J >&4; until head -c 1; do :; done; "
      "printf T >&4; until cat; do :; done");
  const rondo::cluster::primary primary =
      rondo::cluster::listen(s.life(), "127.0.0.1", 0, worker.with_clean_env(), {.workers = 1}).value();
  const scene::watched& state = s.watch(primary);
  s.add_goal();
  s.on<event::worker_exit>(primary, state, [&s, &exits = s.keep(0)](const event::worker_exit& left) {
    if (!left.was_online || !left.was_retired) s.fail(rondo::errc::ended_early);
    if (++exits == 1) s.reach_goal();
  });
  const auto visit = [primary](const stream& client) {
    return client.read_all().then([primary] { primary.close(); });
  };
  s.await(rondo::tcp::connect(s.life(), primary.address()).then(visit));
  s.allow_harm([primary] { primary.close_now(); });
  s.allow_harm([primary] { (void)primary.add_worker(); });
  s.allow_harm([primary] {
    (void)rondo::detail::capture([&] {
      for (const rondo::child& each : primary.workers()) each.kill(SIGKILL);
    });
  });
}

// The workers join, and leave when their channel ends.
inline void cluster_restarts(scene& s) {
  const rondo::command worker = rondo::shell("printf J >&4; exec cat <&3 >/dev/null 2>&-");
  const rondo::cluster::options chosen{.workers = 1, .distribution = rondo::cluster::distribution::shared};
  const rondo::cluster::primary primary =
      rondo::cluster::listen(s.life(), "127.0.0.1", 0, worker.with_clean_env(), chosen).value();
  s.on<event::worker_online>(primary, s.watch(primary),
                             [&s, primary, &joined = s.keep(0)](const event::worker_online& came) {
                               s.allow_harm([primary, worker = came.worker] { primary.retire(worker); });
                               s.allow_harm([worker = came.worker] { worker.kill(SIGKILL); });
                               if (++joined == 1)
                                 s.await(primary.restart().then([primary] { primary.close(); }));
                             });
  s.allow_harm([primary] { primary.close_now(); });
}

// A worker's server, as `cluster::join` makes it, which a process may call only once. The script plays the
// primary.
inline void handed_connections(scene& s) {
  namespace detail = rondo::detail;
  auto [control, of_primary] = socket_pair();
  auto [client, accepted] = socket_pair();
  rondo::os::send_descriptor(of_primary.native(), accepted.native()).value();
  serve_once(s, detail::open_handle<rondo::server, detail::handed_server_state>(
                    s.life(), rondo::task_kind::server, {}, std::move(control), rondo::address{}, false,
                    rondo::origin{})
                    .value());
  expect_bytes(s, {s, take_over(s, std::move(of_primary))}, {&detail::cluster_protocol::taken, 1});
  expect_echo(s, {s, take_over(s, std::move(client))});
}

// Likewise. This server closes with the line to its primary.
inline void shared_listeners(scene& s) {
  auto [control, of_primary] = socket_pair();
  const rondo::server first = rondo::tcp::listen(s.life(), "127.0.0.1", 0).value();
  const rondo::address at = first.address();
  rondo::os::descriptor listening = rondo::os::duplicate(first.native_handle()).value();
  first.close();
  serve_once(
      s,
      rondo::detail::open_shared_server(s.life(), std::move(listening), std::move(control), at, {}).value());
  expect_bytes(s, {s, take_over(s, std::move(of_primary))}, "");
  allow_cancel(s, rondo::tcp::connect(s.life(), at, echo_client(s)));
}

}  // namespace stress
