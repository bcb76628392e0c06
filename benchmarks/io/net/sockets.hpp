#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "benchmarks/io/net/clients.hpp"

namespace bench::sockets {

inline constexpr std::size_t message_bytes = 64;
/// An echo server writes what it has read in pieces of one of these sizes, with a call for each.
inline constexpr std::size_t whole = 65536;
inline constexpr std::size_t small_piece = 32;
inline constexpr std::size_t hundred_pieces = 100 * small_piece;

inline constexpr row echo{.id = "tcp/echo/callbacks",
                          .title = "TCP echo, server CPU a message, 100 connections",
                          .measured_in = unit::cpu_nanoseconds,
                          .size = 100,
                          .operations = 400,
                          .target = times(1 / 1.05, no_library),
                          .runs_in = heat::short_turns};
inline constexpr row echo_awaited = echo.variant("tcp/echo/coroutine", "… with a coroutine");
inline constexpr row echo_on_poll = echo.variant("tcp/echo/poll", "… on poll_poller");
inline constexpr row echo_on_uring = echo.variant("tcp/echo/uring", "… on uring_poller");

inline constexpr row bulk{.id = "tcp/bulk/callbacks",
                          .title = "Echo in bulk, server CPU for 64 KiB",
                          .measured_in = unit::cpu_nanoseconds,
                          .size = whole,
                          .operations = 128,
                          .target = times_best(1),
                          .runs_in = heat::short_turns};
inline constexpr row bulk_awaited = bulk.variant("tcp/bulk/coroutine", "… with a coroutine");

inline constexpr row small_writes{.id = "tcp/small_writes/callbacks",
                                  .title = "Answer with 100 writes of 32 bytes, server CPU an answer",
                                  .measured_in = unit::cpu_nanoseconds,
                                  .size = 10,
                                  .operations = 50,
                                  .target = times_best(2)};
inline constexpr row small_writes_awaited =
    small_writes.variant("tcp/small_writes/coroutine", "… with a coroutine that awaits each");

inline constexpr row accepts{.id = "tcp/accept/callbacks",
                             .title = "Accept, echo once and close, server CPU a connection",
                             .measured_in = unit::cpu_nanoseconds,
                             .size = 100,
                             .operations = 100,
                             .target = times_best(1),
                             .runs_in = heat::short_turns};
inline constexpr row accepts_awaited = accepts.variant("tcp/accept/coroutine", "… with a coroutine");
inline constexpr row accepts_settled = accepts.variant("tcp/accept/settled", "… that awaits `settled()`");

inline constexpr row idle{.id = "tcp/idle/callbacks",
                          .title = "Memory of an idle connection, among 9,000",
                          .measured_in = unit::bytes,
                          .size = 9000,
                          .target = at_most(512)};
inline constexpr row idle_awaited = idle.variant("tcp/idle/coroutine", "… with a coroutine");

inline constexpr row bursts{.id = "udp/bursts/callbacks",
                            .title = "Send and receive a datagram of 512 bytes, in bursts of 64",
                            .measured_in = unit::cpu_nanoseconds,
                            .size = 64,
                            .operations = 2048,
                            .target = times_best(2)};
inline constexpr row bursts_awaited = bursts.variant("udp/bursts/coroutine", "… with a coroutine");

// No two neighbouring datagrams have the same peer, so none can share a packet.
inline constexpr row udp_echo{.id = "udp/echo/callbacks",
                              .title = "UDP echo, server CPU a datagram, 100 clients",
                              .measured_in = unit::cpu_nanoseconds,
                              .size = 100,
                              .operations = 400,
                              .target = times_best(1),
                              .runs_in = heat::short_turns};
inline constexpr row udp_echo_awaited = udp_echo.variant("udp/echo/coroutine", "… with a coroutine");

template <std::size_t Piece>
void for_each_piece(std::string_view bytes, auto write) {
  for (std::size_t start = 0; start < bytes.size(); start += Piece) write(bytes.substr(start, Piece));
}

/// Datagrams between two sockets of one loop. A burst is sent when the last has arrived.
class burst_traffic {
 public:
  explicit burst_traffic(trial& trial) : trial_{trial} {}

  [[nodiscard]] std::string_view datagram() const { return datagram_; }
  [[nodiscard]] std::size_t burst() const { return trial_.size(); }
  [[nodiscard]] bool done() const { return arrived_ == trial_.operations(); }

  /// Counts a datagram. True if the next burst is due.
  bool count(std::string_view bytes) {
    check(bytes.size() == datagram_.size(), "datagrams arrive as they were sent");
    return ++arrived_ % burst() == 0 && !done();
  }

  void time(const std::function<void()>& batch) { trial_.repeat(arrived_, batch); }

 private:
  trial& trial_;
  std::string datagram_ = std::string(512, 'x');
  std::size_t arrived_ = 0;
};

}  // namespace bench::sockets
