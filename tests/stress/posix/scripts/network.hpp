#pragma once

// Sockets, names and foreign descriptors.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <rondo/net.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

inline void pipes(scene& s) {
  const auto [source, inlet] = rondo::local::pair(s.life()).value();
  const auto [outlet, sink] = rondo::local::pair(s.life()).value();
  const std::string_view bytes = some_bytes(s);
  expect_bytes(s, {s, sink}, bytes);
  s.await(watched_stream{s, inlet}.pipe(watched_stream{s, outlet}));
  pour(s, {s, source}, bytes);
}

inline promise<> echo(scene& s, stream socket) {
  const auto counted = s.keepsake();
  for (;;) {
    const std::string bytes = co_await socket.read();
    if (bytes.empty()) co_return;
    s.make_mischief();
    co_await socket.write(bytes);
  }
}

/// Echoes one connection, by a pipe or a coroutine.
inline void serve_once(scene& s, const rondo::server& server) {
  s.on<event::connection>(server, s.watch(server), [&s, server](const event::connection& accepted) {
    const watched_stream socket{s, accepted.socket};
    server.close();
    if (s.dice.one_in(2)) return s.await(socket.pipe(socket));
    socket.spawn([&s](const stream& owned) { return echo(s, owned); });
  });
  s.allow([server] { server.pause(), server.resume(); });
}

inline auto echo_client(scene& s) {
  return expect_value<stream>(s, [&s](const stream& connected) { expect_echo(s, {s, connected}); });
}

inline void tcp(scene& s) {
  const rondo::server server = rondo::tcp::listen(s.life(), "127.0.0.1", 0).value();
  serve_once(s, server);
  allow_cancel(s, rondo::tcp::connect(s.life(), server.address(), echo_client(s)));
}

inline void local_sockets(scene& s) {
  const std::string path = s.new_path();
  serve_once(s, rondo::local::listen(s.life(), path).value());
  allow_cancel(s, rondo::local::connect(s.life(), path, echo_client(s)));
}

inline void accepts(scene& s) {
  const rondo::server server = rondo::tcp::listen(s.life(), "127.0.0.1", 0).value();
  s.watch(server);
  s.await(server.accept().then([&s, server](const stream& socket) {
    server.close();
    return watched_stream{s, socket}.pipe(socket);
  }));
  allow_cancel(s, rondo::tcp::connect(s.life(), "localhost", server.port(), echo_client(s)));
}

inline promise<> look_up_names(scene& s, rondo::scope& life) {
  const rondo::loop_ref loop = life;
  promise<std::vector<rondo::address>> by_name = rondo::dns::lookup(loop, "localhost");
  const std::vector<rondo::address> numeric = co_await rondo::dns::lookup(loop, "127.0.0.1");
  s.make_mischief();
  const std::vector<rondo::address> named = co_await by_name;
  s.check_playing();
  s.check(std::ranges::find(named, numeric.front()) != named.end(), "a look-up was wrong");
}

inline void names(scene& s) { s.await(look_up_names(s, s.life())); }

inline promise<> ask_by_datagram(scene& s, rondo::scope& /*owner*/, rondo::udp::socket client,
                                 rondo::udp::socket server) {
  const std::string_view question = some_bytes(s).substr(0, 1000);
  constexpr int burst = 5;
  for (int each = 0; each < burst; ++each) client.send(question.substr(static_cast<std::size_t>(each / 4)));
  for (int each = 0; each < burst; ++each) {
    const rondo::udp::datagram answer = co_await client.receive();
    s.check_playing();
    s.check_if_calm(answer.bytes == question.substr(static_cast<std::size_t>(each / 4)), "a wrong datagram");
    s.make_mischief();
  }
  client.close();
  server.close();
}

inline void udp(scene& s) {
  const rondo::udp::socket server = rondo::udp::bind(s.life(), "127.0.0.1", 0).value();
  const rondo::udp::socket client = rondo::udp::connect(s.life(), "127.0.0.1", server.port()).value();
  s.watch(client);
  s.on<event::datagram>(server, s.watch(server),
                        [server](const event::datagram& asked) { server.send(asked.bytes, asked.from); });
  s.allow([server] { server.pause(), server.resume(); });
  s.await(ask_by_datagram(s, s.life(), client, server));
}

inline void descriptor_watches(scene& s) {
  const auto [near, far] = rondo::local::pair(s.life()).value();
  const rondo::descriptor_watch watch = rondo::watch_descriptor(s.life(), near.native_handle()).value();
  const scene::watched& state = s.watch(watch);
  s.on<event::writable>(watch, state, [peer = far](event::writable) { peer.close(); });
  s.on<event::readable>(watch, state, [watch](event::readable) { watch.close(); });
  near.close();
  s.allow([watch] { watch.set_interest(rondo::interest::none), watch.set_interest(rondo::interest::both); });
}

}  // namespace stress
