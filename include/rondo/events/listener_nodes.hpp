#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

#include <rondo/events/listener.hpp>

// Where an emitter's nodes come from. Unless they are indexed, a node stays a node for as long as its emitter
// lives, which is what makes a stale `listener` harmless.
namespace rondo::inline RONDO_ABI::detail {

template <block_source Memory>
class allocated_nodes {
 public:
  static constexpr bool bounded = false;
  static constexpr std::size_t callback_bytes = growing::callback_bytes;
  static constexpr unsigned max_depth = 512;

  /// Frees a node, and can be kept after the emitter is gone.
  struct disposer {
    [[no_unique_address]] Memory memory;
    void operator()(listener_node& node) noexcept { memory.deallocate(&node, node_bytes); }
  };

  allocated_nodes() = default;
  explicit allocated_nodes(Memory memory) noexcept : memory_(std::move(memory)) {}

  [[nodiscard]] listener_node* make() {
    void* block = memory_.allocate(node_bytes);
    return block != nullptr ? new (block) listener_node : nullptr;
  }
  [[nodiscard]] disposer get_disposer() const noexcept { return {memory_}; }
  [[nodiscard]] const Memory& memory() const noexcept { return memory_; }

 private:
  static constexpr std::size_t node_bytes = sizeof(listener_node) + callback_bytes;

  [[no_unique_address]] Memory memory_;
};

template <std::size_t N, std::size_t Bytes>
class fixed_nodes {
 public:
  static constexpr bool bounded = true;
  static constexpr std::size_t callback_bytes = Bytes;
  static constexpr unsigned max_depth = 32;

  struct disposer {
    void operator()(listener_node& /*node*/) const noexcept {}
  };

  [[nodiscard]] listener_node* make() noexcept {
    return used_ < N ? new (&slots_[used_++]) listener_node : nullptr;
  }
  [[nodiscard]] static disposer get_disposer() noexcept { return {}; }

 private:
  struct slot {
    alignas(listener_node) std::array<std::byte, sizeof(listener_node) + Bytes> bytes;
  };

  std::size_t used_ = 0;
  std::array<slot, N> slots_;
};

template <class Storage>
struct nodes_for {
  using type = allocated_nodes<allocator_blocks<typename Storage::allocator_type>>;
};
template <class Storage>
  requires Storage::bounded
struct nodes_for<Storage> {
  using type = fixed_nodes<Storage::slots, Storage::callback_bytes>;
};

}  // namespace rondo::inline RONDO_ABI::detail
