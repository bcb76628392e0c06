#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include <gtest/gtest.h>

#include <rondo/base/fixed_arena.hpp>
#include <rondo/base/growing_arena.hpp>

#include "tests/support/counting_allocator.hpp"
#include "tests/support/dice.hpp"

namespace {

using rondo::detail::block_unit;
using rondo::detail::units_in;

/// The blocks that an arena has handed out, by address.
class ledger {
 public:
  explicit ledger(rondo::detail::arena& memory) : memory_(memory) {}
  ledger(const ledger&) = delete;
  ledger& operator=(const ledger&) = delete;
  ~ledger() {
    while (!blocks_.empty()) release(0);
  }

  bool take(std::size_t bytes) {
    auto* const block = static_cast<std::byte*>(memory_.allocate(bytes));
    if (block == nullptr) return false;
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % block_unit, 0U);
    EXPECT_TRUE(blocks_.emplace(block, bytes).second);
    std::fill_n(block, bytes, mark(bytes));
    return true;
  }

  void release_one(support::dice& dice) {
    if (!blocks_.empty()) release(dice.below(std::ssize(blocks_)));
  }

  /// The most units that are free in one piece.
  [[nodiscard]] std::size_t widest_gap(std::span<const std::byte> whole) const {
    const std::byte* from = whole.data();
    std::ptrdiff_t widest = 0;
    for (const auto& [block, bytes] : blocks_)
      widest = std::max(widest, block - std::exchange(from, block + units_in(bytes) * block_unit));
    return static_cast<std::size_t>(std::max(widest, whole.data() + whole.size() - from)) / block_unit;
  }

 private:
  static std::byte mark(std::size_t bytes) { return static_cast<std::byte>(bytes); }

  void release(std::ptrdiff_t index) {
    const auto [block, bytes] = *std::next(blocks_.begin(), index);
    EXPECT_EQ(std::count(block, block + bytes, mark(bytes)), static_cast<std::ptrdiff_t>(bytes)) << "overlap";
    blocks_.erase(block);
    memory_.deallocate(block, bytes);
  }

  rondo::detail::arena& memory_;
  std::map<std::byte*, std::size_t> blocks_;
};

TEST(ArenaOfFixedSize, RefusesExactlyWhenNoGapIsWideEnough) {
  constexpr std::size_t capacity = 300 * block_unit;  // not a whole number of words of bits
  rondo::detail::fixed_arena<capacity> memory;
  void* const start = memory.allocate(capacity);
  ASSERT_NE(start, nullptr);
  memory.deallocate(start, capacity);

  support::dice dice{2};
  ledger blocks{memory};
  for (int round = 0; round < 20'000; ++round) {
    const std::size_t bytes = 1 + static_cast<std::size_t>(dice.of_any_size(11));
    const bool fits = units_in(bytes) <= blocks.widest_gap({static_cast<std::byte*>(start), capacity});
    ASSERT_EQ(blocks.take(bytes), fits) << "round " << round;
    while (dice.one_in(2) && !dice.one_in(10)) blocks.release_one(dice);
  }
}

TEST(GrowingArena, BlocksOfAllSizesStayApartAndAllMemoryGoesBack) {
  std::size_t held = 0;
  {
    const rondo::detail::allocator_blocks source{support::counting_allocator<>{held}};
    rondo::detail::growing_arena memory{source};
    support::dice dice{3};
    ledger blocks{memory};
    for (int round = 0; round < 2000; ++round) {
      ASSERT_TRUE(blocks.take(1 + static_cast<std::size_t>(dice.of_any_size(17))));
      if (!dice.one_in(4)) blocks.release_one(dice);
      if (dice.one_in(50)) memory.chunks().begin_sweep(memory);
      if (dice.one_in(10)) memory.chunks().sweep_some(memory);
    }
    EXPECT_GT(held, 0U);
    for (int left = 0; left < 2000; ++left) blocks.release_one(dice);
    for (int sweeps = 0; sweeps < 3; ++sweeps)
      for (memory.chunks().begin_sweep(memory); memory.chunks().sweeping();)
        memory.chunks().sweep_some(memory);
    EXPECT_LE(held, 2 * 65536U) << "only the chunk that is being carved, and the one before";
  }
  EXPECT_EQ(held, 0U);
}

}  // namespace
