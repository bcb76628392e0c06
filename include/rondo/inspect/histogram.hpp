#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <rondo/base/chrono.hpp>
#include <rondo/base/duration.hpp>

namespace rondo::inline RONDO_ABI {

/// Durations, counted in fixed memory. It is a plain value.
class histogram {
 public:
  using duration = std::chrono::nanoseconds;

  void add(duration sample) noexcept {
    sample = (std::max)(sample, duration::zero());
    ++bins_[bin_of(static_cast<std::uint64_t>(sample.count()))];
    ++count_;
    sum_ = detail::saturating_add(sum_, sample.count());
    longest_ = (std::max)(longest_, sample);
  }

  [[nodiscard]] std::int64_t count() const noexcept { return count_; }
  [[nodiscard]] duration longest() const noexcept { return longest_; }
  [[nodiscard]] duration mean() const noexcept { return duration{count_ != 0 ? sum_ / count_ : 0}; }

  /// The duration that `percent` of the samples do not exceed, overstated by at most a sixteenth.
  [[nodiscard]] duration percentile(double percent) const noexcept {
    const std::int64_t wanted =
        std::max<std::int64_t>(detail::round_up(percent * static_cast<double>(count_) / 100), 1);
    std::int64_t seen = 0;
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
      seen += bins_[bin];
      if (seen >= wanted) return (std::min)(duration{static_cast<duration::rep>(last_in(bin))}, longest_);
    }
    return longest_;
  }

 private:
  // Each power of two is split into `steps` bins.
  static constexpr unsigned step_bits = 4;
  static constexpr std::size_t steps = 1U << step_bits;

  static std::size_t bin_of(std::uint64_t value) noexcept {
    const auto shift = static_cast<std::size_t>(63 - std::countl_zero(value | steps)) - step_bits;
    return shift * steps + static_cast<std::size_t>(value >> shift);
  }

  static std::uint64_t last_in(std::size_t bin) noexcept {
    const std::size_t shift = bin < steps ? 0 : bin / steps - 1;
    return (static_cast<std::uint64_t>(bin - shift * steps + 1) << shift) - 1;
  }

  std::array<std::int64_t, (64 - step_bits) * steps> bins_{};
  std::int64_t count_ = 0;
  std::int64_t sum_ = 0;
  duration longest_{};
};

}  // namespace rondo::inline RONDO_ABI
