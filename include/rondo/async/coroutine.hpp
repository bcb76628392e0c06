#pragma once

#include <concepts>
#include <coroutine>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <rondo/async/coroutine_state.hpp>
#include <rondo/core/scope.hpp>

namespace rondo::inline RONDO_ABI::detail {

template <class Argument>
concept is_scope = std::derived_from<std::remove_cvref_t<Argument>, scope> &&
                   requires(Argument& argument) { argument.core(); };

template <class Argument>
concept has_loop = loop_like<Argument> || requires(Argument& object) { object.get_loop().core(); };

/// A result that makes its promise only if it is awaited, such as that of a stream's `write`.
template <class Result>
concept stands_for_promise = any_promise<decltype(std::declval<const Result&>().awaited())>;

/// Where a coroutine runs: in a scope among its parameters, else in the first of them, or of its object,
/// that has a loop.
template <class First, class... Rest>
RONDO_INLINE decltype(auto) home_among(First& first, Rest&... rest) {
  if constexpr (is_scope<First>)
    return const_cast<scope&>(static_cast<const scope&>(first));
  else if constexpr ((is_scope<Rest> || ...) || !has_loop<First>)
    return home_among(rest...);
  else if constexpr (loop_like<First>)
    return first.core();
  else if constexpr (is_scope<decltype(first.get_loop())>)
    return home_among(first.get_loop());
  else
    return first.get_loop().core();
}

inline loop_core& core_of(loop_core& core) noexcept { return core; }
inline loop_core& core_of(scope& home) noexcept { return home.core(); }

// The language asks for the promise of a frame that could not be allocated in a call with no arguments.
// This carries the loop over from the call just before it.
#if RONDO_HOSTED
inline thread_local loop_core* loop_out_of_room = nullptr;
#else
inline loop_core* loop_out_of_room = nullptr;
#endif

/// Awaits a promise of a `U` in a coroutine of a `T`. With `Settled` it gives a `result`.
template <class T, class U, bool Settled>
class promise_awaiter {
 public:
  RONDO_INLINE promise_awaiter(coroutine_state<T>& coroutine, const promise<U>& awaited)
      : coroutine_(&coroutine), awaited_(promise_access::state_of(awaited)) {
    if (awaited_ != nullptr) [[likely]]
      awaited_->retain();
    else
      stand_in_for_empty();
  }
  /// Empties `awaited`, so that the coroutine may be its only user.
  RONDO_INLINE promise_awaiter(coroutine_state<T>& coroutine, promise<U>&& awaited)
      : coroutine_(&coroutine), awaited_(promise_access::take_state(awaited)) {
    if (awaited_ == nullptr) [[unlikely]]
      stand_in_for_empty();
  }
  promise_awaiter(const promise_awaiter&) = delete;
  promise_awaiter& operator=(const promise_awaiter&) = delete;
  RONDO_INLINE ~promise_awaiter() {
    if (awaited_ != nullptr) awaited_->release();
  }

  [[nodiscard]] RONDO_INLINE bool await_ready() const noexcept {
    return awaited_->has_value() && coroutine_->is_next_in_line();
  }

  RONDO_INLINE void await_suspend(std::coroutine_handle<> /*frame*/) noexcept {
    coroutine_->template suspend_on<Settled || RONDO_EXCEPTIONS>(*std::exchange(awaited_, nullptr));
  }

  RONDO_INLINE auto await_resume() {
    if (awaited_ == nullptr) awaited_ = coroutine_->take_awaited();
    if constexpr (Settled) {
      return value_state<U>::take_result(*awaited_);
    } else {
      if (RONDO_EXCEPTIONS && !awaited_->has_value()) [[unlikely]]
        awaited_->failure().raise();
      return static_cast<U>(value_state<U>::take(*awaited_));
    }
  }

 private:
  RONDO_NOINLINE void stand_in_for_empty() {
    const promise<U> stand_in =
        make_settled<U>(coroutine_->core(), [](auto& state) { state.reject(errc::empty_promise); });
    awaited_ = promise_access::state_of(stand_in);
    awaited_->retain();
  }

  coroutine_state<T>* coroutine_;
  promise_state* awaited_;  // retained; null while suspended
};

// NOLINTBEGIN(clang-analyzer-core.CallAndMessage): the analyzer does not see the language construct these

/// How a coroutine begins. One with no room for its promise never does.
struct starter {
  enum class time : unsigned char { now, later, refused };

  [[nodiscard]] RONDO_INLINE bool await_ready() const noexcept { return when == time::now; }
  void await_suspend(std::coroutine_handle<> frame) const noexcept {
    if (when == time::refused) frame.destroy();
  }
  void await_resume() const noexcept {}

  time when;
};

/// What the language needs of a coroutine that returns a `promise<T>`, whatever its parameters.
template <class T>
class coroutine_base {
 public:
  static promise<T> get_return_object_on_allocation_failure() {
    return promise_access::name<T>(*loop_out_of_room, nullptr);
  }
  RONDO_INLINE promise<T> get_return_object() {
    return state_ != nullptr ? promise_access::name<T>(*state_) : get_return_object_on_allocation_failure();
  }

  [[nodiscard]] RONDO_INLINE starter initial_suspend() const noexcept {
    if (state_ == nullptr) [[unlikely]]
      return {starter::time::refused};
    return {state_->start() ? starter::time::now : starter::time::later};
  }
  [[nodiscard]] RONDO_INLINE std::suspend_never final_suspend() const noexcept {
    state_->finish();
    return {};
  }

  void unhandled_exception() const noexcept {
#if RONDO_EXCEPTIONS
    state_->leave_by_exception(error::from_current_exception());
#endif
  }

  template <class U>
  RONDO_INLINE promise_awaiter<T, U, false> await_transform(const promise<U>& awaited) const {
    return {*state_, awaited};
  }
  template <class U>
  RONDO_INLINE promise_awaiter<T, U, false> await_transform(promise<U>&& awaited) const {
    return {*state_, std::move(awaited)};
  }
  template <class U>
  promise_awaiter<T, U, true> await_transform(settlement<U>&& awaited) const {
    return {*state_, std::move(awaited.source)};
  }
  template <stands_for_promise Awaited>
  auto await_transform(const Awaited& awaited) const {
    return await_transform(awaited.awaited());
  }
  template <class Other>
  std::suspend_never await_transform(const Other& /*awaited*/) const noexcept {
    static_assert(
        std::is_void_v<Other>,
        "rondo: a coroutine awaits a promise, or its settled(): wrap anything else with from_callback");
    return {};
  }

 protected:
  coroutine_state<T>* state_ = nullptr;
};

template <class T>
struct returning_coroutine : coroutine_base<T> {
  // `co_return` takes a value, an error, a `result<T>` or a `promise<T>`.
  RONDO_INLINE void return_value(T&& value) const { this->state_->return_value(std::move(value)); }
  RONDO_INLINE void return_value(const T& value) const { this->state_->return_value(value); }

  template <error_like Error>
    requires(!std::same_as<Error, T>)
  void return_value(Error why) const noexcept {
    this->state_->return_error(std::move(why));
  }

  template <std::same_as<result<T>> Result>
  void return_value(Result outcome) const {
    if (outcome) return return_value(*std::move(outcome));
    this->state_->return_error(outcome.error());
  }

  template <std::same_as<promise<T>> Promise>
  void return_value(const Promise& leader) const noexcept {
    this->state_->return_promise(promise_access::state_of(leader));
  }
};

template <>
struct returning_coroutine<void> : coroutine_base<void> {
  void return_void() const noexcept {}
};

// NOLINTEND(clang-analyzer-core.CallAndMessage)

/// Clang counts a lambda's object among the parameters but does not pass it, hence the forms without `First`.
template <class T, class First, class... Rest>
class coroutine : public returning_coroutine<T> {
 public:
  RONDO_INLINE explicit coroutine(First& first, Rest&... rest) { move_in(first, rest...); }
  RONDO_INLINE explicit coroutine(Rest&... rest)
    requires(has_loop<Rest> || ...)
  {
    move_in(rest...);
  }

  RONDO_INLINE static void* operator new(std::size_t bytes, First& first, Rest&... rest) noexcept {
    return allocate(core_of(home_among(first, rest...)), bytes);
  }
  RONDO_INLINE static void* operator new(std::size_t bytes, Rest&... rest) noexcept
    requires(has_loop<Rest> || ...)
  {
    return allocate(core_of(home_among(rest...)), bytes);
  }

  // NOLINTNEXTLINE(misc-new-delete-overloads,cert-dcl54-cpp): the language pairs these for a coroutine
  RONDO_INLINE static void operator delete(void* frame, std::size_t bytes) noexcept {
    frame_header::deallocate(frame, bytes);
  }

 private:
  RONDO_INLINE static void* allocate(loop_core& core, std::size_t bytes) noexcept {
    void* const frame = frame_header::allocate(core, bytes);
    if (frame == nullptr) [[unlikely]]
      loop_out_of_room = &core;
    return frame;
  }

  RONDO_INLINE void move_in(auto&... parameters) {
    auto& home = home_among(parameters...);
    const auto frame = std::coroutine_handle<coroutine>::from_promise(*this);
    if constexpr (is_scope<decltype(home)>)
      this->state_ = make_state<scoped_coroutine_state<T>>(home.core(), frame, home);
    else
      this->state_ = make_state<coroutine_state<T>>(home, frame);
    if (this->state_ == nullptr) [[unlikely]]
      loop_out_of_room = &core_of(home);
    else
      (introduce_to(parameters), ...);
  }

  RONDO_INLINE void introduce_to([[maybe_unused]] auto& parameter) {
    if constexpr (requires { parameter.onlooker_of_coroutine(); })
      if (waiter* onlooker = parameter.onlooker_of_coroutine()) this->state_->add_onlooker(*onlooker);
  }
};

/// `First` is asked last: it may be a lambda, whose type is still incomplete here.
template <class First = int, class... Rest>
consteval bool any_has_loop() {
  if constexpr ((has_loop<Rest> || ...))
    return true;
  else
    return has_loop<First>;
}

template <class T, class... Parameters>
consteval auto coroutine_for() {
  constexpr bool finds_loop = any_has_loop<Parameters...>();
  static_assert(
      finds_loop,
      "rondo: a coroutine needs a loop, loop_ref or scope as a parameter, or get_loop() in its object");
  if constexpr (finds_loop)
    return std::type_identity<coroutine<T, Parameters...>>{};
  else
    return std::type_identity<returning_coroutine<T>>{};
}

}  // namespace rondo::inline RONDO_ABI::detail

template <class T, class... Parameters>
struct std::coroutine_traits<rondo::promise<T>, Parameters...> {
  using promise_type =
      typename decltype(rondo::detail::coroutine_for<T, std::remove_reference_t<Parameters>...>())::type;
};
