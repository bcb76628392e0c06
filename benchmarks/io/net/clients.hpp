#pragma once

#include <atomic>
#include <cstdint>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/io/net/client.hpp"

// The load on a contender's echo server, made with bare system calls. The clients have a thread of their own,
// and only the server's CPU time counts.
namespace bench::sockets {

/// What a server and its clients tell each other. Any thread may use it.
class rendezvous {
 public:
  /// The server is ready on this port of 127.0.0.1.
  void announce(std::uint16_t port) {
    port_ = port;
    port_.notify_one();
  }
  [[nodiscard]] std::uint16_t await_port() const {
    port_.wait(0);
    return port_;
  }

  /// A server asks at each connection or datagram, and returns if it is.
  [[nodiscard]] bool over() const { return over_.load(std::memory_order_acquire); }
  void end() { over_ = true; }

 private:
  std::atomic<std::uint16_t> port_{0};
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
