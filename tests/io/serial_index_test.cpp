#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <rondo/io/serial_index.hpp>

#include "tests/support/dice.hpp"

namespace {

using rondo::detail::listener_node;

/// Counts what it hands out, and can refuse in either way. The bytes of a block are never zeros.
struct unreliable_arena final : rondo::detail::arena {
  void* obtain(std::size_t bytes) override {
#if RONDO_EXCEPTIONS
    if (full && ++refusals % 2 == 0) throw std::bad_alloc{};
#endif
    if (full) return nullptr;
    held += bytes;
    return std::fill_n(static_cast<char*>(std::malloc(bytes)), bytes, 'x') - bytes;
  }
  void give_back(void* block, std::size_t bytes) noexcept override {
    held -= bytes;
    std::free(block);
  }
  using arena::give_back_small_blocks;

  bool full = false;
  int refusals = 0;
  std::size_t held = 0;
};

struct SerialIndex : testing::Test {
  void add(std::uint64_t stride = 1) {
    listener_node& node = *live.emplace_back(std::make_unique<listener_node>());
    node.serial = newest += stride * (listener_node::low_bits + 1);
    index.insert(node);
  }
  void remove(std::size_t which) {
    std::swap(live[which], live.back());
    index.erase(*live.back());
    gone.push_back(live.back()->serial);
    live.pop_back();
  }

  [[nodiscard]] bool agrees() const {
    return std::ranges::all_of(live, [&](auto& node) { return index.find(node->serial) == node.get(); }) &&
           std::ranges::all_of(gone, [&](std::uint64_t serial) { return index.find(serial) == nullptr; });
  }

  [[nodiscard]] std::size_t longest_chain() const {
    std::size_t longest = 0;
    for (const auto& first : live) {
      std::size_t length = 0;
      for (const listener_node* node = first.get(); node != nullptr; node = node->next_in_index) ++length;
      longest = std::max(longest, length);
    }
    return longest;
  }

  void TearDown() override {
    while (!live.empty()) remove(0);
    memory.give_back_small_blocks();
    EXPECT_EQ(memory.held, 0U);
  }

  unreliable_arena memory;
  rondo::detail::serial_index index{{&memory}};
  std::vector<std::unique_ptr<listener_node>> live;
  std::vector<std::uint64_t> gone;
  std::uint64_t newest = 0;
};

TEST_F(SerialIndex, FindsWhatAListWouldAsItGrowsAndShrinksAndMemoryComesAndGoes) {
  support::dice dice{11};
  for (int round = 0; round < 120; ++round) {
    memory.full = dice.one_in(4);
    gone.clear();
    for (const auto wanted = static_cast<std::size_t>(dice.of_any_size(11)); live.size() != wanted;) {
      const bool grows = live.empty() || (live.size() < wanted) != dice.one_in(5);
      grows ? add() : remove(dice.below(live.size()));
      ASSERT_TRUE(!dice.one_in(200) || agrees()) << "round " << round;
    }
    ASSERT_TRUE(agrees()) << "round " << round;
  }
}

TEST_F(SerialIndex, ChainsStayShortForAnyStrideAndAfterATimeWithoutMemory) {
  for (const std::uint64_t stride : {1U, 3U, 64U, 1000U, 65536U}) {
    memory.full = true;
    while (live.size() < 2000) add(stride);
    memory.full = false;
    while (live.size() < 5000) add(stride);
    EXPECT_LT(longest_chain(), 20U) << stride;
    while (!live.empty()) remove(0);
  }
}

TEST_F(SerialIndex, NoCallRelinksMoreThanAFewNodes) {
  std::vector<const listener_node*> before;
  while (live.size() < 600) {
    before.clear();
    for (const auto& node : live) before.push_back(node->next_in_index);
    add();
    std::size_t relinked = 0;
    for (std::size_t at = 0; at < before.size(); ++at)
      relinked += before[at] != live[at]->next_in_index ? 1U : 0U;
    ASSERT_LT(relinked, 20U) << live.size();
  }
}

}  // namespace
