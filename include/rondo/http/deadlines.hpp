#pragma once

#include <algorithm>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/http/options.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What a connection waits for from its client.
enum class http_wait : unsigned char { nothing, head, body, next_request, late_request, peer_to_close };

/// A connection's two timers: one for what it waits for, and one for a client that takes nothing.
class http_deadlines {
 public:
  /// The next wait is for another request, and so gets its full time even if it is of the same kind.
  void renew() noexcept { is_stale_ = true; }

  /// Calls `expire(what)` unless something else is awaited in time. False if there is no room.
  template <callback<http_wait> F>
  [[nodiscard]] bool await(loop_ref loop, const http::options& limits, http_wait what, F expire) {
    const bool is_same = what == std::exchange(awaited_, what);
    const bool was_stale = std::exchange(is_stale_, false);
    if (is_same && (!was_stale || wait_.refresh())) return true;
    wait_.cancel();
    const std::chrono::milliseconds limit = limit_for(what, limits);
    if (limit.count() <= 0) return true;
    const auto due = [this, expire] { expire(std::exchange(awaited_, http_wait::nothing)); };
    wait_ = loop.set_timeout(limit, due).unref();
    return wait_.active();
  }

  /// Calls `give_up` if `taken()` stays the same for a whole `period`. False if there is no room.
  ///
  /// The socket's idle timeout would not do, as a client could put that off by sending.
  template <callback<> Count, callback<> F>
  [[nodiscard]] bool watch_progress(loop_ref loop, std::chrono::milliseconds period, Count taken, F give_up) {
    if (stall_.active() || period.count() <= 0) return true;
    auto look = [taken, give_up, before = taken()]() mutable {
      if (std::exchange(before, taken()) == taken()) give_up();
    };
    stall_ = loop.set_interval(period, std::move(look)).unref();
    return stall_.active();
  }
  void ignore_progress() noexcept { std::exchange(stall_, {}).cancel(); }

  void cancel() noexcept {
    wait_.cancel();
    ignore_progress();
  }

 private:
  static std::chrono::milliseconds limit_for(http_wait what, const http::options& limits) noexcept {
    using namespace std::chrono_literals;
    switch (what) {
      case http_wait::head:
        return limits.headers_timeout;
      case http_wait::body:
        return limits.request_timeout;
      case http_wait::next_request:
        return limits.keep_alive_timeout;
      case http_wait::late_request:
        return (std::max)(limits.close_grace, 1ms);
      case http_wait::peer_to_close:
        return 2s;
      case http_wait::nothing:
        break;
    }
    return 0ms;
  }

  timer wait_;
  timer stall_;
  http_wait awaited_ = http_wait::nothing;
  bool is_stale_ = false;
};

}  // namespace rondo::inline RONDO_ABI::detail
