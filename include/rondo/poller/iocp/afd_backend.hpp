#pragma once

#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include <rondo/base/chrono.hpp>
#include <rondo/base/list.hpp>
#include <rondo/os/windows/afd.hpp>
#include <rondo/poller/iocp/completion_port.hpp>
#include <rondo/poller/iocp/numbered.hpp>
#include <rondo/poller/readiness_poller.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Tells when sockets are ready. Each has one poll at a time, as the driver confuses two. A poll reports
/// once, and is made anew at the next wait. Destroying this waits for the driver to let go of them all.
class afd_backend {
 public:
  afd_backend() = default;
  afd_backend(const afd_backend&) = delete;
  afd_backend& operator=(const afd_backend&) = delete;
  ~afd_backend() {
    for (const os::descriptor& driver : drivers_) ::CancelIoEx(os::as_handle(driver), nullptr);
    while (!with_driver_.empty())
      port_.wait((std::chrono::nanoseconds::max)(), [](port_packet& packet, bool is_poll) {
        if (is_poll) static_cast<socket_poll&>(packet).unlink();
      });
  }

  result<> watch(io_descriptor& source, unsigned wanted) noexcept {
    socket_poll* const before = source.watched != 0 ? &polls_[source.place] : nullptr;
    if (wanted != 0 && before != nullptr && (before->asked == 0 || (wanted & ~before->asked) == 0)) return {};
    if (wanted != 0) {
      const result<int> base = before != nullptr ? before->base : os::afd::base_of(source.native);
      const result<unsigned> number = base ? take_poll() : base.error();
      if (!number) return as_errno(number.error());
      socket_poll& made = polls_[*number];
      made.source = &source;
      made.base = *base;
      made.number = *number;
      source.place = *number & io_descriptor::last_place;
      due_.push_back(made);
    }
    if (before != nullptr) abandon(*before);
    return {};
  }

  void wait(std::chrono::nanoseconds timeout, std::invocable<io_descriptor&, unsigned> auto found) {
    intrusive_list<socket_poll> waiting;
    for (waiting.append(due_); !waiting.empty();) {
      socket_poll& next = waiting.pop_front();
      const result<> made = submit(next);
      if (made) continue;
      timeout = {};
      due_.push_back(next);
      found(*next.source, both | (os::is_socket(next.base) ? 0 : readiness::not_open));
    }
    port_.wait(timeout, [&](port_packet& packet, bool is_poll) {
      if (!is_poll) return packet.arrived(packet);
      auto& answered = static_cast<socket_poll&>(packet);
      answered.unlink();
      answered.asked = 0;
      if (answered.source == nullptr) return polls_.give_back(answered.number);
      due_.push_back(answered);
      found(*answered.source, answered.ready());
    });
  }

  void wake() noexcept { port_.wake(); }

  [[nodiscard]] HANDLE port() const noexcept { return port_.native(); }

 private:
  static constexpr unsigned both = readiness::readable | readiness::writable;
  static constexpr ULONG broken = os::afd::aborted | os::afd::closed_here | os::afd::connect_failed;
  static constexpr ULONG readable = os::afd::has_data | os::afd::can_accept | os::afd::peer_ended | broken;
  static constexpr ULONG writable = os::afd::has_room | broken;
  static constexpr unsigned polls_of_a_driver = 256;  // cancelling one searches all that its handle has

  struct socket_poll : port_packet, list_link {
    [[nodiscard]] unsigned ready() const noexcept {
      const ULONG events = Internal == 0 && info.sockets != 0 ? info.events : 0;
      return ((events & readable) != 0 ? readiness::readable : 0) |
             ((events & writable) != 0 ? readiness::writable : 0);
    }

    os::afd::poll_info info;
    io_descriptor* source = nullptr;  // null once it is abandoned
    int base = -1;
    unsigned number = 0;
    unsigned asked = 0;  // while the driver has it
  };

  static error as_errno(const error& any) noexcept {
    return any.code().category() == std::generic_category() ? any : std::errc::io_error;
  }

  result<unsigned> take_poll() noexcept {
    const result<unsigned> number = polls_.take();
    if (!number || *number / polls_of_a_driver < drivers_.size()) return number;
    result<os::descriptor> driver = os::afd::open(port(), completion_port::from_driver);
    const result<> kept = driver ? capture([&] { drivers_.push_back(*std::move(driver)); }) : driver.error();
    if (kept) return number;
    polls_.give_back(*number);
    return kept.error();
  }

  [[nodiscard]] const os::descriptor& driver_of(const socket_poll& poll) const noexcept {
    return drivers_[poll.number / polls_of_a_driver];
  }

  result<> submit(socket_poll& poll) noexcept {
    const unsigned wanted = poll.source->watched;
    poll.info = {.socket = os::as_handle(poll.base),
                 .events = ((wanted & readiness::readable) != 0 ? readable : 0) |
                           ((wanted & readiness::writable) != 0 ? writable : 0)};
    result<> made = os::afd::poll(driver_of(poll), poll.info, poll);
    if (made) poll.asked = wanted, with_driver_.push_back(poll);
    return made;
  }

  void abandon(socket_poll& poll) noexcept {
    poll.source = nullptr;
    if (poll.asked != 0) return (void)::CancelIoEx(os::as_handle(driver_of(poll)), &poll);
    poll.unlink();
    polls_.give_back(poll.number);
  }

  completion_port port_;
  numbered<socket_poll> polls_;
  std::vector<os::descriptor> drivers_;
  intrusive_list<socket_poll> due_;
  intrusive_list<socket_poll> with_driver_;
};

}  // namespace rondo::inline RONDO_ABI::detail
