#pragma once

// An echo server with an idle timeout on each connection, which is stepped once a frame. Its clients are bare
// system calls, made between the steps and not timed. Each contender supplies:
//
//   Server{crowd}    Listens on 127.0.0.1, and tells the crowd what it has accepted() and echoed(). Whenever
//   a
//                    connection has been silent for idle_timeout(), it asks whether the crowd dismisses()
//                    that one.
//   port()
//   step()           Does what is ready, and does not wait.

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/io/net/client.hpp"
#include "benchmarks/scale/mixed.hpp"

namespace bench::mixed {

inline milliseconds idle_timeout() { return milliseconds{smoke() ? 10 : 250}; }
inline constexpr std::size_t message_bytes = 64;

class crowd {
 public:
  explicit crowd(std::size_t connections) : connections_{smoke() ? 2 * arrivals_a_step : connections} {}

  void accepted() { ++open_; }
  void echoed(std::size_t bytes) { unanswered_ -= bytes; }

  /// Until the end a silent client is let off, so that there are always as many.
  bool dismisses() {
    open_ -= leaving_ ? 1 : 0;
    return leaving_;
  }

  step_times play(auto& host) {
    pacer frames;
    step_times untimed;
    // They come over several frames, so that their timeouts are spread out.
    while (clients_.size() < connections_) {
      frames.wait();
      for (std::size_t left = arrivals_a_step; left > 0; --left)
        clients_.emplace_back(SOCK_STREAM, host.port());
      step_until(host, [&] { return open_ == clients_.size(); });
      converse(host, untimed);
    }
    step_times steps;
    for (int left = timed_frames(); left > 0; --left) {
      frames.wait();
      converse(host, steps);
    }
    leaving_ = true;
    step_until(host, [&] { return frames.wait(), open_ == 0; });
    return steps;
  }

 private:
  static constexpr std::size_t arrivals_a_step = 100;
  static constexpr std::size_t one_speaker_in = 20;

  static void step_until(auto& host, auto done) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{20};
    for (host.step(); !done(); host.step())
      check(std::chrono::steady_clock::now() < deadline, "the server accepts, answers and times out");
  }

  void converse(auto& host, step_times& steps) {
    speakers_.clear();
    for (std::size_t first = 0; first < clients_.size(); first += one_speaker_in) {
      speakers_.push_back(&clients_[first + choose_.index_below(one_speaker_in)]);
      speakers_.back()->send(message_);
      unanswered_ += message_.size();
    }
    steps.time([&] { step_until(host, [&] { return unanswered_ == 0; }); });
    for (const sockets::client* speaker : speakers_) speaker->expect(message_);
  }

  std::size_t connections_;
  std::string message_ = std::string(message_bytes, 'x');
  std::vector<sockets::client> clients_;
  std::vector<const sockets::client*> speakers_;
  timers::choices choose_;
  std::size_t open_ = 0;
  std::size_t unanswered_ = 0;
  bool leaving_ = false;
};

/// Enters no row if the process may not open so many sockets.
template <class Server>
contender enter_server(std::string_view name) {
  if (!sockets::may_open(2 * server.size + 100)) return {name, {}};
  return enter<crowd, Server>(name, server, server_slowest);
}

}  // namespace bench::mixed
