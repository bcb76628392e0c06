#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/udp.hpp>

#include "benchmarks/contenders/asio.hpp"
#include "benchmarks/io/net/sockets.hpp"

namespace bench::sockets {
namespace {

using asio::ip::tcp;
using asio::ip::udp;
using boost::system::error_code;
using tcp_socket = asio::basic_stream_socket<tcp, asio_executor>;
using udp_socket = asio::basic_datagram_socket<udp, asio_executor>;
using read_buffer = std::array<char, whole>;

struct echo_style {
  std::size_t piece = whole;
  /// Holds no buffer while it is idle, for the price of a further system call a message.
  bool frugal = false;
};

/// Its one pending operation owns it.
struct connection {
  using owner = std::unique_ptr<connection>;

  static void await_input(owner self) {
    if (!self->style->frugal) return read(std::move(self));
    self->buffer.reset();
    tcp_socket& socket = self->socket;
    socket.async_wait(tcp_socket::wait_read, [self = std::move(self)](error_code failed) mutable {
      if (!failed) read(std::move(self));
    });
  }

  static void read(owner self) {
    connection& its = *self;
    if (!its.buffer) its.buffer = std::make_unique_for_overwrite<read_buffer>();
    its.socket.async_read_some(asio::buffer(*its.buffer),
                               [self = std::move(self)](error_code failed, std::size_t count) mutable {
                                 const std::string_view bytes{self->buffer->data(), count};
                                 if (!failed) write(std::move(self), bytes);
                               });
  }

  static void write(owner self, std::string_view bytes) {
    connection& its = *self;
    its.socket.async_write_some(
        asio::buffer(bytes.data(), std::min(bytes.size(), its.style->piece)),
        [self = std::move(self), bytes](error_code failed, std::size_t count) mutable {
          if (failed) return;
          if (count == bytes.size()) return await_input(std::move(self));
          write(std::move(self), bytes.substr(count));
        });
  }

  tcp_socket socket;
  const echo_style* style;
  std::unique_ptr<read_buffer> buffer{};
};

class echo_server {
 public:
  echo_server(rendezvous& clients, echo_style style) : clients_{clients}, style_{style} {
    acceptor_.set_option(tcp::no_delay{true});  // its connections inherit this
    accept();
    clients.announce(acceptor_.native_handle());
  }
  void run() { loop_.run(); }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code failed, tcp_socket socket) {
      if (clients_.over()) return loop_.context.stop();
      if (!failed)
        connection::await_input(std::make_unique<connection>(connection{std::move(socket), &style_}));
      accept();
    });
  }

  rendezvous& clients_;
  echo_style style_;
  asio_loop loop_;
  asio::basic_socket_acceptor<tcp, asio_executor> acceptor_{
      loop_.context.get_executor(), tcp::endpoint{asio::ip::address_v4::loopback(), 0}};
};

template <echo_style Style = {}>
void serve(rendezvous& clients) {
  echo_server{clients, Style}.run();
}

/// Sends on a UDP socket are made at once, as they need no handler.
struct datagram_receiver {
  /// For as long as `take` returns true.
  void receive(auto& take) {
    socket.async_receive_from(asio::buffer(*buffer), from,
                              [this, &take](error_code failed, std::size_t count) {
                                if (!failed && take(std::string_view{buffer->data(), count})) receive(take);
                              });
  }

  asio_loop loop;
  udp_socket socket{loop.context.get_executor(), udp::endpoint{asio::ip::address_v4::loopback(), 0}};
  udp::endpoint from;
  std::unique_ptr<read_buffer> buffer = std::make_unique_for_overwrite<read_buffer>();
};

void serve_datagrams(rendezvous& clients) {
  datagram_receiver server;
  const auto answer = [&](std::string_view bytes) {
    server.socket.send_to(asio::buffer(bytes.data(), bytes.size()), server.from);
    return !clients.over();
  };
  server.receive(answer);
  clients.announce(server.socket.native_handle());
  server.loop.run();
}

void run_bursts(trial& trial) {
  burst_traffic traffic{trial};
  datagram_receiver receiver;
  udp_socket sender{receiver.loop.context.get_executor()};
  sender.connect(receiver.socket.local_endpoint());
  const auto send_burst = [&, bytes = traffic.datagram()] {
    for (std::size_t left = traffic.burst(); left > 0; --left)
      sender.send(asio::buffer(bytes.data(), bytes.size()));
  };
  const auto count = [&](std::string_view bytes) {
    if (traffic.count(bytes)) send_burst();
    return !traffic.done();
  };
  traffic.time([&] {
    send_burst();
    receiver.receive(count);
    receiver.loop.run();
  });
}

const contender entered{
    "Asio",
    {{echo, with_messages(message_bytes, serve<>)},
     {bulk, with_bulk(serve<>)},
     {small_writes, with_messages(hundred_pieces, serve<echo_style{.piece = small_piece}>)},
     {accepts, with_short_connections(serve<>)},
     {idle, with_idle_connections(idle, serve<echo_style{.frugal = true}>)},
     {bursts, run_bursts},
     {udp_echo, with_datagrams(message_bytes, serve_datagrams)}}};

}  // namespace
}  // namespace bench::sockets
