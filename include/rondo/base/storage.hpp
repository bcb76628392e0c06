#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

#include <rondo/base/config.hpp>

namespace rondo::inline RONDO_ABI {

/// Storage that grows on demand. `Allocator` serves callbacks, promises and coroutine frames alike, and is
/// called only on the thread that uses the loop or emitter.
template <class Allocator>
struct basic_growing {
  using allocator_type = Allocator;
  static constexpr bool bounded = false;
  static constexpr std::size_t callback_bytes = 32;
};

using growing = basic_growing<std::allocator<std::byte>>;

/// Storage with no heap: `N` slots for callbacks of up to `Bytes` bytes, and for a loop `Arena` bytes
/// for what has no fixed size: pool jobs, notifiers, a scope's records, promises and coroutine frames.
template <std::size_t N, std::size_t Bytes = 32, std::size_t Arena = N * 256>
struct fixed {
  static_assert(N > 0 && Bytes >= 2 * sizeof(void*),
                "rondo: fixed<N, Bytes> needs a slot, with room for two pointers");
  static constexpr bool bounded = true;
  static constexpr std::size_t slots = N;
  static constexpr std::size_t callback_bytes = Bytes;
  static constexpr std::size_t arena_bytes = Arena;
};

template <class S>
concept storage_policy = std::derived_from<S, basic_growing<typename S::allocator_type>> ||
                         std::derived_from<S, fixed<S::slots, S::callback_bytes, S::arena_bytes>>;

/// What a call returns where it can be refused: a `Handle` that must be looked at.
template <class Handle>
struct [[nodiscard]] must_check : Handle {
  must_check() = default;
  RONDO_TINY must_check(const Handle& made) noexcept : Handle(made) {}  // NOLINT(google-explicit-constructor)
};

namespace detail {

template <class Handle, bool Refusable>
using checked_if = std::conditional_t<Refusable, must_check<Handle>, Handle>;

/// Blocks are aligned to this, and their sizes are rounded up to it.
inline constexpr std::size_t block_unit = alignof(std::max_align_t) > 2 * sizeof(void*)
                                              ? alignof(std::max_align_t)
                                              : 2 * sizeof(void*);

constexpr std::size_t units_in(std::size_t bytes) noexcept { return (bytes + block_unit - 1) / block_unit; }

/// A copyable way to get raw blocks. `allocate` throws, or returns null, when there is no room.
template <class M>
concept block_source = requires(M memory, void* block, std::size_t bytes) {
  { memory.allocate(bytes) } -> std::same_as<void*>;
  memory.deallocate(block, bytes);
} && std::copy_constructible<M>;

/// The pointer that `obtain` returns, or null if it throws for lack of room.
RONDO_INLINE auto* or_null(std::invocable auto obtain) noexcept {
#if RONDO_EXCEPTIONS
  try {
    return obtain();
  } catch (...) {
    return decltype(obtain()){};
  }
#else
  return obtain();
#endif
}

/// Any standard allocator as a `block_source`.
template <class Allocator>
class allocator_blocks {
  struct alignas(block_unit) unit {};
  using rebound = typename std::allocator_traits<Allocator>::template rebind_alloc<unit>;

 public:
  explicit allocator_blocks(const Allocator& allocator = Allocator{}) noexcept : allocator_(allocator) {}

  [[nodiscard]] void* allocate(std::size_t bytes) { return allocator_.allocate(units_in(bytes)); }
  void deallocate(void* block, std::size_t bytes) noexcept {
    allocator_.deallocate(static_cast<unit*>(block), units_in(bytes));
  }

 private:
  [[no_unique_address]] rebound allocator_;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
