#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <rondo/worker/channel_end.hpp>

namespace rondo::inline RONDO_ABI {

/// What can travel to a worker or back. It may be move-only.
template <class T>
concept message_type = std::move_constructible<T> && std::same_as<T, std::remove_cvref_t<T>>;

namespace detail {

/// Names a `channel_end`.
class end_name : public rooted_name {
 public:
  end_name() = default;
  explicit end_name(const task_name& name) noexcept : rooted_name(name) {}

 protected:
  /// Null if it is gone.
  [[nodiscard]] RONDO_INLINE channel_end* state() const noexcept {
    task* const named = find();
    return named != nullptr ? &channel_end::of(*named) : nullptr;
  }

  /// For one that is gone. That of a default-constructed handle is empty, as it has no loop.
  template <class T, std::invocable<value_state<T>&> Settle>
  [[nodiscard]] promise<T> settled_by(Settle settle) const {
    return *this ? make_settled<T>(static_cast<loop_core&>(slots()), settle) : promise<T>{};
  }

  template <class T>
  [[nodiscard]] promise<T> refused() const {
    return settled_by<T>([](auto& made) { made.reject(errc::closed); });
  }
};

}  // namespace detail

/// What `send` returns. It tests false if the caller should wait for `drain`, or if the value was not taken.
/// A coroutine may await it: that waits for `drain` if it must, and is rejected if the channel closes.
/// Only the loop's thread may use it. Destroying it does nothing.
class channel_result : public detail::send_outcome<channel_result>, detail::end_name {
 public:
  using send_outcome::operator bool;

  channel_result(const end_name& from, detail::send_status outcome) noexcept
      : send_outcome(outcome), end_name(from) {}

  [[nodiscard]] promise<void> awaited() const {
    if (*this) return settled_by<void>([](auto& made) { made.fulfil(); });
    detail::channel_end* const named = congested() ? state() : nullptr;
    return named != nullptr ? named->room() : refused<void>();
  }
};

namespace detail {

template <class F, class E, class Message>
concept channel_listener = (std::same_as<E, event::message> && (callback<F, Message> || callback<F>)) ||
                           (!std::same_as<E, event::message> && listener_of<F, E>);

/// Hands a `message` listener the value itself.
template <class F, class Message>
struct message_listener {
  void operator()(const channel_delivery& arrived) {
    if constexpr (std::invocable<F&, Message>) {
      Message& value = *static_cast<Message*>(arrived.value);
      if constexpr (copyable_value<Message>)
        if (arrived.shared) return (void)function(Message(std::as_const(value)));
      (void)function(std::move(value));
    } else {
      (void)function();
    }
  }

  F function;
};

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// What a worker's handle and its port have in common.
template <class Self, message_type Sent, message_type Received, class... MoreEvents>
class channel_handle : public end_name {
 public:
  template <class E>
  static constexpr bool emits = std::same_as<E, event::message> || std::same_as<E, event::drain> ||
                                std::same_as<E, event::end> || (std::same_as<E, MoreEvents> || ...);

  using end_name::end_name;

  /// Queues `value` for the other side, however many wait there already.
  RONDO_INLINE channel_result send(Sent&& value) const { return send_any(std::move(value)); }
  RONDO_INLINE channel_result send(const Sent& value) const
    requires copyable_value<Sent>
  {
    return send_any(value);
  }

  /// Says that this side sends no more. The other gets `end` after the last message.
  void end() const noexcept {
    if (channel_end* named = state()) named->end();
  }

  /// The next message, which the listeners then do not get, or nothing after the last.
  promise<std::optional<Received>> receive() const {
    if (channel_end* named = state()) return named->template receive<Received>();
    return settled_by<std::optional<Received>>([](auto& made) { made.fulfil(); });
  }

  /// The result is false if the handle is gone, or a fixed loop has no room.
  template <class E, channel_listener<E, Received> F>
  listener on(F&& function) const {
    return add<E>(listen::last, std::forward<F>(function));
  }
  template <class E, channel_listener<E, Received> F>
  listener once(F&& function) const {
    return add<E>(listen::once, std::forward<F>(function));
  }
  bool off(const listener& id) const noexcept { return active() && state()->off(id); }

  /// Whether it keeps the loop alive while it waits for something, as it does at first.
  Self ref() const noexcept { return set_ref(true); }
  Self unref() const noexcept { return set_ref(false); }
  [[nodiscard]] bool has_ref() const noexcept { return active() && state()->has_ref(); }

 private:
  template <class Value>
  RONDO_INLINE channel_result send_any(Value&& value) const {
    channel_end* const named = state();
    return {*this, named != nullptr ? named->send(std::forward<Value>(value)) : send_status::closed};
  }

  template <class E, class F>
  listener add(listen how, F&& function) const {
    static_assert(emits<E>, "rondo: this handle does not emit this event");

    channel_end* const named = state();
    if (named == nullptr) return {};
    if constexpr (std::same_as<E, event::exit>) named->wake();  // it may have been held back
    if constexpr (std::same_as<E, event::message>)
      return named->add_listener<channel_delivery>(
          how, message_listener<std::decay_t<F>, Received>{std::forward<F>(function)});
    else
      return named->add_listener<E>(how, std::forward<F>(function));
  }

  Self set_ref(bool wanted) const noexcept {
    if (channel_end* named = state()) named->set_ref(wanted);
    return static_cast<const Self&>(*this);
  }
};

// NOLINTEND(modernize-use-nodiscard)

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
