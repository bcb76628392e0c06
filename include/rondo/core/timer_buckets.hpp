#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <rondo/core/task.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Lists of timers, each for a range of deadlines, and the narrower the nearer to a cursor.
///
/// A timer is filed under the highest digit in which its deadline differs from the cursor, so the buckets are
/// in order. Moving the cursor into one takes its timers out, and each is filed again under a lower digit:
/// a stable radix sort. Cancelling just unlinks, so a bucket's earliest deadline may be out of date, but is
/// never late.
///
/// Time is cut into eras of 2^36 ticks, 69 seconds in nanoseconds. The buckets come in rows of 64:
///
///   0      before the cursor: one bucket a bit, measured from a second cursor
///   1-5    the lower five base-64 digits
///   6, 7   the sixth digit, for even and odd eras: the cursor's and the next
///   8      later eras: base-8 digits, measured from the next era
///
/// So a crowd of timers leaves the last row a whole era before any of them is due.
class timer_buckets {
 public:
  using lane = intrusive_list<task>;

  /// Walking a long list waits for memory at every step. So a wide bucket is several lists, its lanes, which
  /// are walked side by side and from both ends. Equal deadlines share a lane.
  static constexpr std::size_t most_lanes = 4;

  /// Timers that have been taken out. They are older than any with the same deadline that is filed.
  struct unfiled {
    std::array<lane, most_lanes> lanes;
    std::size_t lanes_in_use = 0;
    ticks earliest = never;
  };

  static constexpr std::size_t row = 64;
  static constexpr std::size_t none = 9 * row;

  RONDO_NOINLINE timer_buckets() noexcept { earliest_.fill(never); }

  /// For a deadline that is not before the cursor.
  RONDO_INLINE void push_back(task& timer) noexcept {
    const place chosen = place_for(timer.deadline);
    if (timer.deadline < earliest_[chosen.bucket]) [[unlikely]]
      occupy(chosen.bucket, timer.deadline);
    chosen.list.push_back(timer);
  }

  /// For any deadline that `make_room_for` has allowed.
  void push_back_overdue(task& timer) noexcept {
    const place chosen = find_place(timer.deadline);
    occupy(chosen.bucket, timer.deadline);
    chosen.list.push_back(timer);
  }

  /// Allows deadlines from `time` on, however far before the cursor that is.
  void make_room_for(ticks time, unfiled& displaced) noexcept {
    if (time >= cursor_ || time >= past_cursor_) return;
    past_cursor_ = time;
    for (std::uint64_t bits = occupied_[0]; bits != 0; bits &= bits - 1)
      take_out(static_cast<std::size_t>(std::countr_zero(bits)), displaced);
  }

  /// Files at most `allowance` timers, which it counts down. True if none is left.
  bool file(unfiled& from, std::size_t& allowance) noexcept {
    std::array<const list_link*, most_lanes> scouts{};
    while (from.lanes_in_use != 0) {
      if (allowance < most_lanes) return false;
      const std::size_t before = allowance;
      for (std::size_t which = 0; which < from.lanes_in_use; ++which) {
        lane& rest = from.lanes[which];
        if (rest.empty()) continue;
        scouts[which] = scouts[which] != nullptr ? scouts[which]->next : &rest.front();
        prefetch<sizeof(task)>(scouts[which]);
        task& timer = rest.pop_back();
        prefetch<sizeof(task)>(timer.previous);
        const place chosen = any_place_for(timer.deadline);
        occupy(chosen.bucket, timer.deadline);
        chosen.list.push_front(timer);
        --allowance;
      }
      if (allowance == before) from.lanes_in_use = 0;
    }
    from.earliest = never;
    return true;
  }

  /// The earliest bucket that holds a timer, or `none`.
  RONDO_NOINLINE std::size_t first() noexcept {
    const std::size_t in_odd_era = (bits_of(cursor_) >> era_bits) % 2;
    for (std::size_t nth = 0; nth < occupied_.size(); ++nth) {
      const std::size_t at = nth / 2 == even_era_row / 2 ? nth ^ in_odd_era : nth;
      for (std::uint64_t& bits = occupied_[at]; bits != 0; bits &= bits - 1) {
        const std::size_t bucket = at * row + static_cast<std::size_t>(std::countr_zero(bits));
        for (std::size_t which = 0; which < lanes_in(bucket); ++which)
          if (!lane_at(bucket, which).empty()) return bucket;
        earliest_[bucket] = never;
      }
    }
    return none;
  }

  /// No timer in the bucket is due before this.
  [[nodiscard]] ticks earliest_in(std::size_t bucket) const noexcept { return earliest_[bucket]; }

  /// The same, and exact if the bucket holds few.
  ticks look_into(std::size_t bucket) noexcept {
    constexpr std::size_t few = 16;
    if (bucket == none) return never;
    ticks least = never;
    std::size_t seen = 0;
    for (std::size_t which = 0; which < lanes_in(bucket); ++which)
      for (const task& timer : lane_at(bucket, which)) {
        if (++seen > few) return earliest_[bucket];
        lower(least, timer.deadline);
      }
    return earliest_[bucket] = least;
  }

  /// The timers of a bucket that is not empty, if it is plain that they share a deadline. Otherwise null.
  lane* sorted(std::size_t bucket) noexcept {
    lane& only = lanes_[bucket];
    const bool is_exact = bucket == 0 || bucket / row == 1;
    if (lanes_in(bucket) != 1 || (!is_exact && &only.front() != &only.back())) return nullptr;
    earliest_[bucket] = only.front().deadline;
    return &only;
  }

  /// Moves the cursor to `time`, which no timer precedes, straight after `first`. What is in `nearby` must be
  /// filed before `first` is asked again, and what is in `distant` before any of it is due.
  void move_to(ticks time, unfiled& nearby, unfiled& distant) noexcept {
    const std::size_t entered = find_place(time).bucket;
    take_out(entered, entered < far_row * row ? nearby : distant);
    if (time >= next_era()) take_out(find_place(saturating_add(time, era)).bucket, distant);
    (time < cursor_ ? past_cursor_ : cursor_) = time;
    ahead_ = bits_of(cursor_) + era;
  }

  /// When the cursor's era ends.
  [[nodiscard]] ticks next_era() const noexcept { return saturating_add(cursor_ | (era - 1), 1); }

 private:
  static constexpr unsigned era_bits = 36;
  static constexpr ticks era = ticks{1} << era_bits;
  static constexpr std::size_t first_wide_row = 4;
  static constexpr std::size_t even_era_row = 6;
  static constexpr std::size_t far_row = 8;
  static constexpr std::size_t wide_buckets = none - first_wide_row * row;

  /// Where a timer goes, for each highest bit in which it may differ from the cursor.
  struct filings {
    std::array<std::size_t, 64> shift, mask, first_bucket, lane_stride;
  };
  static constexpr filings by_bit = [] {
    filings table{};
    const auto set = [&](unsigned bit, unsigned shift, unsigned width, std::size_t first_bucket) {
      table.shift[bit] = shift;
      table.mask[bit] = (1U << width) - 1;
      table.first_bucket[bit] = first_bucket;
      table.lane_stride[bit] = first_bucket < first_wide_row * row ? 0 : wide_buckets;
    };
    for (unsigned bit = 0; bit < era_bits; ++bit)
      set(bit, bit / 6 * 6, bit < era_bits - 6 ? 6 : 7, (1 + bit / 6) * row);
    for (unsigned bit = era_bits; bit < 63; ++bit)  // the digit exceeds the cursor's, so it is not zero
      set(bit, bit / 3 * 3, 3, far_row * row + std::size_t{bit - era_bits} / 3 * 7 - 1);
    set(63, 0, 0, none - 1);  // the sign
    return table;
  }();

  struct place {
    std::size_t bucket;
    lane& list;
  };

  static std::uint64_t bits_of(ticks time) noexcept { return static_cast<std::uint64_t>(time); }
  static std::size_t highest_bit(std::uint64_t bits) noexcept {
    return 63U ^ static_cast<unsigned>(std::countl_zero(bits | 1U));
  }

  RONDO_INLINE place place_for(ticks deadline) noexcept {
    const std::uint64_t key = bits_of(deadline);
    const std::uint64_t from_this_era = key ^ bits_of(cursor_);
    const std::uint64_t from_next_era = (key ^ ahead_) | bits_of(era / 2);
    const std::size_t bit = highest_bit(from_this_era < from_next_era ? from_this_era : from_next_era);
    const std::size_t bucket =
        by_bit.first_bucket[bit] + (static_cast<std::size_t>(key >> by_bit.shift[bit]) & by_bit.mask[bit]);
    const std::size_t hash = static_cast<std::uint32_t>(key) * 0x9e3779b9U >> 30U;
    return {bucket, lanes_[bucket + hash * by_bit.lane_stride[bit]]};
  }

  RONDO_INLINE place any_place_for(ticks deadline) noexcept {
    if (deadline >= cursor_) [[likely]]
      return place_for(deadline);
    const auto width = static_cast<std::size_t>(std::bit_width(bits_of(deadline ^ past_cursor_)));
    const std::size_t bucket = width < row ? width : row - 1;
    return {bucket, lanes_[bucket]};
  }

  RONDO_NOINLINE place find_place(ticks deadline) noexcept { return any_place_for(deadline); }

  RONDO_INLINE void occupy(std::size_t bucket, ticks deadline) noexcept {
    occupied_[bucket / row] |= std::uint64_t{1} << (bucket % row);
    lower(earliest_[bucket], deadline);
  }

  RONDO_NOINLINE void take_out(std::size_t bucket, unfiled& to) noexcept {
    lower(to.earliest, std::exchange(earliest_[bucket], never));
    for (std::size_t which = 0; which < lanes_in(bucket); ++which)
      to.lanes[which].append(lane_at(bucket, which));
    if (to.lanes_in_use < lanes_in(bucket)) to.lanes_in_use = lanes_in(bucket);
  }

  static std::size_t lanes_in(std::size_t bucket) noexcept {
    return bucket < first_wide_row * row ? 1 : most_lanes;
  }
  lane& lane_at(std::size_t bucket, std::size_t which) noexcept {
    return lanes_[bucket + which * wide_buckets];
  }

  ticks cursor_ = long_ago;
  std::uint64_t ahead_ = bits_of(long_ago) + era;  // the cursor, an era later
  ticks past_cursor_ = never;
  std::array<std::uint64_t, none / row> occupied_{};
  std::array<ticks, none + 1> earliest_;
  std::array<lane, none + (most_lanes - 1) * wide_buckets> lanes_;
};

}  // namespace rondo::inline RONDO_ABI::detail
