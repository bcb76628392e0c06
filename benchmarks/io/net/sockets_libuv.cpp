#include <algorithm>
#include <csignal>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "benchmarks/io/net/libuv_sockets.hpp"
#include "benchmarks/io/net/sockets.hpp"

namespace bench::sockets {
namespace {

uv_buf_t buffer_of(std::string_view bytes) {
  return uv_buf_init(const_cast<char*>(bytes.data()), static_cast<unsigned>(bytes.size()));
}

/// Writes at once what the kernel takes. It copies the rest, and reads no more until that has gone.
template <std::size_t Piece>
class echo_server {
 public:
  static void serve(rendezvous& clients) {
    // libuv writes with write(), so its users keep SIGPIPE away.
    const auto before = std::signal(SIGPIPE, SIG_IGN);
    echo_server{clients}.loop_.run();
    (void)std::signal(SIGPIPE, before);
  }

 private:
  struct unsent : uv_write_t {
    std::string bytes;
  };

  explicit echo_server(rendezvous& clients) : clients_{clients} {
    loop_.get()->data = this;
    start_listening(loop_, listener_, accept);
    clients.announce(descriptor_of(listener_));
  }

  static void accept(uv_stream_t* listener, int /*status*/) {
    auto& self = *static_cast<echo_server*>(listener->loop->data);
    // The clients have closed by now, so the loop ends with its last connection.
    if (self.clients_.over()) return uv_close(as_handle(*listener), nullptr);
    auto* const socket = new uv_tcp_t;
    uv_tcp_init(listener->loop, socket);
    uv_accept(listener, as_stream(*socket));
    uv_read_start(as_stream(*socket), lend_buffer<whole>, read);
  }

  static void close(uv_stream_t* socket) {
    if (uv_is_closing(as_handle(*socket)) == 0)
      uv_close(as_handle(*socket), [](uv_handle_t* closed) { delete reinterpret_cast<uv_tcp_t*>(closed); });
  }

  static void read(uv_stream_t* socket, ssize_t count, const uv_buf_t* buffer) {
    if (count < 0) return close(socket);
    for_each_piece<Piece>({buffer->base, static_cast<std::size_t>(count)},
                          [socket](std::string_view piece) { write(socket, piece); });
  }

  static void write(uv_stream_t* socket, std::string_view bytes) {
    const uv_buf_t all = buffer_of(bytes);
    bytes.remove_prefix(static_cast<std::size_t>(std::max(uv_try_write(socket, &all, 1), 0)));
    if (bytes.empty()) return;
    auto* const rest = new unsent{{}, std::string{bytes}};
    const uv_buf_t copied = buffer_of(rest->bytes);
    uv_read_stop(socket);
    check(uv_write(rest, socket, &copied, 1, written) == 0, "libuv writes");
  }

  static void written(uv_write_t* request, int status) {
    const std::unique_ptr<unsent> done{static_cast<unsent*>(request)};
    if (status < 0) return close(done->handle);
    if (done->handle->write_queue_size == 0) uv_read_start(done->handle, lend_buffer<whole>, read);
  }

  rendezvous& clients_;
  uv_tcp_t listener_{};
  libuv_loop loop_;
};

/// Binds `socket`, and has it call `owner.receive` with each datagram that recvmmsg brings.
template <class Owner>
sockaddr_in start_receiving(libuv_loop& loop, uv_udp_t& socket, Owner& owner) {
  constexpr std::size_t longest_batch = 20;  // that libuv takes
  const auto received = [](uv_udp_t* on, ssize_t count, const uv_buf_t* buffer, const sockaddr* from,
                           unsigned) {
    if (from != nullptr)
      static_cast<Owner*>(on->data)->receive({buffer->base, static_cast<std::size_t>(count)}, from);
  };
  sockaddr_in at = loopback();
  int size = sizeof at;
  uv_udp_init_ex(loop.get(), &socket, AF_INET | UV_UDP_RECVMMSG);
  socket.data = &owner;
  check(uv_udp_bind(&socket, as_address(at), 0) == 0 &&
            uv_udp_getsockname(&socket, as_address(at), &size) == 0 &&
            uv_udp_recv_start(&socket, lend_buffer<longest_batch * whole>, received) == 0,
        "libuv binds");
  return at;
}

struct datagram_server {
  static void serve(rendezvous& clients) {
    datagram_server self{clients};
    start_receiving(self.loop, self.socket, self);
    clients.announce(descriptor_of(self.socket));
    self.loop.run();
  }

  void receive(std::string_view bytes, const sockaddr* from) {
    const uv_buf_t answer = buffer_of(bytes);
    uv_udp_try_send(&socket, &answer, 1, from);
    if (clients.over()) uv_stop(loop.get());
  }

  rendezvous& clients;
  uv_udp_t socket{};
  libuv_loop loop{};
};

/// Queued requests let libuv use sendmmsg.
struct burst_pump {
  static void run(trial& trial) {
    burst_pump self{burst_traffic{trial}};
    sockaddr_in to = start_receiving(self.loop, self.receiver, self);
    uv_udp_init(self.loop.get(), &self.sender);
    self.sender.data = &self;
    check(uv_udp_connect(&self.sender, as_address(to)) == 0, "libuv connects");
    self.traffic.time([&] {
      self.send_burst();
      self.loop.run();
    });
  }

  void send_burst() {
    const uv_buf_t bytes = buffer_of(traffic.datagram());
    for (std::size_t left = traffic.burst(); left > 0; --left) {
      if (unused.empty()) unused.push_back(&requests.emplace_back());
      uv_udp_send(unused.back(), &sender, &bytes, 1, nullptr, [](uv_udp_send_t* done, int) {
        static_cast<burst_pump*>(done->handle->data)->unused.push_back(done);
      });
      unused.pop_back();
    }
  }

  void receive(std::string_view bytes, const sockaddr* /*from*/) {
    if (traffic.count(bytes)) send_burst();
    if (traffic.done()) uv_stop(loop.get());
  }

  burst_traffic traffic;
  std::deque<uv_udp_send_t> requests{};
  std::vector<uv_udp_send_t*> unused{};
  uv_udp_t receiver{};
  uv_udp_t sender{};
  libuv_loop loop{};
};

const contender entered{"libuv",
                        {{echo, with_messages(message_bytes, echo_server<whole>::serve)},
                         {bulk, with_bulk(echo_server<whole>::serve)},
                         {small_writes, with_messages(hundred_pieces, echo_server<small_piece>::serve)},
                         {accepts, with_short_connections(echo_server<whole>::serve)},
                         {idle, with_idle_connections(idle, echo_server<whole>::serve)},
                         {bursts, burst_pump::run},
                         {udp_echo, with_datagrams(message_bytes, datagram_server::serve)}}};

}  // namespace
}  // namespace bench::sockets
