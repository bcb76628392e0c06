#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/events/listener.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Listeners by serial, in a table that gains or loses one bucket at a time, so that no call stalls: linear
/// hashing. Empty, it holds no memory, and it must be so when it is destroyed.
class serial_index {
 public:
  explicit serial_index(arena_blocks memory) noexcept : memory_(memory) { segments_[0] = few_.data(); }
  serial_index(const serial_index&) = delete;
  serial_index& operator=(const serial_index&) = delete;
  ~serial_index() = default;

  [[nodiscard]] listener_node* find(std::uint64_t serial) const noexcept { return link_to(serial); }

  void insert(listener_node& node) noexcept {
    if (++count_ > most_in_a_bucket * buckets_) add_bucket();
    link(node);
  }

  void erase(const listener_node& node) noexcept {
    link_to(node.serial) = node.next_in_index;
    if (--count_ < buckets_ && buckets_ > few) remove_bucket();
  }

 private:
  using bucket = listener_node*;

  static constexpr std::size_t few = 8;
  static constexpr std::size_t most_in_a_bucket = 3;  // on average

  // Each segment after the first is as long as all before it, and is not touched until its buckets are added.
  static constexpr std::size_t segment_of(std::size_t number) noexcept {
    return static_cast<std::size_t>(std::bit_width(number / few));
  }
  [[nodiscard]] bucket& at(std::size_t number) const noexcept {
    return number < few ? segments_[0][number] : segments_[segment_of(number)][parent_of(number)];
  }
  /// The bucket that this one is split from.
  static constexpr std::size_t parent_of(std::size_t number) noexcept {
    return number - std::bit_floor(number);
  }

  // Scattered, or the survivors of a regular pattern would share a few buckets.
  [[nodiscard]] bucket& bucket_of(std::uint64_t serial) const noexcept {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t product = serial / (listener_node::low_bits + 1) * golden_ratio;
    const std::size_t number = static_cast<std::uint32_t>(product ^ product >> 32U) & mask_;
    return at(number < buckets_ ? number : number & mask_ / 2);
  }

  [[nodiscard]] bucket& link_to(std::uint64_t serial) const noexcept {
    bucket* found = &bucket_of(serial);
    while (*found != nullptr && (*found)->serial != serial) found = &(*found)->next_in_index;
    return *found;
  }

  void link(listener_node& node) noexcept {
    node.next_in_index = std::exchange(bucket_of(node.serial), &node);
  }
  void link_all(listener_node* chain) noexcept {
    while (chain != nullptr) link(*std::exchange(chain, chain->next_in_index));
  }

  /// Without room it stays as it is, which is only slower.
  RONDO_NOINLINE void add_bucket() noexcept {
    if (buckets_ > mask_) {
      if (segment_of(buckets_) == segments_.size()) return;
      void* const room = or_null([&] { return memory_.allocate(buckets_ * sizeof(bucket)); });
      if (room == nullptr) return;
      segments_[segment_of(buckets_)] = static_cast<bucket*>(room);
      mask_ = 2 * mask_ + 1;
    }
    const std::size_t added = buckets_++;
    at(added) = nullptr;
    link_all(std::exchange(at(parent_of(added)), nullptr));
  }

  RONDO_NOINLINE void remove_bucket() noexcept {
    link_all(at(--buckets_));
    if (parent_of(buckets_) != 0) return;
    memory_.deallocate(segments_[segment_of(buckets_)], buckets_ * sizeof(bucket));
    mask_ /= 2;
  }

  std::size_t count_ = 0;
  std::size_t buckets_ = few;
  std::size_t mask_ = few - 1;  // the last bucket that the segments have room for
  arena_blocks memory_;
  std::array<bucket, few> few_{};
  std::array<bucket*, 24> segments_{};
};

}  // namespace rondo::inline RONDO_ABI::detail
