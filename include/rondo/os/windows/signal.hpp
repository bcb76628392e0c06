#pragma once

#include <csignal>

#include <rondo/os/signal_listener.hpp>
#include <rondo/os/windows/descriptor.hpp>
#include <rondo/os/windows/process_wide.hpp>

namespace rondo::process_wide {

RONDO_PROCESS_WIDE constinit chain<signal_listener> signal_listeners;
RONDO_PROCESS_WIDE void (*before_fatal_signal)() noexcept = nullptr;

}  // namespace rondo::process_wide

namespace rondo::inline RONDO_ABI::os {

/// A console's events as signals: Ctrl-C is SIGINT, Ctrl-Break is SIGBREAK, and the closing of its window
/// is SIGTERM. Any thread may use it.
class signals {
 public:
  static result<> add(signal_listener& listener) {
    const int number = listener.signal_number;
    if (number != SIGINT && number != SIGBREAK && number != SIGTERM)
      return not_supported("not supported: Windows has only SIGINT, SIGBREAK and SIGTERM");
    if (result<> installed = install(); !installed) return installed;
    const process_wide::handler_lock lock;
    process_wide::signal_listeners.add(listener);
    return {};
  }

  /// When this returns, no handler is using `listener`.
  static void remove(signal_listener& listener) noexcept {
    const process_wide::handler_lock lock;
    listener.unchain();
  }

  /// The handler stays, and passes on what nobody listens for. Taking it away would wait for it to return.
  static result<> install() noexcept {
    static const result<> installed = ::SetConsoleCtrlHandler(&handle, TRUE) != 0 ? result<>{} : last_error();
    return installed;
  }

 private:
  static bool tell(int number) noexcept {
    const process_wide::handler_lock lock;
    bool heard = false;
    for (const auto* each = process_wide::signal_listeners.newest; each != nullptr; each = each->older)
      if (each->signal_number == number) each->hear(*each), heard = true;
    if (!heard && process_wide::before_fatal_signal != nullptr) process_wide::before_fatal_signal();
    return heard;
  }

  static BOOL WINAPI handle(DWORD event) noexcept {
    if (event == CTRL_LOGOFF_EVENT) return FALSE;  // a service hears of every user's
    const int number = event == CTRL_C_EVENT ? SIGINT : event == CTRL_BREAK_EVENT ? SIGBREAK : SIGTERM;
    if (!tell(number)) return FALSE;
    // The system ends the process when this returns, or else after a few seconds.
    if (number == SIGTERM) ::Sleep(INFINITE);
    return TRUE;
  }
};

}  // namespace rondo::inline RONDO_ABI::os
