#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/base/result.hpp>
#include <rondo/events/listener_nodes.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// A roster that holds several kinds of listener, and remembers which.
struct mixed_roster : roster {
  static constexpr std::uint16_t bit_of(std::uint64_t kind) noexcept {
    return static_cast<std::uint16_t>(1U << kind);
  }

  std::uint16_t kinds_heard = 0;
  std::uint16_t kinds_in_doubt = 0;  // those that have lost a listener since `kinds_heard` was right
};

/// The listeners of all the handles of a loop, in a hash table by serial. A node goes back to the arena with
/// its listener, and the table grows and shrinks with their number. It must be empty when it is destroyed.
class indexed_nodes final : public allocated_nodes<arena_blocks>, public listener_index {
 public:
  using allocated_nodes::allocated_nodes;
  indexed_nodes(const indexed_nodes&) = delete;
  indexed_nodes& operator=(const indexed_nodes&) = delete;
  ~indexed_nodes() = default;

  [[nodiscard]] listener_node* find(std::uint64_t serial) const noexcept override { return link_to(serial); }

  /// `node` has just joined a `mixed_roster`.
  node_name enter(listener_node& node) noexcept {
    if (++count_ > 4 * buckets_.size()) resize(4 * buckets_.size());
    node.serial |= listener_node::indexed_bit;
    insert(node);
    static_cast<mixed_roster*>(node.event)->kinds_heard |= mixed_roster::bit_of(node.kind());
    return {static_cast<listener_index*>(this), node.serial};
  }

  /// And is about to leave it.
  void strike(const listener_node& node) noexcept {
    static_cast<mixed_roster*>(node.event)->kinds_in_doubt |= mixed_roster::bit_of(node.kind());
    link_to(node.serial) = node.next_in_index;
    if (--count_ < buckets_.size() / 4 && buckets_.size() > few_.size()) resize(buckets_.size() / 4);
  }

 private:
  using bucket = listener_node*;

  // Scattered, or the survivors of a regular pattern would share a few buckets.
  [[nodiscard]] bucket& bucket_of(std::uint64_t serial) const noexcept {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t arrival = serial / (listener_node::low_bits + 1);
    return buckets_[static_cast<std::size_t>(arrival * golden_ratio >>
                                             (64 - std::countr_zero(buckets_.size())))];
  }

  [[nodiscard]] bucket& link_to(std::uint64_t serial) const noexcept {
    bucket* link = &bucket_of(serial);
    while (*link != nullptr && (*link)->serial != serial) link = &(*link)->next_in_index;
    return *link;
  }

  void insert(listener_node& node) noexcept {
    node.next_in_index = std::exchange(bucket_of(node.serial), &node);
  }

  /// Without room it stays as it is, which is only slower.
  RONDO_COLD void resize(std::size_t size) noexcept {
    const auto allocate = [&] { return static_cast<bucket*>(memory().allocate(size * sizeof(bucket))); };
    bucket* const room = size == few_.size() ? few_.data() : capture(allocate).value_or(nullptr);
    if (room == nullptr) return;
    std::fill_n(room, size, nullptr);
    const std::span<bucket> old = std::exchange(buckets_, {room, size});
    for (listener_node* each : old)
      while (each != nullptr) insert(*std::exchange(each, each->next_in_index));
    if (old.size() != few_.size()) memory().deallocate(old.data(), old.size_bytes());
  }

  std::array<bucket, 8> few_{};
  std::span<bucket> buckets_{few_};
  std::size_t count_ = 0;
};

}  // namespace rondo::inline RONDO_ABI::detail
