#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <rondo/core/loop_ref.hpp>

namespace rondo::inline RONDO_ABI {

/// Ties work to an object's life: it owns what is started through it or handed to it.
/// Only the loop's thread may use it. Destroying it cancels all that it owns, newest first. It may be
/// destroyed from any callback, and after its loop or an emitter.
class scope : public detail::scheduler<scope, origin, false> {
 public:
  explicit scope(loop_ref loop) noexcept : loop_(loop) {}
  scope(const scope&) = delete;
  scope& operator=(const scope&) = delete;
  ~scope() { detail::destroy_all(owned_); }

  [[nodiscard]] loop_ref get_loop() const noexcept { return loop_; }
  operator loop_ref() const noexcept { return loop_; }  // NOLINT(google-explicit-constructor)
  [[nodiscard]] time_point now() const { return loop_.now(); }

  /// Takes over a timer, immediate, job or notifier, from another scope too. If a fixed loop has no room to
  /// record that, it is cancelled at once and the result is false.
  template <std::derived_from<detail::task_name> Handle>
  Handle adopt(const Handle& name) {
    task* const named = name.find();
    if (named == nullptr) return name;
    operation* tie = nullptr;
    const detail::on_exit unless_tied{[&] {
      if (tie == nullptr) named->cancel();
    }};
    tie = named->tie();
    if (tie == nullptr) return {};
    own(*tie);
    return name;
  }

  listener adopt(const listener& id) noexcept {
    if (detail::listener_node* const node = id.node_.find()) own(node->tie);
    return id;
  }

  /// Takes over a promise: destroying the scope cancels it.
  template <class Promise>
    requires requires { typename Promise::promised_type; }
  Promise adopt(Promise pending) {
    const detail::on_exit unless_adopted{[&] { pending.cancel(); }};
    return spawn([&pending] { return std::move(pending); });
  }

  /// Starts a coroutine, or anything that returns a promise, and owns it. `function` and its captures are
  /// kept until it has finished. With no `args`, it may take this scope as its one parameter.
  template <class F, class... Args>
    requires callback<F, Args...> || (sizeof...(Args) == 0 && callback<F, scope&>)
  auto spawn(F&& function, Args&&... args) {
    if constexpr (callback<F, Args...>) {
      using started = std::invoke_result_t<std::decay_t<F>&, Args...>;
      return started::template guardian<std::decay_t<F>>::start(*this, std::forward<F>(function),
                                                                std::forward<Args>(args)...);
    } else {
      return spawn(std::forward<F>(function), *this);
    }
  }

  /// Listens to an emitter, or to a loop, for as long as this scope lives.
  template <class E, class Emitter, listener_of<E> F>
  auto on(Emitter& emitter, F&& function) {
    auto id = emitter.template on<E>(std::forward<F>(function));
    adopt(id);
    return id;
  }
  template <class E, class Emitter, listener_of<E> F>
  auto once(Emitter& emitter, F&& function) {
    auto id = emitter.template once<E>(std::forward<F>(function));
    adopt(id);
    return id;
  }

  /// Cancels all that it owns now. The scope can be used again.
  void cancel() noexcept {
    operation_list going;  // one of them may own this scope
    going.append(owned_);
    detail::destroy_all(going);
  }

  /// A coroutine that has finished counts for as long as something holds its promise.
  [[nodiscard]] bool empty() const noexcept { return owned_.empty(); }

  /// For Rondo's own parts. `tie` is destroyed with the scope, unless it has been unlinked.
  void own(operation& tie) noexcept {
    tie.unlink();
    owned_.push_back(tie);
  }
  [[nodiscard]] detail::loop_core& core() const noexcept { return loop_.core(); }

 private:
  friend scheduler;

  template <class Handle, class Target, class F, class... Args>
  Handle start(task_kind kind, const origin& from, F&& function, Args... args) {
    return adopt(loop_.start<Handle, Target>(kind, from, std::forward<F>(function), args...));
  }

  loop_ref loop_;
  operation_list owned_;
};

}  // namespace rondo::inline RONDO_ABI
