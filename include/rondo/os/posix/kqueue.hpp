#pragma once

#include <rondo/os/system.hpp>

#if RONDO_OS_KQUEUE

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <sys/types.h>

#include <rondo/base/chrono.hpp>
// Some BSDs need the header above first.
#include <sys/event.h>

#include <rondo/os/descriptor.hpp>
#include <rondo/os/posix/new_descriptor.hpp>
#include <rondo/os/posix/time.hpp>

namespace rondo::inline RONDO_ABI::os {

using kernel_event = struct kevent;

/// The members' types differ between the systems.
inline kernel_event make_event(int subject, short filter, unsigned short action, unsigned notes = 0,
                               std::int64_t data = 0, void* owner = nullptr) noexcept {
  kernel_event made{};
  made.ident = static_cast<std::uintptr_t>(subject);
  made.filter = static_cast<decltype(made.filter)>(filter);
  made.flags = action;
  made.fflags = notes;
  made.data = data;
  made.udata = owner;
  return made;
}

/// A kqueue. One thread at a time may use it, and a forked child does not have it. Destroying it closes it.
class kernel_queue {
 public:
  static constexpr int batch_size = 256;
  using batch = std::array<kernel_event, batch_size>;

  static result<kernel_queue> open() noexcept {
    result<descriptor> opened = open_with("kqueue", [] { return with_flags(::kqueue(), 0); });
    if (!opened) return opened.error();
    return kernel_queue{*std::move(opened)};
  }

  /// Readable while an event is waiting.
  [[nodiscard]] int native() const noexcept { return queue_.native(); }
  [[nodiscard]] descriptor into_descriptor() && noexcept { return std::move(queue_); }

  [[nodiscard]] result<> apply(const kernel_event& change) const noexcept {
    return perform("kevent", [&] { return ::kevent(native(), &change, 1, nullptr, 0, nullptr); });
  }

  /// Applies `change`, if any, and waits. If the change fails, it comes back at once with EV_ERROR.
  /// `max()` is for ever, and a signal ends the wait with no events.
  result<std::span<kernel_event>> wait(batch& room, std::chrono::nanoseconds timeout,
                                       const kernel_event* change = nullptr) const noexcept {
    const timespec limit = to_timespec(timeout.count());
    const int count = ::kevent(native(), change, change != nullptr ? 1 : 0, room.data(), batch_size,
                               timeout != (std::chrono::nanoseconds::max)() ? &limit : nullptr);
    if (count < 0 && errno != EINTR) return error_number(errno);
    return std::span{room}.first(count > 0 ? static_cast<std::size_t>(count) : 0);
  }

 private:
  explicit kernel_queue(descriptor queue) noexcept : queue_(std::move(queue)) {}

  descriptor queue_;
};

}  // namespace rondo::inline RONDO_ABI::os

#endif
