#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <rondo/io/io_hub.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The listeners of a stream, a worker or any other handle. All its events share one roster, as a roster for
/// each would double an idle connection. Its owner calls `remove_listeners` before it goes.
class handle_listeners : mixed_roster {
 public:
  handle_listeners(const handle_listeners&) = delete;
  handle_listeners& operator=(const handle_listeners&) = delete;

  [[nodiscard]] io_hub& hub() const noexcept { return *hub_; }

  /// Called when a listener or a promise begins or ceases to wait, except as an event ends that wait.
  virtual void listeners_changed() noexcept {}

  /// False if it is gone already, or is another handle's.
  bool off(const listener& id) noexcept {
    return io_hub::listeners_type::roster_of(id) == this && id.cancel();
  }

 protected:
  explicit handle_listeners(io_hub& hub) noexcept : hub_(&hub) {}
  ~handle_listeners() = default;

  template <class E, listener_of<E> F>
  listener add_as(std::uint64_t kind, listen how, F&& function) {
    const listener id = hub_->listeners().add<E>(*this, how, std::forward<F>(function), kind);
    if (id) (how == listen::first ? members.front() : members.back()).tie.act = &remove;
    listeners_changed();
    return id;
  }

  void remove_listeners() noexcept { hub_->listeners().remove_all(*this); }

  /// Calls the listeners of that kind for as long as `goes_on`.
  RONDO_INLINE void tell_while(std::uint64_t kind, const void* event, std::predicate auto goes_on) {
    if ((kinds_heard & bit_of(kind)) == 0) return;
    hub_->listeners().emit(*this, event,
                           [=](const listener_node& node) { return node.kind() == kind && goes_on(); });
  }
  void tell(std::uint64_t kind, const void* event) {
    tell_while(kind, event, [] { return true; });
  }

  [[nodiscard]] std::size_t count_listeners(std::uint64_t kind) noexcept {
    std::size_t found = 0;
    for (const listener_node& node : members) found += node.kind() == kind ? 1U : 0U;
    return found;
  }

  [[nodiscard]] RONDO_INLINE bool has_listener(std::uint64_t kind) noexcept {
    if ((kinds_in_doubt & bit_of(kind)) != 0) [[unlikely]]
      look_for(kind);
    return (kinds_heard & bit_of(kind)) != 0;
  }

 private:
  static void remove(operation& tie, action /*what*/) noexcept {
    listener_node& node = *static_cast<listener_node::scope_tie&>(tie).node;
    auto& self = static_cast<handle_listeners&>(*node.event);
    self.hub_->listeners().remove(node, [&self] { self.listeners_changed(); });
  }

  RONDO_NOINLINE void look_for(std::uint64_t kind) noexcept {
    const auto others = static_cast<std::uint16_t>(~bit_of(kind));
    kinds_in_doubt &= others;
    for (const listener_node& node : members)
      if (node.kind() == kind) return;
    kinds_heard &= others;
  }

  io_hub* hub_;
};

/// The same, by the types of the events.
template <std::derived_from<handle_listeners> Base, class... Events>
class handle_emitter : public Base {
  static_assert(sizeof...(Events) <= listener_node::kind_bits + 1);

 public:
  template <class E>
  static constexpr bool emits = (std::same_as<E, Events> || ...);

  template <class E, listener_of<E> F>
  listener add_listener(listen how, F&& function) {
    return this->template add_as<E>(kind_of<E>(), how, std::forward<F>(function));
  }

  template <class E>
  [[nodiscard]] std::size_t listener_count() noexcept {
    return this->count_listeners(kind_of<E>());
  }

  template <class E>
  [[nodiscard]] RONDO_INLINE bool is_heard() noexcept {
    return this->has_listener(kind_of<E>());
  }

 protected:
  explicit handle_emitter(io_hub& hub) noexcept : Base(hub) {}
  ~handle_emitter() = default;

  /// The caller must hold this object, which any listener may close.
  template <class E>
  void emit(const E& event = E{}) {
    this->tell(kind_of<E>(), std::addressof(event));
  }

 private:
  template <class E>
  static constexpr std::uint64_t kind_of() noexcept {
    static_assert(emits<E>, "rondo: this handle does not emit this event");
    return index_in<E, Events...>();
  }
};

}  // namespace rondo::inline RONDO_ABI::detail
