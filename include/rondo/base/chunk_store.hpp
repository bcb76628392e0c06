#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <new>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/base/list.hpp>
#include <rondo/base/storage.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// One allocation, which its owner cuts into blocks.
struct alignas(block_unit) chunk : list_link {
  explicit chunk(std::size_t size) noexcept : bytes(size), bytes_in_blocks(size) {}

  [[nodiscard]] std::byte* data() noexcept { return reinterpret_cast<std::byte*>(this + 1); }

  std::size_t bytes;
  std::size_t bytes_in_blocks;
  std::size_t parked_bytes = 0;
  void* parked = nullptr;        // the owner chains the blocks
  std::uint64_t generation = 0;  // the owner's too
};

/// Tells the system that the whole pages in a range hold nothing of value. They stay readable.
using page_discarder = void (*)(void* start, std::size_t bytes) noexcept;

/// How many a sweep looks at before the loop gets a turn.
inline constexpr int blocks_at_a_time = 1024;

/// Who cuts up a store's chunks. A sweep has it `set_aside` its free blocks, and then `park_one` of those at
/// a time, until that returns false.
template <class O>
concept chunk_owner = requires(O& owner, chunk& unused) {
  owner.set_aside();
  { owner.park_one() } -> std::same_as<bool>;
  owner.give_up(unused);
};

/// Finds the chunks that have fallen out of use, at no cost to allocating and freeing a block. A sweep parks
/// each free block at its chunk, and the owner unparks a chunk when it runs out of blocks. One whose blocks
/// all stay parked from one sweep to the next is given up.
template <block_source Memory>
class chunk_store {
 public:
  explicit chunk_store(Memory memory) noexcept : memory_(std::move(memory)) {}
  chunk_store(const chunk_store&) = delete;
  chunk_store& operator=(const chunk_store&) = delete;
  RONDO_NOINLINE ~chunk_store() {
    drop_index();
    for (intrusive_list<chunk>& each : lists_)
      while (!each.empty()) free(each.pop_back());
  }

  [[nodiscard]] Memory& memory() noexcept { return memory_; }
  /// In the chunks that have not been given up.
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] bool sweeping() const noexcept { return index_ != nullptr; }
  [[nodiscard]] bool has_unused() const noexcept { return !lists_[unused].empty(); }

  /// How many times its usual size a new chunk should have. Large ones keep a sweep's index short, and waste
  /// fewer of the pages that chunks share, which cannot be discarded.
  [[nodiscard]] std::size_t chunk_scale() const noexcept { return bytes_ < (std::size_t{1} << 23U) ? 1 : 4; }

  RONDO_NOINLINE chunk& add(std::size_t bytes) {
    return adopt(*new (memory_.allocate(sizeof(chunk) + bytes)) chunk{bytes});
  }
  chunk& adopt(chunk& added) noexcept {
    lists_[in_use].push_back(added);
    bytes_ += added.bytes;
    ++count_;
    return added;
  }
  void free(chunk& given_up) noexcept {
    ASAN_UNPOISON_MEMORY_REGION(given_up.data(), given_up.bytes);
    memory_.deallocate(&given_up, sizeof(chunk) + given_up.bytes);
  }

  /// Newest first. `visit` may add chunks and unpark them, and then may miss some or see some twice.
  void each(std::invocable<chunk&> auto visit) {
    intrusive_list<chunk> left;
    for (intrusive_list<chunk>& all : lists_)
      for (left.append(all); !left.empty();) {
        chunk& next = left.pop_back();
        all.push_front(next);
        visit(next);
      }
  }

  /// The chunk of a block that was set aside, which the caller adds to its `parked`.
  RONDO_NOINLINE chunk& park(const void* block, std::size_t bytes) noexcept {
    std::size_t first = 0;
    for (std::size_t left = indexed_; left > 1; left -= left / 2)
      if (!std::less<const void*>{}(block, index_[first + left / 2])) first += left / 2;
    chunk& home = *index_[first];
    home.parked_bytes += bytes;
    refile(home, home.parked_bytes == home.bytes_in_blocks ? unused : partly_used);
    return home;
  }

  /// The parked blocks of one chunk, the last that was in use. Null if there are none.
  [[nodiscard]] RONDO_NOINLINE void* unpark() noexcept {
    for (const std::size_t from : {partly_used, unused, long_unused}) {
      if (lists_[from].empty()) continue;
      chunk& home = lists_[from].back();
      refile(home, in_use);
      home.parked_bytes = 0;
      return std::exchange(home.parked, nullptr);
    }
    return nullptr;
  }

  /// Without room for an index, there is no sweep.
  void begin_sweep(chunk_owner auto& owner) noexcept {
    if (!build_index()) return;
    lists_[long_unused].append(lists_[unused]);
    owner.set_aside();
  }

  /// Does about a tenth of a millisecond's work.
  void sweep_some(chunk_owner auto& owner) noexcept {
    constexpr std::size_t bytes_at_a_time = std::size_t{1} << 19U;
    if (!sweeping()) return;
    for (const std::size_t before = bytes_; !lists_[long_unused].empty();) {
      if (before - bytes_ >= bytes_at_a_time) return;
      chunk& leaving = lists_[long_unused].pop_front();
      bytes_ -= leaving.bytes;
      --count_;
      owner.give_up(leaving);
    }
    for (int left = blocks_at_a_time; left != 0; --left)
      if (!owner.park_one()) return drop_index();
  }

 private:
  static constexpr std::size_t in_use = 0;
  static constexpr std::size_t partly_used = 1;
  static constexpr std::size_t unused = 2;
  static constexpr std::size_t long_unused = 3;

  void refile(chunk& moved, std::size_t to) noexcept {
    moved.unlink();
    lists_[to].push_back(moved);
  }

  RONDO_COLD bool build_index() noexcept {
    if (sweeping() || count_ == 0) return false;
    index_ = static_cast<chunk**>(or_null([&] { return memory_.allocate(count_ * sizeof(chunk*)); }));
    if (index_ == nullptr) return false;
    each([&](chunk& next) { index_[indexed_++] = &next; });
    // Not std::sort, which every program would have to compile.
    std::qsort(index_, indexed_, sizeof(chunk*), [](const void* left, const void* right) {
      return std::less{}(*static_cast<chunk* const*>(left), *static_cast<chunk* const*>(right))
                 ? -1
                 : int{left != right};
    });
    return true;
  }

  void drop_index() noexcept {
    if (sweeping())
      memory_.deallocate(std::exchange(index_, nullptr), std::exchange(indexed_, 0) * sizeof(chunk*));
  }

  [[no_unique_address]] Memory memory_;
  std::array<intrusive_list<chunk>, 4> lists_;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
  chunk** index_ = nullptr;  // by address
  std::size_t indexed_ = 0;
};

}  // namespace rondo::inline RONDO_ABI::detail
