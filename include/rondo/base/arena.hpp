#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

#include <rondo/base/storage.hpp>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

namespace rondo::inline RONDO_ABI::detail {

#ifdef RONDO_INJECT_FAULTS
/// A test's say in each block and slot. True refuses it as a fixed loop does, and a throw as a growing one.
inline bool (*refuses_memory)() = [] { return false; };
#else
constexpr bool refuses_memory() noexcept { return false; }
#endif

/// Free blocks of one size.
class block_stack {
 public:
  [[nodiscard]] bool empty() const noexcept { return top_ == nullptr; }

  void push(void* block, std::size_t bytes) noexcept {
    top_ = new (block) node{top_};
    ASAN_POISON_MEMORY_REGION(block, bytes);
  }

  [[nodiscard]] void* pop(std::size_t bytes) noexcept {
    ASAN_UNPOISON_MEMORY_REGION(top_, bytes);
    node* const taken = std::exchange(top_, top_->below);
    if (!empty()) prefetch(top_);  // after a burst the free blocks lie anywhere
    return taken;
  }

 private:
  struct node {
    node* below;
  };
  node* top_ = nullptr;
};

/// A loop's memory for things of any size. Small blocks are reused by size, in a few instructions.
class arena {
 public:
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;

  /// Null when a fixed arena is full.
  [[nodiscard]] RONDO_INLINE void* allocate(std::size_t bytes) {
    if (refuses_memory()) return nullptr;
    const std::size_t units = units_in(bytes);
    if (units > small_units || small_[units - 1].empty()) [[unlikely]]
      return obtain(units * block_unit);
    return small_[units - 1].pop(units * block_unit);
  }

  RONDO_INLINE void deallocate(void* block, std::size_t bytes) noexcept {
    const std::size_t units = units_in(bytes);
    if (units > small_units) [[unlikely]]
      give_back(block, units * block_unit);
    else
      small_[units - 1].push(block, units * block_unit);
  }

  /// A block that is kept for saying that there are no others.
  static constexpr std::size_t reserve_bytes = 12 * sizeof(void*);
  [[nodiscard]] void* reserve() noexcept { return reserve_.data(); }

 protected:
  static constexpr std::size_t small_units = 32;
  static constexpr std::size_t small_bytes = small_units * block_unit;

  arena() = default;
  ~arena() = default;

  virtual void* obtain(std::size_t bytes) = 0;
  virtual void give_back(void* block, std::size_t bytes) noexcept = 0;

  block_stack& small_blocks(std::size_t index) noexcept { return small_[index]; }

  void give_back_small_blocks() noexcept {
    std::size_t bytes = 0;
    for (block_stack& blocks : small_)
      for (bytes += block_unit; !blocks.empty();) give_back(blocks.pop(bytes), bytes);
  }

 private:
  std::array<block_stack, small_units> small_;
  alignas(void*) std::array<std::byte, reserve_bytes> reserve_{};
};

/// An arena as a `block_source`.
struct arena_blocks {
  arena* source;

  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot see which policies have an arena
  [[nodiscard]] RONDO_INLINE void* allocate(std::size_t bytes) const { return source->allocate(bytes); }
  void deallocate(void* block, std::size_t bytes) const noexcept { source->deallocate(block, bytes); }
};

}  // namespace rondo::inline RONDO_ABI::detail
