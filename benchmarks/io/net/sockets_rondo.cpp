#include <string>

#include <rondo/net.hpp>
#include <rondo/poller/poll_poller.hpp>
#include <rondo/uring.hpp>

#include "benchmarks/io/net/sockets.hpp"

namespace bench::sockets {
namespace {

namespace event = rondo::event;
namespace udp = rondo::udp;

template <class Poller>
struct policy_with : rondo::default_policy {
  using poller = Poller;
};

template <std::size_t Piece>
void echo_by_callbacks(rondo::stream socket) {
  socket.on<event::data>([socket](const event::data& d) {
    for_each_piece<Piece>(d.bytes, [&](std::string_view piece) {
      if (!socket.write(piece)) socket.pause();
    });
  });
  socket.on<event::drain>([socket] { socket.resume(); });
}

rondo::promise<void> echo_by_coroutine(rondo::stream socket) {
  for (;;) {
    const std::string bytes = co_await socket.read();
    if (bytes.empty()) co_return;
    co_await socket.write(bytes);
  }
}

// The clients end with a reset, which a plain `co_await` throws.
rondo::promise<void> echo_without_throwing(rondo::stream socket) {
  for (;;) {
    const rondo::result<std::string> bytes = co_await socket.read().settled();
    if (!bytes || bytes->empty()) co_return;
    co_await socket.write(*bytes);
  }
}

rondo::promise<void> echo_awaiting_each_piece(rondo::stream socket) {
  for (;;) {
    const std::string bytes = co_await socket.read();
    if (bytes.empty()) co_return;
    for (std::size_t start = 0; start < bytes.size(); start += small_piece)
      co_await socket.write(std::string_view{bytes}.substr(start, small_piece));
  }
}

template <auto Echo, class Loop = rondo::loop>
void serve(rendezvous& clients) {
  Loop loop;
  const rondo::server server = rondo::tcp::listen(loop, "127.0.0.1", 0).value();
  server.on<event::connection>([&](const event::connection& c) {
    if (clients.over()) loop.stop();
    (void)Echo(c.socket);
  });
  clients.announce(server.native_handle());
  loop.run();
}

constexpr server callbacks = serve<echo_by_callbacks<whole>>;
constexpr server coroutine = serve<echo_by_coroutine>;
template <class Poller>
constexpr server callbacks_on = serve<echo_by_callbacks<whole>, rondo::basic_loop<policy_with<Poller>>>;

void answer_by_callbacks(udp::socket socket, rendezvous& clients) {
  socket.on<event::datagram>([socket, &clients](const event::datagram& d) {
    socket.send(d.bytes, d.from);
    if (clients.over()) socket.close();
  });
}

rondo::promise<void> answer_by_coroutine(udp::socket socket, rendezvous& clients) {
  for (bool over = false; !over; over = clients.over()) {
    const udp::datagram next = co_await socket.receive();
    co_await socket.send(next.bytes, next.from);
  }
}

template <auto Answer>
void serve_datagrams(rendezvous& clients) {
  rondo::loop loop;
  const udp::socket socket = udp::bind(loop, "127.0.0.1", 0).value();
  (void)Answer(socket, clients);
  clients.announce(socket.native_handle());
  loop.run();
}

struct socket_pair {
  rondo::loop loop;
  udp::socket receiver = udp::bind(loop, "127.0.0.1", 0).value();
  udp::socket sender = udp::connect(loop, receiver.address()).value();
};

void bursts_by_callbacks(trial& trial) {
  burst_traffic traffic{trial};
  socket_pair pair;
  const auto send_burst = [&] {
    for (std::size_t left = traffic.burst(); left > 0; --left) pair.sender.send(traffic.datagram());
  };
  pair.receiver.on<event::datagram>([&](const event::datagram& d) {
    if (traffic.count(d.bytes)) send_burst();
    if (traffic.done()) pair.loop.stop();
  });
  traffic.time([&] {
    send_burst();
    pair.loop.run();
  });
}

rondo::promise<void> pump(udp::socket sender, udp::socket receiver, burst_traffic& traffic) {
  while (!traffic.done()) {
    for (std::size_t left = traffic.burst(); left > 0; --left) co_await sender.send(traffic.datagram());
    for (std::size_t left = traffic.burst(); left > 0; --left) {
      const udp::datagram next = co_await receiver.receive();
      traffic.count(next.bytes);
    }
  }
}

void bursts_by_coroutine(trial& trial) {
  burst_traffic traffic{trial};
  socket_pair pair;
  traffic.time([&] { pair.loop.run(pump(pair.sender, pair.receiver, traffic)); });
}

const contender entered{
    subject,
    {{echo, with_messages(message_bytes, callbacks)},
     {echo_awaited, with_messages(message_bytes, coroutine)},
     {echo_on_poll, with_messages(message_bytes, callbacks_on<rondo::poll_poller>)},
     {echo_on_uring, rondo::uring_or_epoll_poller{}.uring_status()
                         ? with_messages(message_bytes, callbacks_on<rondo::uring_poller>)
                         : nullptr},
     {bulk, with_bulk(callbacks)},
     {bulk_awaited, with_bulk(coroutine)},
     {small_writes, with_messages(hundred_pieces, serve<echo_by_callbacks<small_piece>>)},
     {small_writes_awaited, with_messages(hundred_pieces, serve<echo_awaiting_each_piece>)},
     {accepts, with_short_connections(callbacks)},
     {accepts_awaited, with_short_connections(coroutine)},
     {accepts_settled, with_short_connections(serve<echo_without_throwing>)},
     {idle, with_idle_connections(idle, callbacks)},
     {idle_awaited, with_idle_connections(idle, coroutine)},
     {bursts, bursts_by_callbacks},
     {bursts_awaited, bursts_by_coroutine},
     {udp_echo, with_datagrams(message_bytes, serve_datagrams<answer_by_callbacks>)},
     {udp_echo_awaited, with_datagrams(message_bytes, serve_datagrams<answer_by_coroutine>)}}};

}  // namespace
}  // namespace bench::sockets
