#pragma once

#include <atomic>
#include <cstdint>

#include <rondo/core/arrivals.hpp>
#include <rondo/core/handle.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

/// The part of a notifier that other threads touch. For as long as the loop lives it stays a cell, or reads
/// as zeros, so a signal may race with `cancel`.
struct notifier_cell : arrival {
  std::atomic<void (*)(notifier_cell&, std::uintptr_t generation) noexcept> signal{nullptr};
};

/// By a pointer that was read from a cell. Only an operating system discards pages.
constexpr bool is_discarded(auto* pointer) noexcept { return RONDO_HOSTED && pointer == nullptr; }

}  // namespace detail

/// A wake-up made in advance. Any thread, signal handler or interrupt may call `notify`; the rest is for
/// the loop's thread. It must not be used after the loop is gone. Destroying it cancels nothing.
class notifier : public detail::basic_handle<notifier> {
 public:
  notifier() = default;
  notifier(task& named, detail::notifier_cell& cell, std::uintptr_t generation) noexcept
      : basic_handle(named), cell_(&cell), cell_generation_(generation) {}

  /// Has the callback run in the poll phase: once for any number of calls since the loop last polled.
  /// It never fails, blocks or allocates.
  void notify() const noexcept {
    if (cell_ == nullptr) return;
    const auto signal = cell_->signal.load(std::memory_order_relaxed);
    if (!detail::is_discarded(signal)) signal(*cell_, cell_generation_);
  }

 private:
  detail::notifier_cell* cell_ = nullptr;
  std::uintptr_t cell_generation_ = 0;
};

}  // namespace rondo::inline RONDO_ABI
