#pragma once

#include <cerrno>
#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include <poll.h>

#include <rondo/base/chrono.hpp>
#include <rondo/core/host_wait.hpp>
#include <rondo/os/posix/wake_pipe.hpp>
#include <rondo/poller/readiness_poller.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

/// Its constructor raises an error if the process is out of descriptors.
/// It is a template only so that programs with another poller do not compile it.
template <std::same_as<pollfd> Entry>
class poll_backend {
 public:
  result<> watch(io_descriptor& source, unsigned wanted) noexcept {
    if (source.watched == 0)
      if (result<> added = add(source); !added) return added;
    entries_[source.place].events = static_cast<short>(((wanted & readiness::readable) != 0 ? POLLIN : 0) |
                                                       ((wanted & readiness::writable) != 0 ? POLLOUT : 0));
    if (wanted == 0) remove(source.place);
    return {};
  }

  void wait(std::chrono::nanoseconds timeout, std::invocable<io_descriptor&, unsigned> auto found) {
    Entry alone = bell_entry();
    const std::span entries = entries_.empty() ? std::span{&alone, 1} : std::span{entries_};
    const int count = ::poll(entries.data(), static_cast<nfds_t>(entries.size()),
                             host_wait{.timeout = timeout}.timeout_milliseconds());
    if (count < 0 && errno != EINTR) os::raise_last_error("poll");
    if (count <= 0) return;
    if (entries.front().revents != 0) bell_.silence();
    for (std::size_t place = 1; place < entries_.size();) {
      io_descriptor& source = *sources_[place];
      if (const short events = entries_[place].revents; events != 0) found(source, readiness_of(events));
      if (source.watched != 0) ++place;  // or else the last entry has moved here
    }
  }

  void wake() noexcept { bell_.ring(); }

 private:
  static unsigned readiness_of(short events) noexcept {
    const bool broken = (events & (POLLERR | POLLHUP | POLLNVAL)) != 0;
    return (broken || (events & POLLIN) != 0 ? readiness::readable : 0) |
           (broken || (events & POLLOUT) != 0 ? readiness::writable : 0) |
           ((events & POLLNVAL) != 0 ? readiness::not_open : 0);
  }

  [[nodiscard]] pollfd bell_entry() const noexcept { return {bell_.native(), POLLIN, 0}; }

  result<> add(io_descriptor& source) noexcept {
    if (source.native < 0) return os::error_number(EBADF);  // which poll would skip in silence
    if (entries_.size() == entries_.capacity())
      if (!capture([this] { grow(); })) return os::error_number(ENOMEM);
    place(source, entries_.size());
    entries_.push_back({source.native, 0, 0});
    sources_.push_back(&source);
    return {};
  }

  // The bell joins the first descriptor, so that constructing a loop allocates nothing.
  void grow() {
    const std::size_t room = 2 * entries_.size() + 16;
    sources_.reserve(room);
    entries_.reserve(room);
    if (!entries_.empty()) return;
    entries_.push_back(bell_entry());
    sources_.push_back(nullptr);
  }

  void remove(std::size_t gap) noexcept {
    entries_[gap] = entries_.back();
    sources_[gap] = sources_.back();
    place(*sources_[gap], gap);
    entries_.pop_back();
    sources_.pop_back();
  }

  static void place(io_descriptor& source, std::size_t index) noexcept {
    source.place = index & io_descriptor::last_place;
  }

  os::wake_pipe bell_ = os::wake_pipe::open_or_raise();
  std::vector<Entry> entries_;
  std::vector<dependent_on<io_descriptor*, Entry>> sources_;  // of the entries
};

}  // namespace detail

/// The poller for any POSIX system. It holds two descriptors, and rounds each sleep up to a millisecond.
using poll_poller = readiness_poller<detail::poll_backend<pollfd>>;

}  // namespace rondo::inline RONDO_ABI
