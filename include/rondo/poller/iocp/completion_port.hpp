#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <span>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/os/windows/timer.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What arrives at a completion port. The loop's thread calls `arrived`, which a socket's poll lacks.
struct port_packet : OVERLAPPED {
  void (*arrived)(port_packet&) noexcept = nullptr;
};

/// Has the system's thread pool post a packet when a handle is signalled, which a port cannot wait for.
/// Destroying it stops it.
class signal_relay {
 public:
  signal_relay() = default;
  signal_relay(const signal_relay&) = delete;
  signal_relay& operator=(const signal_relay&) = delete;
  ~signal_relay() { stop(); }

  /// Without a packet it only wakes the port, and does so each time.
  result<> start(HANDLE object, HANDLE port, port_packet* packet) noexcept {
    port_ = port;
    packet_ = packet;
    const ULONG flags = WT_EXECUTEINWAITTHREAD | (packet != nullptr ? WT_EXECUTEONLYONCE : 0U);
    HANDLE made = nullptr;
    result<> registered = os::check("RegisterWaitForSingleObject", [&] {
      return ::RegisterWaitForSingleObject(&made, object, &relay, this, INFINITE, flags);
    });
    if (registered) wait_ = made;
    return registered;
  }

  [[nodiscard]] bool started() const noexcept { return wait_ != nullptr; }
  [[nodiscard]] bool has_fired() const noexcept { return fired_.load(std::memory_order_acquire); }

  /// True if it had fired. Its packet may still be in the port.
  bool stop() noexcept {
    if (started()) (void)::UnregisterWaitEx(std::exchange(wait_, nullptr), INVALID_HANDLE_VALUE);
    return fired_.exchange(false, std::memory_order_acquire);
  }

 private:
  static void NTAPI relay(void* context, BOOLEAN /*timed_out*/) noexcept {
    auto& self = *static_cast<signal_relay*>(context);
    self.fired_.store(true, std::memory_order_release);
    ::PostQueuedCompletionStatus(self.port_, 0, 0, self.packet_);
  }

  HANDLE wait_ = nullptr;
  HANDLE port_ = nullptr;
  port_packet* packet_ = nullptr;
  std::atomic<bool> fired_{false};
};

/// A port that sleeps for as long as it is asked to, not to the system's next tick.
class completion_port {
 public:
  static constexpr ULONG_PTR from_driver = 1;

  RONDO_NOINLINE completion_port()
      : port_(opened(os::open_native(
                         "CreateIoCompletionPort",
                         [] { return ::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, MAXLONG); }),
                     "CreateIoCompletionPort")),
        timer_(opened(os::open_timer(), "CreateWaitableTimerEx")) {}

  [[nodiscard]] HANDLE native() const noexcept { return os::as_handle(port_); }

  void wake() const noexcept { ::PostQueuedCompletionStatus(native(), 0, 0, nullptr); }

  /// Calls `found` with each packet, and whether it has the key `from_driver`.
  void wait(std::chrono::nanoseconds timeout, std::invocable<port_packet&, bool> auto found) {
    if (timeout.count() > 0 && timeout != (std::chrono::nanoseconds::max)()) set_alarm(timeout);
    std::array<OVERLAPPED_ENTRY, batch> entries;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    ULONG count = 0;
    if (::GetQueuedCompletionStatusEx(native(), entries.data(), batch, &count,
                                      timeout.count() > 0 ? INFINITE : 0, FALSE) == 0) {
      if (::GetLastError() != WAIT_TIMEOUT) os::raise_last_error("GetQueuedCompletionStatusEx");
      return;
    }
    for (const OVERLAPPED_ENTRY& entry : std::span{entries.data(), count})
      if (entry.lpOverlapped != nullptr)
        found(static_cast<port_packet&>(*entry.lpOverlapped), entry.lpCompletionKey == from_driver);
  }

 private:
  static constexpr ULONG batch = 256;

  RONDO_NOINLINE static os::descriptor opened(result<os::descriptor> made, const char* call) {
    if (!made) made.error().during(call).raise();
    return *std::move(made);
  }

  void set_alarm(std::chrono::nanoseconds timeout) {
    if (!alarm_.started())
      if (const result<> started = alarm_.start(os::as_handle(timer_), native(), nullptr); !started)
        started.error().during("RegisterWaitForSingleObject").raise();
    os::set_timer(timer_, timeout);
  }

  os::descriptor port_;
  os::descriptor timer_;
  signal_relay alarm_;
};

}  // namespace rondo::inline RONDO_ABI::detail
