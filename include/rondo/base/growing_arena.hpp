#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/base/chunk_store.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Carves blocks from chunks, which it keeps until sweeps find them unused.
template <block_source Memory>
class growing_arena final : public arena {
 public:
  explicit growing_arena(Memory memory) noexcept : chunks_(std::move(memory)) {}
  growing_arena(const growing_arena&) = delete;
  growing_arena& operator=(const growing_arena&) = delete;
  ~growing_arena() = default;

  [[nodiscard]] chunk_store<Memory>& chunks() noexcept { return chunks_; }

  [[nodiscard]] bool has_free_blocks() noexcept {
    for (std::size_t size = 0; size < sizes; ++size)
      if (!free_blocks(size).empty()) return true;
    return false;
  }

  // As a `chunk_owner`.

  void set_aside() noexcept {
    for (std::size_t size = 0; size < sizes; ++size) set_aside_[size] = std::exchange(free_blocks(size), {});
    sizes_to_park_ = (std::uint64_t{1} << sizes) - 1;
  }

  /// The sizes take turns, so that the next block of each is fetched while the others are parked.
  bool park_one() noexcept {
    for (;; sizes_to_park_ ^= std::uint64_t{1} << parking_) {
      if (sizes_to_park_ == 0) return false;
      const std::uint64_t later = sizes_to_park_ & ~std::uint64_t{1} << parking_;
      parking_ = static_cast<std::size_t>(std::countr_zero(later != 0 ? later : sizes_to_park_));
      if (!set_aside_[parking_].empty()) break;
    }
    const std::size_t bytes = bytes_of(parking_);
    void* const block = set_aside_[parking_].pop(bytes);
    chunk& home = chunks_.park(block, bytes);
    home.parked = new (block) parked_block{home.parked, parking_};
    ASAN_POISON_MEMORY_REGION(block, bytes);
    return true;
  }

  void give_up(chunk& unused) noexcept {
    if (discard != nullptr)
      discard(unused.data(), unused.bytes);  // malloc keeps the pages of so small a block
    chunks_.free(unused);
  }

  page_discarder discard = nullptr;

 private:
  struct parked_block {
    void* below;
    std::size_t size;
  };
  static_assert(sizeof(parked_block) <= block_unit);

  static constexpr std::size_t first_chunk_bytes = 4096;
  static constexpr std::size_t largest_kept = 65536;

  // Each small size has a number, and so has each power of two from there to `largest_kept`.
  static constexpr std::size_t sizes = small_units + std::countr_zero(largest_kept / small_bytes);
  static_assert(sizes < 64);

  static constexpr std::size_t size_of(std::size_t bytes) noexcept {
    if (bytes <= small_bytes) return bytes / block_unit - 1;
    return small_units + static_cast<std::size_t>(std::countr_zero(std::bit_ceil(bytes) / small_bytes)) - 1;
  }
  static constexpr std::size_t bytes_of(std::size_t size) noexcept {
    return size < small_units ? (size + 1) * block_unit : small_bytes << (size - small_units + 1);
  }
  block_stack& free_blocks(std::size_t size) noexcept {
    return size < small_units ? small_blocks(size) : medium_[size - small_units];
  }

  void* obtain(std::size_t bytes) override {
    if (bytes > largest_kept) return chunks_.memory().allocate(bytes);
    const std::size_t size = size_of(bytes);
    block_stack& blocks = free_blocks(size);
    if (blocks.empty()) blocks = std::exchange(set_aside_[size], {});
    if (blocks.empty()) unpark();
    if (!blocks.empty()) return blocks.pop(bytes_of(size));
    return size < small_units ? carve(bytes) : chunks_.add(bytes_of(size)).data();
  }

  void give_back(void* block, std::size_t bytes) noexcept override {
    if (bytes > largest_kept) return chunks_.memory().deallocate(block, bytes);
    free_blocks(size_of(bytes)).push(block, bytes_of(size_of(bytes)));
  }

  void unpark() noexcept {
    for (void* block = chunks_.unpark(); block != nullptr;) {
      ASAN_UNPOISON_MEMORY_REGION(block, sizeof(parked_block));
      const parked_block parked = *static_cast<parked_block*>(block);
      free_blocks(parked.size).push(std::exchange(block, parked.below), bytes_of(parked.size));
    }
  }

  void* carve(std::size_t bytes) {
    if (carving_ == nullptr || bytes > carving_->bytes - carved_) {
      const std::size_t last = carving_ != nullptr ? carving_->bytes : first_chunk_bytes / 2;
      chunk& next = chunks_.add(last < largest_kept ? 2 * last : largest_kept * chunks_.chunk_scale());
      next.bytes_in_blocks = (std::numeric_limits<std::size_t>::max)();  // never unused while it is carved
      if (carving_ != nullptr) carving_->bytes_in_blocks = carved_;
      carving_ = &next;
      carved_ = 0;
    }
    return carving_->data() + std::exchange(carved_, carved_ + bytes);
  }

  chunk_store<Memory> chunks_;
  std::array<block_stack, sizes - small_units> medium_;
  std::array<block_stack, sizes> set_aside_;
  std::uint64_t sizes_to_park_ = 0;  // a bit for each
  std::size_t parking_ = 0;
  chunk* carving_ = nullptr;
  std::size_t carved_ = 0;
};

}  // namespace rondo::inline RONDO_ABI::detail
