#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// The two builds lay out and report errors differently, so they get different symbols.
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define RONDO_EXCEPTIONS 1
#define RONDO_ABI with_exceptions
#else
#define RONDO_EXCEPTIONS 0
#define RONDO_ABI without_exceptions
#endif

#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define RONDO_HOSTED 1
#else
#define RONDO_HOSTED 0
#endif

// Compilers stop inlining long before a whole lap is flat, and inline slow paths into it.
#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__) && defined(__OPTIMIZE__)
#define RONDO_INLINE [[gnu::always_inline]] inline
#define RONDO_INLINE_LAMBDA __attribute__((always_inline))
#else
#define RONDO_INLINE inline
#define RONDO_INLINE_LAMBDA
#endif
// For what is hardly larger than a call to it, which -Os would make all the same.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define RONDO_TINY [[gnu::always_inline]] inline
#else
#define RONDO_TINY inline
#endif
#if defined(__GNUC__) || defined(__clang__)
#define RONDO_NOINLINE [[gnu::noinline]]
#define RONDO_RARE [[gnu::cold]]
#elif defined(_MSC_VER)
#define RONDO_NOINLINE [[msvc::noinline]]
#define RONDO_RARE
#else
#define RONDO_NOINLINE
#define RONDO_RARE
#endif
// Not for what a program always calls, as a constructor: g++ would compile its caller for size as well.
#define RONDO_COLD RONDO_NOINLINE RONDO_RARE

// For the condition of a long loop. With `[[likely]]` g++ expects few turns, and keeps its variables on the
// stack.
#ifdef __GNUC__
#define RONDO_NEARLY_ALWAYS(condition) (__builtin_expect_with_probability((condition), 1, 0.999) != 0)
#else
#define RONDO_NEARLY_ALWAYS(condition) (condition)
#endif

namespace rondo::inline RONDO_ABI::detail {

// An address to prefetch need not be valid, so adding to the pointer itself could be undefined.
inline const void* offset_by(const void* address, std::size_t bytes) noexcept {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) +
                                       bytes);  // NOLINT(performance-no-int-to-ptr)
}

/// Fetches the first `Bytes` at `address`, and takes them from any other core, which a store would wait for.
/// An unmapped address, such as null, is harmless but slow: it walks the page tables every time.
template <std::size_t Bytes = 1>
RONDO_INLINE void prefetch([[maybe_unused]] const void* address) noexcept {
  constexpr std::size_t line = 64;
#if defined(__GNUC__) && defined(__x86_64__)
  // Compilers hold this back for old processors, on which it does nothing.
  asm("prefetchw %c1(%0)" : : "r"(address), "i"(Bytes - 1));
#elif defined(__GNUC__)
  __builtin_prefetch(offset_by(address, Bytes - 1), 1);
#endif
  if constexpr (Bytes > 1) prefetch<(Bytes > line ? Bytes - line : 1)>(address);
}

template <class T, class... On>
struct delayed {
  using type = T;
};

/// `T`, in a form that a template does not look into until it is used. That saves compile time.
template <class T, class... On>
using dependent_on = typename delayed<T, On...>::type;

/// Stands in for a part that a policy leaves out. Parts differ in `Tag`, so none takes a byte.
template <class Tag>
struct absent {};

template <bool Wanted, class Part>
using only_if = std::conditional_t<Wanted, Part, absent<Part>>;

}  // namespace rondo::inline RONDO_ABI::detail
