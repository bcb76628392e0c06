#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include <rondo/core/cell_ring.hpp>
#include <rondo/core/loop_memory.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Where a growing loop's cells come from, and where a sweep returns those of cancelled notifiers.
template <class Cell, block_source Memory>
class cell_pool final : public extra_memory {
 public:
  cell_pool(cell_ring<Cell>& ring, Memory memory, page_discarder discard) noexcept
      : ring_(&ring), slots_(free_, std::move(memory)) {
    slots_.discard = discard;
  }

  Cell& take() {
    if (free_ == nullptr) slots_.refill();
    return *std::exchange(free_, free_->next);
  }

  /// A sweep looks at each cell of the ring, and then goes on as any other.
  void begin_sweep() noexcept override {
    if (!sweeping()) unseen_ = ring_->size() + 1;
  }

  bool sweep_some() noexcept override {
    if (!sweeping()) return false;
    if (unseen_ == 0) slots_.chunks().sweep_some(slots_);
    for (int left = blocks_at_a_time; left != 0 && unseen_ != 0; --left) {
      if (--unseen_ == 0)
        slots_.chunks().begin_sweep(slots_);
      else if (Cell* const retired = ring_->retire_next())
        retired->next = std::exchange(free_, retired);
    }
    return true;
  }

  void dispose(arena& home) noexcept override { unmake(arena_blocks{&home}, *this); }

 private:
  struct cell_slot {
    using link = Cell;
    static Cell*& below(Cell& free) noexcept { return free.next; }
    static std::uint64_t generation(const Cell& free) noexcept { return free.generation(); }

    // Constructing it again would race with a stale notifier.
    Cell& restart(std::uint64_t after, bool first_use) noexcept {
      Cell& cell = first_use ? *new (this) Cell : object_at<Cell>(this);
      cell.restart(static_cast<std::uintptr_t>(after));
      return cell;
    }

    alignas(Cell) std::array<std::byte, sizeof(Cell)> bytes;
  };

  [[nodiscard]] bool sweeping() noexcept { return unseen_ != 0 || slots_.chunks().sweeping(); }

  cell_ring<Cell>* ring_;
  Cell* free_ = nullptr;
  slot_pool<cell_slot, Memory> slots_;
  std::size_t unseen_ = 0;
};

/// Makes a loop's notifiers.
template <class Platform, class Storage>
class notifier_cells {
 public:
  [[nodiscard]] bool keeps_alive() const noexcept { return owner_.has_referenced(); }

  /// `made` is cancelled if there is no room for its cell.
  notifier add(task& made, door<Platform>& entrance) {
    made.join(owner_);
    cell* chosen = nullptr;
    const on_exit unless_added{[&] {
      if (chosen == nullptr) made.cancel();
    }};
    // Looking at a few cells keeps the ring within a constant factor of the notifiers in use.
    chosen = ring_.find_reusable(8);
    if (chosen == nullptr) chosen = add_cell(made.slots());
    if (chosen == nullptr) chosen = ring_.find_reusable(ring_.size());
    if (chosen == nullptr) return {};
    made.repeat();
    return chosen->serve(made, entrance);
  }

 private:
  using cell = signal_cell<Platform>;

  cell* add_cell(task_slots& slots) {
    cell* const made = new_cell(slots);
    if (made != nullptr) ring_.add(*made);
    return made;
  }

  cell* new_cell(task_slots& slots) {
    if constexpr (Storage::bounded) {
      return make<cell>(arena_blocks{slots.memory});
    } else {
      auto& memory = static_cast<loop_memory<Storage>&>(slots);
      auto* const pool = memory.template extra<cell_pool<cell, typename loop_memory<Storage>::blocks>>(ring_);
      return pool != nullptr ? &pool->take() : nullptr;
    }
  }

  task_owner owner_;
  cell_ring<cell> ring_;
};

}  // namespace rondo::inline RONDO_ABI::detail
