#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/io/net/address.hpp>
#include <rondo/io/polled_stream.hpp>
#include <rondo/io/wait_line.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// A server has accepted a connection.
struct connection {
  stream socket;
};

}  // namespace event

namespace detail {

/// Accepts connections for as long as something listens for them.
class server_state : public io_emitter<event::connection>, private io_request {
 public:
  server_state(io_hub& hub, os::descriptor listening, const address& at, bool half_open, origin from,
               io_descriptor::kind medium = io_descriptor::kind::socket) noexcept
      : io_emitter(hub),
        io_request(kind::wait_readable, source_, &is_ready),
        source_(listening.release(), medium),
        address_(at),
        origin_(from),
        half_open_(half_open) {
    keep_a_slot();
  }

  void begin() noexcept { set_active(true); }

  [[nodiscard]] const address& bound_to() const noexcept { return address_; }
  [[nodiscard]] int native_handle() const noexcept { return source_.native; }

  promise<stream> accept() { return acceptors_.add<stream>(*this); }

  void set_paused(bool wanted) noexcept {
    paused_ = wanted;
    listeners_changed();
  }

  void listeners_changed() noexcept final {
    if (wants_connections() && !started() && !linked()) hub().start(*this);
  }

 protected:
  ~server_state() = default;

  /// Called when the descriptor is readable.
  virtual result<os::descriptor> take_connection() noexcept { return os::accept(source_.native); }

  void release() noexcept override {
    retry_.cancel();
    kept_slot_.cancel();
    acceptors_.reject_all(errc::cancelled);
    hub().forget(source_);
    unlink();
    const os::descriptor closed{std::exchange(source_.native, -1)};
  }

 private:
  static constexpr unsigned most_in_a_lap = 64;
  static constexpr unsigned crowd = 4;
  static constexpr std::chrono::milliseconds retry_delay{20};

  [[nodiscard]] bool wants_connections() noexcept {
    return is_open() && !paused_ && !retry_.active() &&
           (is_heard<event::connection>() || !acceptors_.empty());
  }

  /// Looking first spares an accept that finds nobody, but in a crowd the looks would add up to more.
  [[nodiscard]] bool is_worth_an_accept() const noexcept {
    const unsigned accepted = most_in_a_lap - left_in_this_lap_;
    return accepted == 0 || accepted >= crowd || os::may_have_client(source_.native);
  }

  static void is_ready(operation& request, action what) {
    if (what == action::run) static_cast<server_state&>(static_cast<io_request&>(request)).accept_one();
  }

  void accept_one() {
    const auto held = hold();
    const on_exit afterwards{[this] { listeners_changed(); }};
    if (started()) {
      left_in_this_lap_ = most_in_a_lap;
      if (const io_outcome ready = hub().collect(*this); !ready)
        return os::would_block(ready.error()) ? void() : back_off(ready.error());
    }
    if (!wants_connections() || !is_worth_an_accept()) return;
    result<os::descriptor> accepted = take_connection();
    if (!accepted && (os::would_block(accepted.error()) || os::is_lost_connection(accepted.error()))) return;
    if (!accepted) return back_off(accepted.error());
    const result<stream> socket = open_beside<stream, polled_stream>(
        *this, task_kind::stream, origin_, *std::move(accepted), io_descriptor::kind{source_.is_socket != 0},
        stream_traits{.accepted = true, .half_open = half_open_});
    if (!socket) return back_off(socket.error());
    in_trouble_ = false;
    if (--left_in_this_lap_ != 0) hub().go_on_with(*this);
    if (stream given = *socket; !acceptors_.empty()) acceptors_.fulfil_first(&given);
    emit(event::connection{*socket});
  }

  /// Out of descriptors or memory, the server stays readable. Its clients wait in the backlog meanwhile.
  void back_off(const error& cause) {
    const auto set_timer = [this] {
      return hub().loop().set_interval(retry_delay, [this] { proceed_soon(); }, origin_);
    };
    kept_slot_.cancel();
    retry_ = capture(set_timer).value_or(timer{}).unref();
    if (!std::exchange(in_trouble_, true)) report_error(naming(cause, "accept", address_.to_string()));
  }

  // The timer is an interval so that it holds its slot until here.
  void proceed() final {
    retry_.cancel();
    keep_a_slot();
    listeners_changed();
  }

  /// For that timer: without one, a server in a full loop could only try again in every lap.
  void keep_a_slot() noexcept {
    const auto take = [this] { return hub().loop().core().make_task<false>(0, [] {}); };
    if (task* const taken = or_null(take)) kept_slot_ = handle{*taken};
  }

  io_descriptor source_;
  address address_;
  origin origin_;
  timer retry_;
  handle kept_slot_;
  wait_line acceptors_;
  unsigned left_in_this_lap_ = 0;
  bool half_open_;
  bool paused_ = false;
  bool in_trouble_ = false;
};

}  // namespace detail

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// Names a listening socket. It emits `event::connection` and `close`, and `error` when it cannot accept for
/// a while, which does not close it. Closing it leaves its connections open. Only its loop's thread may use
/// it, and not after the loop is gone. Destroying it closes nothing.
class server : public detail::io_handle<server, detail::server_state> {
 public:
  using io_handle::io_handle;

  /// Empty, and zero, once it is gone.
  [[nodiscard]] rondo::address address() const noexcept {
    const detail::server_state* const named = state_until_gone();
    return named != nullptr ? named->bound_to() : rondo::address{};
  }
  [[nodiscard]] std::uint16_t port() const noexcept { return address().port(); }
  [[nodiscard]] int native_handle() const noexcept { return is_open() ? state()->native_handle() : -1; }

  /// Leaves new clients waiting in the backlog, as having no listener does.
  void pause() const noexcept {
    if (is_open()) state()->set_paused(true);
  }
  void resume() const noexcept {
    if (is_open()) state()->set_paused(false);
  }

  /// The next connection. It is cancelled if the server closes first.
  promise<stream> accept() const {
    return is_open() ? state()->accept() : rejected<stream>(get_loop(), errc::cancelled);
  }
};

// NOLINTEND(modernize-use-nodiscard)

}  // namespace rondo::inline RONDO_ABI
