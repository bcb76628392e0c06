#pragma once

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <initializer_list>

#include <rondo/base/on_exit.hpp>
#include <rondo/os/call.hpp>
#include <rondo/os/posix/process_wide.hpp>
#include <rondo/os/signal_listener.hpp>

namespace rondo::process_wide {

struct signal_record {
  chain<signal_listener> catchers;
  chain<signal_listener> mourners;
  void (*handler)(int) = nullptr;  // each shared library may have its own copy
  struct sigaction earlier{};
};

RONDO_PROCESS_WIDE constinit std::array<signal_record, NSIG> signal_records{};

}  // namespace rondo::process_wide

namespace rondo::inline RONDO_ABI::os {

/// The one handler of the process, and who listens to it. Any thread may use it.
class signals {
 public:
  /// A mourner does not catch the signal, but hears of one that is ending the process.
  enum class role : bool { catcher, mourner };

  static result<> add(signal_listener& listener, role as = role::catcher) {
    const int number = listener.signal_number;
    if (const char* const reason = why_not(number)) return error{std::errc::invalid_argument}.because(reason);
    const process_wide::handler_lock lock;
    (as == role::mourner ? record_of(number).mourners : record_of(number).catchers).add(listener);
    result<> installed = update_disposition(number);
    if (!installed) listener.unchain();
    return installed;
  }

  /// When this returns, no handler is using `listener`.
  static void remove(signal_listener& listener) noexcept {
    const process_wide::handler_lock lock;
    if (!listener.chained()) return;
    listener.unchain();
    (void)update_disposition(listener.signal_number);
  }

 private:
  static const char* why_not(int number) noexcept {
    if (number <= 0 || number >= NSIG) return "there is no such signal";
    if (number == SIGKILL || number == SIGSTOP) return "SIGKILL and SIGSTOP cannot be caught";
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
      if (number == fault) return "it reports a fault, which cannot wait for the loop";
    struct sigaction current{};
    return ::sigaction(number, nullptr, &current) != 0 ? "the C library keeps it for itself" : nullptr;
  }

  static process_wide::signal_record& record_of(int number) noexcept {
    return process_wide::signal_records[static_cast<std::size_t>(number)];
  }

  static struct sigaction disposition_of(int number) noexcept {
    struct sigaction current{};
    ::sigaction(number, nullptr, &current);
    return current;
  }

  static bool is_ours(int number) noexcept {
    const auto handler = record_of(number).handler;
    return handler != nullptr && disposition_of(number).sa_handler == handler;
  }

  /// A handler that other code has put in the place of this one is left there when the last listener goes.
  static result<> update_disposition(int number) noexcept {
    process_wide::signal_record& record = record_of(number);
    const bool installed = is_ours(number);
    const struct sigaction other = installed ? record.earlier : disposition_of(number);
    const bool wanted = record.catchers.newest != nullptr ||
                        (record.mourners.newest != nullptr && other.sa_handler == SIG_DFL);
    if (installed && !wanted) ::sigaction(number, &other, nullptr);
    if (installed || !wanted) return {};
    struct sigaction ours{};
    ours.sa_handler = record.handler = &handle;
    ours.sa_flags = SA_RESTART | SA_ONSTACK;
    sigfillset(&ours.sa_mask);
    return perform("sigaction", [&] { return ::sigaction(number, &ours, &record.earlier); });
  }

  static void tell(const process_wide::chain<signal_listener>& listeners) noexcept {
    for (const signal_listener* each = listeners.newest; each != nullptr; each = each->older)
      each->hear(*each);
  }

  static void handle(int number) noexcept {
    const detail::on_exit restore{[saved = errno] { errno = saved; }};
    const process_wide::handler_lock lock;
    const process_wide::signal_record& record = record_of(number);
    if (record.catchers.newest != nullptr) return tell(record.catchers);
    if (is_ours(number)) {
      tell(record.mourners);
      ::sigaction(number, &record.earlier, nullptr);
    }
    // It is blocked until this returns. A signal whose last listener has just left is not swallowed either.
    if (disposition_of(number).sa_handler == SIG_DFL) (void)::raise(number);
  }
};

}  // namespace rondo::inline RONDO_ABI::os
