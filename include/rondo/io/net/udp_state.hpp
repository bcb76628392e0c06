#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/async/promise.hpp>
#include <rondo/async/send_outcome.hpp>
#include <rondo/io/io_object.hpp>
#include <rondo/io/net/address.hpp>
#include <rondo/io/net/udp_transfer.hpp>
#include <rondo/io/wait_line.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// A datagram has arrived. Its bytes, of which there may be none, are valid during this call.
struct datagram {
  std::string_view bytes;
  address from;
  bool truncated = false;
};

}  // namespace event

namespace udp {

/// What `receive` brings. It is a plain value.
struct datagram {
  std::string bytes;
  address from;
  bool truncated = false;
};

}  // namespace udp

namespace detail {

struct udp_limits {
  std::size_t longest_received;
  std::size_t high_water_mark;
  std::size_t queue_limit;
};

/// The rules of a UDP socket. Each call changes some state and ends in `update`, which works out what to do
/// about it. Listeners are called only from `deliver_next` and `proceed`, one event at a time.
class udp_state : public io_emitter<event::datagram, event::drain> {
 public:
  udp_state(io_hub& hub, os::descriptor owned, const udp_limits& limits, family kind, bool connected) noexcept
      : io_emitter(hub),
        source_(owned.release(), io_descriptor::kind::socket),
        inbox_(hub.memory()),
        outbox_(hub.memory()),
        limits_(limits),
        sender_(source_.native, connected),
        is_ipv6_(kind == family::ipv6) {}

  [[nodiscard]] int native_handle() const noexcept { return source_.native; }
  [[nodiscard]] bool is_ipv6() const noexcept { return is_ipv6_; }
  [[nodiscard]] bool paused() const noexcept { return paused_; }
  [[nodiscard]] bool awaits_drain() const noexcept { return awaits_drain_; }
  [[nodiscard]] std::size_t queued() const noexcept { return outbox_.count(); }

  /// To its peer if `to` is null.
  send_status send(std::string_view bytes, const address* to) noexcept {
    const std::size_t weight = bytes.size() + datagram_queue::overhead;
    if (outbox_.weight() + weight > limits_.queue_limit) transmit();
    if (const result<> taken = enqueue(bytes, to, weight); !taken) [[unlikely]]
      return refuse(taken.error(), to);
    // The answers to a batch wait for its last datagram, and go out together.
    is_amid_batch() ? hub().flush_at_return(flush_) : hub().flush_soon(flush_);
    this_turn_ += weight;
    if (outbox_.weight() >= (std::min)(limits_.high_water_mark, batch_weight)) transmit();
    if (outbox_.weight() < limits_.high_water_mark && this_turn_ < most_in_a_turn)
      return send_status::accepted;
    awaits_drain_ = true;
    return send_status::congested;
  }

  void send_now() noexcept {
    transmit();
    update();
  }

  promise<udp::datagram> receive() { return receivers_.add<udp::datagram, to_copy>(*this); }

  void set_paused(bool wanted) noexcept {
    paused_ = wanted;
    update();
  }

  void listeners_changed() noexcept final { update(); }

 protected:
  ~udp_state() = default;

 private:
  static constexpr unsigned most_in_a_lap = 256;
  static constexpr unsigned most_untold = 64;
  static constexpr std::size_t batch_weight = 65536;
  static constexpr std::size_t most_in_a_turn = std::size_t{1} << 20U;  // loopback is never full

  template <class Base, auto Step>
  struct part : Base {
    template <class... Args>
    explicit part(udp_state& of, Args&&... args) noexcept
        : Base(std::forward<Args>(args)..., &act_on), socket(&of) {}
    static void act_on(operation& self, action what) {
      if (what == action::run) (static_cast<part&>(self).socket->*Step)();
    }

    udp_state* socket;
  };

  struct to_copy {
    explicit operator udp::datagram() const {
      return {std::string{seen->bytes}, seen->from, seen->truncated};
    }
    const event::datagram* seen;
  };

  struct untold_error : list_link {
    explicit untold_error(error cause) noexcept : what(std::move(cause)) {}
    error what;
  };

  RONDO_INLINE result<> enqueue(std::string_view bytes, const address* to, std::size_t weight) noexcept {
    if (to != nullptr && !os::is_ip(to->native())) return std::errc::address_family_not_supported;
    if (bytes.size() > (is_ipv6_ ? os::longest_ipv6_datagram : os::longest_ipv4_datagram))
      return std::errc::message_size;
    if (!outbox_.empty() && outbox_.weight() + weight > limits_.queue_limit)
      return std::errc::no_buffer_space;
    const os::endpoint peer = to != nullptr ? os::endpoint::of(to->native()) : os::endpoint{};
    return outbox_.push({peer, 1, static_cast<std::uint16_t>(bytes.size())}, bytes);
  }

  // A `drain` follows this too, so that whoever waits for one after any false result goes on.
  RONDO_COLD send_status refuse(const error& cause, const address* to) noexcept {
    tell_later(send_error(cause, to != nullptr ? *to : address{}));
    awaits_drain_ = true;
    update();
    return send_status::refused;
  }

  RONDO_COLD static error send_error(const error& cause, const address& to) noexcept {
    return naming(cause, "send", capture([&] { return to.to_string(); }).value_or(""));
  }

  void send_queued() noexcept {
    sender_.send(source_.native, outbox_, [this](const error& cause, const os::endpoint& to) {
      tell_later(send_error(cause, address{to.widened()}));
    });
  }

  void transmit() noexcept {
    if (writing_.started()) return;
    send_queued();
    if (!outbox_.empty()) hub().start(writing_);
  }

  void flush() noexcept {
    this_turn_ = 0;
    send_now();
  }

  /// False if the poller cannot watch the socket, which closes it.
  bool collect(io_request& request) noexcept {
    const io_outcome ready = hub().collect(request);
    if (!ready && !os::would_block(ready.error())) fail(naming(ready.error(), "poll"));
    return is_open();
  }

  void write_on() noexcept {
    const auto held = hold();
    if (collect(writing_)) send_now();
  }

  void read_batch() noexcept {
    if (landing_ == nullptr) {
      landing_ = or_null([this] { return hub().shared<landing_area>(); });
      if (landing_ != nullptr) landing_->join();
    }
    const result<> got = landing_ != nullptr ? landing_->receive(source_.native, hub().memory(), inbox_)
                                             : landing_area::receive_one(source_.native, inbox_);
    if (!got) tell_later(naming(got.error(), "receive"));
  }

  void deliver_next() {
    const auto held = hold();
    const on_exit afterwards{[this] { update(); }};
    if (reading_.started()) {
      if (!collect(reading_)) return;
      left_in_this_lap_ = most_in_a_lap;
      if (wants_input()) read_batch();
    }
    const bool delivers = !inbox_.empty() && wants_input();
    if (delivers && --left_in_this_lap_ != 0 && inbox_.count() > 1) {
      hub().go_on_with(reading_);
    } else if (flush_.linked()) {
      flush_.unlink();
      hub().flush_soon(flush_);
    }
    if (!delivers) return;
    const os::datagram_run first = inbox_.run(0);
    const std::size_t size = std::min<std::size_t>(first.size, limits_.longest_received);
    const event::datagram next{inbox_.bytes().substr(0, size), address{first.peer.widened()},
                               first.truncated || size < first.size};
    const on_exit delivered{[this] { inbox_.pop(1); }};
    to_copy kept{&next};
    receivers_.empty() ? emit(next) : receivers_.fulfil_first(&kept);
  }

  void tell_later(const error& what) noexcept {
    if (untold_count_ == most_untold) return;
    const result<untold_error*> made = hub().create<untold_error>(what);
    if (!made && spare_untold_.linked()) return;
    if (!made) spare_untold_.what = what;
    untold_.push_back(made ? **made : spare_untold_);
    ++untold_count_;
  }

  error take_untold() noexcept {
    untold_error& first = untold_.pop_front();
    error what = std::move(first.what);
    if (&first != &spare_untold_) unmake(hub().blocks(), first);
    --untold_count_;
    return what;
  }

  // Only once, or a peer could fill the log.
  RONDO_COLD void warn_once(const error& what) noexcept {
    if (!std::exchange(has_warned_, true)) (void)capture([&] { write_diagnostic(what.message().c_str()); });
  }

  [[nodiscard]] bool wants_input() noexcept {
    return !receivers_.empty() || (!paused_ && is_heard<event::datagram>());
  }
  [[nodiscard]] bool is_drain_due() const noexcept { return awaits_drain_ && outbox_.empty(); }
  [[nodiscard]] bool is_reading() const noexcept { return reading_.started() || reading_.linked(); }
  [[nodiscard]] bool is_amid_batch() const noexcept { return reading_.linked() && !reading_.started(); }

  void proceed() final {
    const auto held = hold();
    const on_exit afterwards{[this] { update(); }};
    if (!inbox_.empty() && !is_reading()) {
      left_in_this_lap_ = most_in_a_lap;
      hub().go_on_with(reading_);
    }
    // Errors and `drain` take turns, so that neither can starve the other.
    told_error_last_ = !untold_.empty() && !(told_error_last_ && is_drain_due());
    if (told_error_last_) {
      const error what = take_untold();
      is_heard<event::error>() ? emit(what) : warn_once(what);
    } else if (is_drain_due()) {
      awaits_drain_ = false;
      emit<event::drain>();
    }
  }

  void update() noexcept {
    if (!is_open()) return;
    const bool wanted = wants_input();
    if (wanted && !is_reading()) inbox_.empty() ? hub().start(reading_) : proceed_soon();
    if (!untold_.empty() || is_drain_due()) proceed_soon();
    set_active(wanted || !outbox_.empty());
  }

  // The inbox stays until the destructor, as a listener may be looking at it.
  void release() noexcept final {
    hub().forget(source_);
    reading_.unlink();
    flush_.unlink();
    send_queued();
    outbox_.pop(outbox_.count());
    const os::descriptor closed{std::exchange(source_.native, -1)};
    if (landing_ != nullptr) landing_->leave(hub().memory());
    while (!untold_.empty())
      if (const error what = take_untold(); !is_heard<event::error>()) warn_once(what);
    receivers_.reject_all(failure().value_or(errc::cancelled));
  }

  io_descriptor source_;
  part<io_request, &udp_state::deliver_next> reading_{*this, io_request::kind::wait_readable, source_};
  part<io_request, &udp_state::write_on> writing_{*this, io_request::kind::wait_writable, source_};
  part<operation, &udp_state::flush> flush_{*this};
  datagram_queue inbox_;  // at most one batch
  datagram_queue outbox_;
  wait_line receivers_;
  intrusive_list<untold_error> untold_;
  untold_error spare_untold_{errc::no_room};  // or a want of memory could not be told
  landing_area* landing_ = nullptr;
  udp_limits limits_;
  datagram_sender sender_;
  unsigned left_in_this_lap_ = 0;
  std::size_t this_turn_ = 0;
  unsigned char untold_count_ = 0;
  bool is_ipv6_;
  bool paused_ = false;
  bool awaits_drain_ = false;
  bool has_warned_ = false;
  bool told_error_last_ = false;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
