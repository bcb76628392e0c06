#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <rondo/async/waits.hpp>
#include <rondo/io/io_object.hpp>

namespace rondo::inline RONDO_ABI::detail {

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// What the handles of streams, servers and sockets have in common. `active()` is true until `close` has
/// been emitted.
template <class Self, std::derived_from<io_object> State>
class io_handle : public rooted_name {
 public:
  template <class E>
  static constexpr bool emits = State::template emits<E>;

  io_handle() = default;
  explicit io_handle(task& named) noexcept : rooted_name(task_name{named}) {}

  /// The result is false if the handle is gone, or a fixed loop has no room.
  template <class E, listener_of<E> F>
  listener on(F&& function) const {
    return add<E>(listen::last, std::forward<F>(function));
  }
  template <class E, listener_of<E> F>
  listener once(F&& function) const {
    return add<E>(listen::once, std::forward<F>(function));
  }
  template <class E, listener_of<E> F>
  listener prepend(F&& function) const {
    return add<E>(listen::first, std::forward<F>(function));
  }
  bool off(const listener& id) const noexcept {
    State* const named = state_until_gone();
    return named != nullptr && named->off(id);
  }
  template <class E>
  [[nodiscard]] std::size_t listener_count() const noexcept {
    State* const named = state_until_gone();
    return named != nullptr ? named->template listener_count<E>() : 0;
  }

  /// Lets go of the descriptor now. `close` follows in the close phase.
  void close() const noexcept {
    if (State* named = state()) named->close();
  }
  /// The same, as a failure: `why` goes to the `error` listeners, and arrives in `close`.
  void close(error why) const noexcept {
    if (State* named = state()) named->fail(std::move(why));
  }
  [[nodiscard]] bool is_open() const noexcept { return state() != nullptr; }

  /// Whether it keeps the loop alive while it waits for something, as it does at first.
  Self ref() const noexcept { return set_ref(true); }
  Self unref() const noexcept { return set_ref(false); }
  [[nodiscard]] bool has_ref() const noexcept { return is_open() && state()->has_ref(); }

  /// It knows its loop after it has closed, too. A default-constructed handle raises `errc::closed`.
  [[nodiscard]] loop_ref get_loop() const {
    if (!*this) error{errc::closed}.raise();
    return static_cast<io_hub*>(static_cast<promise_core&>(slots()).io)->loop();
  }

  /// For Rondo's own parts. Null unless it is open.
  [[nodiscard]] State* state() const noexcept {
    State* const named = state_until_gone();
    return named != nullptr && named->is_open() ? named : nullptr;
  }

  /// For Rondo's own parts. A handle that names nothing, but knows the same loop.
  [[nodiscard]] Self as_gone() const noexcept {
    Self copy = static_cast<const Self&>(*this);
    copy.forget_task();
    return copy;
  }

 protected:
  [[nodiscard]] State* state_until_gone() const noexcept {
    task* const named = find();
    return named != nullptr ? static_cast<State*>(&io_object::of(*named)) : nullptr;
  }

  /// Why it is not open.
  [[nodiscard]] error why_closed() const noexcept {
    const State* const named = state_until_gone();
    return named != nullptr ? named->failure().value_or(errc::closed) : errc::closed;
  }

  /// Fulfilled at the next `E`. Closing first rejects it with the failure, or else cancels it.
  template <class E>
  promise<void> next_event() const {
    if (!is_open()) return rejected(get_loop(), why_closed());
    return from_callback(get_loop(), [this](const completion<>& done) {
      detail::subscription<listener> listening{on<E>([done] { done(); })};
      listening.add(
          on<event::close>([done](const event::close& last) { done(last.error.value_or(errc::cancelled)); }));
      return listening;
    });
  }

 private:
  template <class E, class F>
  listener add(listen how, F&& function) const {
    State* const named = state_until_gone();
    return named != nullptr ? named->template add_listener<E>(how, std::forward<F>(function)) : listener{};
  }

  Self set_ref(bool wanted) const noexcept {
    if (State* named = state()) named->set_ref(wanted);
    return static_cast<const Self&>(*this);
  }
};

// NOLINTEND(modernize-use-nodiscard)

/// Opens a `State` in a loop, `loop_ref` or scope, which then owns it, and calls its `begin()` if it has one.
template <std::derived_from<task_name> Handle, std::derived_from<io_object> State, loop_like Loop,
          class... Args>
result<Handle> open_handle(Loop& loop, task_kind kind, const origin& from, Args&&... args) {
  const result<io_hub*> hub = io_hub::of(loop);
  if (!hub) return hub.error();
  const result<State*> made = io_object::open<State>(**hub, kind, from, std::forward<Args>(args)...);
  if (!made) return made.error();
  Handle name{(*made)->slot()};
  if constexpr (is_scope<Loop>)
    if (!loop.adopt(name)) return errc::no_room;
  if constexpr (requires { (*made)->begin(); }) (*made)->begin();
  return name;
}

/// Opens a `State` that `parent` has brought forth, in the scope that owns `parent` if there is one.
template <std::derived_from<task_name> Handle, std::derived_from<io_object> State, class... Args>
result<Handle> open_beside(io_object& parent, task_kind kind, const origin& from, Args&&... args) noexcept {
  return capture([&]() -> result<Handle> {
    const result<State*> made = io_object::open<State>(parent.hub(), kind, from, std::forward<Args>(args)...);
    if (!made) return made.error();
    task& slot = (*made)->slot();
    if (!parent.slot().tied()) return Handle{slot};
    const on_exit unless_tied{[&slot] {
      if (!slot.tied()) slot.cancel();
    }};
    operation* const tie = slot.tie();
    if (tie == nullptr) return errc::no_room;
    tie->link_before(*parent.slot().tie()->next);
    return Handle{slot};
  });
}

}  // namespace rondo::inline RONDO_ABI::detail
