#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include <rondo/base/chunk_store.hpp>
#include <rondo/core/task.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Room for one of what a `slot_pool` holds. A free one is known by its `link`.
template <class S>
concept reusable_slot = requires(S& place, typename S::link& free, std::uint64_t after, bool first_use) {
  { S::below(free) } -> std::same_as<typename S::link*&>;
  { S::generation(free) } -> std::same_as<std::uint64_t>;
  { place.restart(after, first_use) } -> std::convertible_to<typename S::link&>;
};

template <std::size_t CallbackBytes>
struct slot {
  using link = list_link;
  static link*& below(link& free) noexcept { return free.previous; }
  static std::uint64_t generation(const link& free) noexcept {
    return static_cast<const task&>(free).generation();
  }
  task& restart(std::uint64_t after, bool /*first_use*/) noexcept { return *new (this) task{after}; }

  alignas(task) std::array<std::byte, sizeof(task) + CallbackBytes> bytes;
};

/// Frees `count` new slots so that they are handed out in the order of their addresses.
template <class Slot>
void free_new_slots(task_slots& owner, Slot* first, std::size_t count) noexcept {
  while (count != 0) (new (first + --count) task{})->free(owner);
}

/// True if there was a task to cancel.
template <class Slot>
RONDO_NOINLINE bool cancel_slots(Slot* first, std::size_t count) noexcept {
  bool found = false;
  while (count != 0)
    if (task& held = object_at<task>(first + --count); held.live()) {
      held.cancel();
      found = true;
    }
  return found;
}

/// The slots of a growing loop. A stale handle may look at its slot at any time, so a chunk that is unused
/// is not freed: its pages are discarded, and then read as a generation that no handle has.
template <reusable_slot Slot, block_source Memory>
class slot_pool {
  using link = typename Slot::link;

 public:
  /// It keeps the list that starts at `free` supplied.
  slot_pool(link*& free, Memory memory) noexcept : free_(&free), chunks_(std::move(memory)) {}
  slot_pool(const slot_pool&) = delete;
  slot_pool& operator=(const slot_pool&) = delete;
  ~slot_pool() {
    while (!discarded_.empty()) chunks_.free(discarded_.pop_back());
  }

  [[nodiscard]] chunk_store<Memory>& chunks() noexcept { return chunks_; }
  [[nodiscard]] bool has_free_blocks() const noexcept { return *free_ != nullptr; }

  /// There is no free slot.
  void refill() {
    *free_ =
        set_aside_ != nullptr ? std::exchange(set_aside_, nullptr) : static_cast<link*>(chunks_.unpark());
    if (*free_ != nullptr) return;
    const bool first_use = discarded_.empty();
    chunk& fresh = first_use ? add_chunk() : chunks_.adopt(discarded_.pop_back());
    link* lowest = nullptr;
    for (std::size_t left = fresh.bytes / sizeof(Slot); left != 0;) {
      link& next = slots_of(fresh)[--left].restart(fresh.generation, first_use);
      Slot::below(next) = std::exchange(lowest, &next);
    }
    *free_ = lowest;
  }

  bool cancel_tasks() noexcept {
    bool found = false;
    chunks_.each(
        [&](chunk& each) { found = cancel_slots(slots_of(each), each.bytes / sizeof(Slot)) || found; });
    return found;
  }

  /// A sweep waits for memory at each link of a long list in no order. Reading all the slots is much faster.
  void sort_free_slots() noexcept {
    if (!is_scattered() || !are_all_vacant_slots_free()) return;
    while (chunks_.unpark() != nullptr) continue;
    *free_ = set_aside_ = nullptr;
    chunks_.each([&](chunk& home) {
      each_vacant(home, [&](link& vacant) { Slot::below(vacant) = std::exchange(*free_, &vacant); });
    });
  }

  // As a `chunk_owner`.

  void set_aside() noexcept { set_aside_ = std::exchange(*free_, nullptr); }

  bool park_one() noexcept {
    if (set_aside_ == nullptr) return false;
    link& parked = *std::exchange(set_aside_, Slot::below(*set_aside_));
    if (set_aside_ != nullptr) prefetch<sizeof(task)>(set_aside_);
    chunk& home = chunks_.park(&parked, sizeof(Slot));
    Slot::below(parked) = static_cast<link*>(std::exchange(home.parked, &parked));
    if (Slot::generation(parked) > home.generation) home.generation = Slot::generation(parked);
    return true;
  }

  void give_up(chunk& unused) noexcept {
    unused.parked = nullptr;
    unused.parked_bytes = 0;
    discarded_.push_back(unused);
    if (discard != nullptr) discard(unused.data(), unused.bytes);
  }

  page_discarder discard = nullptr;

 private:
  // Chunks stop doubling here, so that growing never stalls a frame and little lies unused.
  static constexpr std::size_t most_chunk_slots = 1024;

  static Slot* slots_of(chunk& home) noexcept { return reinterpret_cast<Slot*>(home.data()); }

  static void each_vacant(chunk& home, std::invocable<link&> auto visit) noexcept {
    for (std::size_t left = home.bytes / sizeof(Slot); left != 0;)
      if (task& held = object_at<task>(slots_of(home) + --left); !held.live()) visit(held);
  }

  /// Judges by as much of the list as costs little to follow.
  [[nodiscard]] bool is_scattered() const noexcept {
    constexpr std::uintptr_t page = 4096;
    const std::size_t sample = chunks_.bytes() / sizeof(Slot) / 64;
    std::size_t jumps = 0;
    link* next = set_aside_ != nullptr ? set_aside_ : *free_;
    for (std::size_t left = sample; left != 0 && next != nullptr; --left) {
      const auto from = reinterpret_cast<std::uintptr_t>(std::exchange(next, Slot::below(*next)));
      if (from / page != reinterpret_cast<std::uintptr_t>(next) / page) ++jumps;
    }
    return jumps > sample / 2;
  }

  /// Not so while a callback is being made or destroyed, or runs on after a cancel. A free slot has just one
  /// link to it, so a checksum of the links must match that of the slots.
  [[nodiscard]] bool are_all_vacant_slots_free() noexcept {
    const auto hash = [](const void* address) {
      const std::uint64_t product = reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15;
      return (product ^ product >> 32U) * 0x9e3779b97f4a7c15;
    };
    std::uint64_t balance = hash(*free_) + hash(set_aside_);
    chunks_.each([&](chunk& home) {
      balance += hash(home.parked);
      each_vacant(home, [&](link& vacant) { balance += hash(Slot::below(vacant)) - hash(&vacant); });
    });
    return balance == 0;
  }

  chunk& add_chunk() {
    chunk& added = chunks_.add(next_chunk_slots_ * chunks_.chunk_scale() * sizeof(Slot));
    if (next_chunk_slots_ < most_chunk_slots) next_chunk_slots_ *= 2;
    return added;
  }

  link** free_;
  chunk_store<Memory> chunks_;
  intrusive_list<chunk> discarded_;
  link* set_aside_ = nullptr;
  std::size_t next_chunk_slots_ = 16;
};

}  // namespace rondo::inline RONDO_ABI::detail
