#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>

#include <rondo/events/listener_table.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

template <class Nodes, class... Events>
class emitter_on {
 public:
  /// How deeply emits on one emitter may nest.
  static constexpr unsigned max_depth = Nodes::max_depth;

  template <class E>
  static constexpr bool emits = (std::same_as<E, Events> || ...);

  emitter_on() = default;
  template <block_source Memory>
  explicit emitter_on(Memory memory) noexcept : table_(std::move(memory)) {}
  emitter_on(const emitter_on&) = delete;
  emitter_on& operator=(const emitter_on&) = delete;
  ~emitter_on() { table_.close(rosters_); }

  template <class E, listener_of<E> F>
  checked_if<listener, Nodes::bounded> on(F&& function) {
    return table_.template add<E>(rosters_[index_of<E>()], listen::last, std::forward<F>(function));
  }

  template <class E, listener_of<E> F>
  checked_if<listener, Nodes::bounded> once(F&& function) {
    return table_.template add<E>(rosters_[index_of<E>()], listen::once, std::forward<F>(function));
  }

  template <class E, listener_of<E> F>
  checked_if<listener, Nodes::bounded> prepend(F&& function) {
    return table_.template add<E>(rosters_[index_of<E>()], listen::first, std::forward<F>(function));
  }

  /// Calls the listeners of `E` in order, now. True if there was one. A `rondo::error` with none is raised.
  template <class E>
  RONDO_INLINE bool emit(const E& event = E{}) {
    const bool heard = table_.emit(rosters_[index_of<E>()], std::addressof(event));
    if constexpr (std::same_as<E, error>)
      if (!heard) event.raise();
    return heard;
  }

  /// False if the listener is gone already, or belongs to another emitter.
  bool off(const listener& id) noexcept { return table_.remove(id); }

  template <class E>
  void remove_all() noexcept {
    table_.remove_all(rosters_[index_of<E>()]);
  }

  void remove_all() noexcept {
    for (roster& event : rosters_)
      if (!table_.remove_all(event)) return;
  }

  template <class E>
  [[nodiscard]] std::size_t listener_count() const noexcept {
    return rosters_[index_of<E>()].enrolled;
  }

 private:
  template <class E>
  static constexpr std::size_t index_of() noexcept {
    static_assert((std::same_as<E, Events> + ... + 0) == 1, "rondo: this event is not in the emitter's list");
    return index_in<E, Events...>();
  }

  std::array<roster, sizeof...(Events)> rosters_;
  listener_table<Nodes> table_;
};

}  // namespace detail

/// Node's EventEmitter, with the events as types. It needs no loop, and can be a base class.
/// One thread at a time may use it. Destroying it, even from a listener, removes every listener.
template <storage_policy Storage, class... Events>
class basic_emitter : public detail::emitter_on<typename detail::nodes_for<Storage>::type, Events...> {
  using base = detail::emitter_on<typename detail::nodes_for<Storage>::type, Events...>;

 public:
  basic_emitter() = default;

  template <class S = Storage>
  explicit basic_emitter(const typename S::allocator_type& allocator) noexcept
      : base(detail::allocator_blocks<typename S::allocator_type>{allocator}) {}
};

template <class... Events>
using emitter = basic_emitter<growing, Events...>;

}  // namespace rondo::inline RONDO_ABI
