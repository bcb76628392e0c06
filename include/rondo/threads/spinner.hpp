#pragma once

#include <concepts>

#include <rondo/base/chrono.hpp>
#include <rondo/os/thread.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Waits briefly for another thread, which is far cheaper than sleeping if the answer comes soon.
/// Each spin in vain doubles the number that are skipped.
class spinner {
 public:
  /// Whether to spin this time.
  [[nodiscard]] bool pays() noexcept {
    if (skips_left_ == 0) return has_company();
    --skips_left_;
    return false;
  }

  /// False if `limit` passed first.
  bool spin_until(std::chrono::nanoseconds limit, std::predicate auto done) noexcept {
    const bool in_time = spin(limit, done);
    penalty_ = in_time ? 0 : (2 * penalty_ + 1) & most_skips;
    skips_left_ = penalty_ / 2;
    return in_time;
  }

  /// A reader that chases a writer item by item takes the cache line from it each time.
  void let_batch_grow() noexcept {
    if (has_company()) spin(batch_pause, [] { return false; });
  }

 private:
  using clock = std::chrono::steady_clock;

  static constexpr unsigned most_skips = 255;
  static constexpr std::chrono::microseconds batch_pause{2};
  static constexpr std::chrono::microseconds patience{4};
  static constexpr std::chrono::microseconds lonely_yield{1};  // a longer one has run another thread

  bool spin(std::chrono::nanoseconds limit, std::predicate auto done) noexcept {
    for (const clock::time_point start = clock::now(); goes_on(start, limit);)
      for (int look = 0; look < 16; ++look) {
        if (done()) return true;
        os::relax();
      }
    return false;
  }

  RONDO_NOINLINE bool goes_on(clock::time_point start, std::chrono::nanoseconds limit) noexcept {
    const clock::time_point now = clock::now();
    if (now - start >= limit) return false;
    if (crowded_ || now - start >= patience) {  // the other thread may be waiting for this very core
      os::yield();
      crowded_ = clock::now() - now > lonely_yield;
    }
    return true;
  }

  bool has_company() noexcept {
    if (cores_ == 0) cores_ = os::usable_cores();
    return cores_ > 1;
  }

  unsigned cores_ = 0;
  unsigned penalty_ = 0;
  unsigned skips_left_ = 0;
  bool crowded_ = false;
};

}  // namespace rondo::inline RONDO_ABI::detail
