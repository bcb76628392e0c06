#pragma once

#include <cstdint>

#include <rondo/base/arena.hpp>
#include <rondo/events/listener_nodes.hpp>
#include <rondo/io/serial_index.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// A roster that holds several kinds of listener, and remembers which.
struct mixed_roster : roster {
  static constexpr std::uint16_t bit_of(std::uint64_t kind) noexcept {
    return static_cast<std::uint16_t>(1U << kind);
  }

  std::uint16_t kinds_heard = 0;
  std::uint16_t kinds_in_doubt = 0;  // those that have lost a listener since `kinds_heard` was right
};

/// The listeners of all the handles of a loop. A node goes back to the arena with its listener, so names find
/// it by its serial. It must be empty when it is destroyed.
class indexed_nodes final : public allocated_nodes<arena_blocks>, public listener_index {
 public:
  explicit indexed_nodes(arena_blocks blocks) noexcept : allocated_nodes(blocks), index_(blocks) {}

  [[nodiscard]] listener_node* find(std::uint64_t serial) const noexcept override {
    return index_.find(serial);
  }

  /// `node` has just joined a `mixed_roster`.
  node_name enter(listener_node& node) noexcept {
    node.serial |= listener_node::indexed_bit;
    index_.insert(node);
    static_cast<mixed_roster*>(node.event)->kinds_heard |= mixed_roster::bit_of(node.kind());
    return {static_cast<listener_index*>(this), node.serial};
  }

  /// And is about to leave it.
  void strike(const listener_node& node) noexcept {
    static_cast<mixed_roster*>(node.event)->kinds_in_doubt |= mixed_roster::bit_of(node.kind());
    index_.erase(node);
  }

 private:
  serial_index index_;
};

}  // namespace rondo::inline RONDO_ABI::detail
