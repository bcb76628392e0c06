#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <rondo/core/timer_buckets.hpp>

namespace rondo::inline RONDO_ABI {

/// Keeps any number of timers, with exact deadlines, at constant cost to insert and cancel. It sorts them as
/// they come near, a part in each round, so that no one round sorts a crowd.
/// Only the loop's thread may use it.
class timer_wheel {
 public:
  /// Most timeouts are cancelled soon, so the newest are not filed until they are many or one of them is
  /// next.
  RONDO_INLINE void insert(task& timer) noexcept {
    if (timer.deadline < newest_.earliest) [[unlikely]] {
      newest_.earliest = timer.deadline;
      detail::lower(earliest_, timer.deadline);
    }
    newest_.timers.push_back(timer);
    if (--room_for_newest_ == 0) [[unlikely]]
      file_newest();
  }

  /// It may be false for a while after the last timer was cancelled.
  [[nodiscard]] bool empty() const noexcept { return earliest_ == detail::never; }

  /// No timer is due before this. It is exact unless there are many. The round must be over.
  [[nodiscard]] detail::ticks next_deadline() noexcept {
    for (;; file_newest()) {
      settle(buckets_.look_into(buckets_.first()));
      if (empty() || earliest_ != newest_.earliest) return earliest_;
    }
  }

  /// Starts a round of the timers that are due at `now`. Those inserted from here on are not part of it.
  /// A round that was cut short goes on with it. False if there is nothing to do.
  bool open(detail::ticks now) noexcept {
    if (now < earliest_ && now < buckets_.next_era() && far_.lanes_in_use == 0) return false;
    if (newest_.earliest <= now) file_newest();
    if (!due_.empty() && overdue_.earliest < due_.front().deadline) {  // what was left over must make way
      due_.append(admitted_.timers);
      admitted_.timers.append(due_);
    }
    admitted_.timers.append(overdue_.timers);
    detail::lower(admitted_.earliest, std::exchange(overdue_.earliest, detail::never));
    if (now > opened_) opened_ = now;  // never behind the cursor, even with a faulty clock
    turns_ahead_ = turns_ahead_a_round;
    return true;
  }

  /// Does a bounded part of the search for the next timer of this round. True if more of it is left.
  [[nodiscard]] RONDO_INLINE bool sort_some() noexcept {
    return due_.empty() && find_due() == found::not_yet;
  }

  /// True while the round is not over.
  [[nodiscard]] RONDO_INLINE bool has_due() noexcept {
    while (due_.empty())
      if (find_due() == found::nothing) return false;
    return true;
  }
  [[nodiscard]] task& take_due() noexcept { return due_.pop_front(); }

  /// Timers free their slots in no order, so taking them again waits for memory each time. Each freed slot
  /// is left the address of one that was freed a little before it, and `reuse` fetches that ahead.
  void fired(task& timer) noexcept {
    const task* const earlier = std::exchange(recently_fired_[fired_++ % recently_fired_.size()], &timer);
    if (timer.live() || earlier == nullptr) return;
    timer.period = holds_address;
    timer.deadline = reinterpret_cast<std::intptr_t>(earlier);
  }

  /// Before a new timer's deadline is set.
  RONDO_INLINE static void reuse(const task& slot) noexcept {
    if (slot.period == holds_address) [[unlikely]]
      detail::prefetch<sizeof(task) + sizeof(void*)>(
          reinterpret_cast<const void*>(static_cast<std::intptr_t>(slot.deadline)));
  }

 private:
  using buckets = detail::timer_buckets;
  enum class found : unsigned char { nothing, some, not_yet };

  /// Timers in the order of arming. `earliest` may be that of one that has been cancelled.
  struct unsorted {
    buckets::lane timers;
    detail::ticks earliest = detail::never;
  };

  static constexpr detail::ticks holds_address = -2;  // no timer has this period
  static constexpr unsigned long_batch = 8192;        // filing it takes some tens of microseconds
  static constexpr unsigned short_batch = 32;
  static constexpr unsigned short_batches_in_a_row = 4096;
  static constexpr std::size_t moves_a_turn = 512;
  static constexpr unsigned turns_ahead_a_round = 16;  // at 60 rounds a second, 34,000,000 timers an era

  RONDO_NOINLINE void file_newest() noexcept {
    unsigned filed = 0;
    newest_.timers.hand_out([&](task& timer) RONDO_INLINE_LAMBDA {
      ++filed;
      if (timer.deadline > opened_) [[likely]] {
        buckets_.push_back(timer);
      } else {
        detail::lower(overdue_.earliest, timer.deadline);
        overdue_.timers.push_back(timer);
      }
    });
    newest_.earliest = detail::never;
    // While most of them last, waiting only lets them leave the cache.
    if (filed > long_batch / 2)
      short_batches_ = short_batches_in_a_row;
    else if (short_batches_ != 0)
      --short_batches_;
    room_for_newest_ = short_batches_ != 0 ? short_batch : long_batch;
  }

  /// One turn of the search: adds the timers of the next deadline in this round to `due_`.
  RONDO_NOINLINE found find_due() noexcept {
    for (std::size_t allowance = moves_a_turn;;) {
      if (!buckets_.file(near_, allowance)) return found::not_yet;
      if (!admitted_.timers.empty()) [[unlikely]] {
        if (!admit(allowance)) return found::not_yet;
        continue;
      }
      if (far_.earliest <= opened_ && !buckets_.file(far_, allowance)) return found::not_yet;

      const std::size_t first = buckets_.first();
      buckets::lane* const ready = first != buckets::none ? buckets_.sorted(first) : nullptr;
      const detail::ticks earliest = buckets_.earliest_in(first);
      if (earliest <= opened_ && ready != nullptr) return due_.append(*ready), found::some;
      if (earliest <= opened_ || opened_ >= buckets_.next_era())
        buckets_.move_to(earliest < opened_ ? earliest : opened_, near_, far_);
      else if (far_.lanes_in_use == 0 || turns_ahead_ == 0)
        return settle(earliest), found::nothing;
      else if (!buckets_.file(far_, allowance))
        return --turns_ahead_, found::not_yet;
    }
  }

  /// True if none is left.
  RONDO_NOINLINE bool admit(std::size_t& allowance) noexcept {
    buckets_.make_room_for(std::exchange(admitted_.earliest, detail::never), near_);
    for (; allowance != 0 && !admitted_.timers.empty(); --allowance)
      buckets_.push_back_overdue(admitted_.timers.pop_front());
    return admitted_.timers.empty();
  }

  void settle(detail::ticks earliest_filed) noexcept {
    earliest_ = earliest_filed;
    detail::lower(earliest_, far_.earliest);
    if (!overdue_.timers.empty()) detail::lower(earliest_, overdue_.earliest);
    detail::lower(earliest_, newest_.earliest);
  }

  detail::ticks earliest_ = detail::never;
  detail::ticks opened_ = detail::long_ago;  // the time of the last round
  unsorted newest_;
  unsigned room_for_newest_ = long_batch;
  unsigned short_batches_ = 0;
  buckets::lane due_;
  unsorted overdue_;   // for a time that a round had passed, so for the next round
  unsorted admitted_;  // those of them that are in this one
  buckets::unfiled near_;
  buckets::unfiled far_;
  unsigned turns_ahead_ = 0;
  std::size_t fired_ = 0;
  std::array<const task*, 16> recently_fired_{};
  buckets buckets_;
};

}  // namespace rondo::inline RONDO_ABI
