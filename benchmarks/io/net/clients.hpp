#pragma once

#include <atomic>
#include <cstddef>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/io/net/client.hpp"

// The load on a contender's echo server, made with bare system calls. The clients have a thread of their own,
// on the server's processor, and only the server's CPU time counts.
namespace bench::sockets {

/// What a server and its clients tell each other. Any thread may use it.
class rendezvous {
 public:
  /// The server is ready on this socket, which is bound to 127.0.0.1.
  void announce(int socket) {
    socket_ = socket;
    socket_.notify_one();
  }
  [[nodiscard]] int await_socket() const {
    socket_.wait(-1);
    return socket_;
  }

  /// A server asks at each connection or datagram, and returns if it is.
  [[nodiscard]] bool over() const { return over_.load(std::memory_order_acquire); }
  void end() { over_ = true; }

 private:
  std::atomic<int> socket_{-1};
  std::atomic<bool> over_{false};
};

using server = void (*)(rendezvous&);

/// `size` connections, each with one message of `bytes` under way.
attempt with_messages(std::size_t bytes, server serve);
/// One connection that carries `size` bytes an operation, with many under way.
attempt with_bulk(server serve);
/// `size` connections at a time, each for one message.
attempt with_short_connections(server serve);
/// `size` connections that have had one message. Empty if the process may not open so many.
attempt with_idle_connections(const row& workload, server serve);
/// `size` UDP sockets, each with one datagram of `bytes` under way.
attempt with_datagrams(std::size_t bytes, server serve);

}  // namespace bench::sockets
