#pragma once

#include <concepts>
#include <memory>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include <rondo/async/cancellation.hpp>
#include <rondo/base/result.hpp>

namespace rondo::inline RONDO_ABI {

/// Whether a promise may give each consumer a copy. Containers claim to be copyable whatever they hold,
/// so this looks inside them. Specialise it as false for a struct of your own that holds such a container.
template <class T>
inline constexpr bool copyable_value = std::copy_constructible<T>;

template <class T>
  requires std::is_object_v<typename T::value_type> && (!std::same_as<typename T::value_type, T>) &&
               (!requires { typename T::promised_type; })
inline constexpr bool copyable_value<T> =
    std::copy_constructible<T> && copyable_value<typename T::value_type>;

template <class... Ts>
inline constexpr bool copyable_value<std::tuple<Ts...>> =
    std::conjunction_v<std::bool_constant<copyable_value<Ts>>...>;

template <class First, class Second>
inline constexpr bool copyable_value<std::pair<First, Second>> =
    copyable_value<First> && copyable_value<Second>;

namespace detail {

template <class T>
class room_for {
 public:
  room_for() noexcept {}  // NOLINT(modernize-use-equals-default): that would be deleted
  room_for(const room_for&) = delete;
  room_for& operator=(const room_for&) = delete;
  ~room_for() {}  // NOLINT(modernize-use-equals-default)
  T& get() noexcept { return value_; }

 private:
  union {
    T value_;
  };
};

template <>
class room_for<nothing> : nothing {
 public:
  nothing& get() noexcept { return *this; }
};

/// A promise's state with room for its value.
template <class T>
class value_state : public promise_state {
  using stored = storable<T>;

 public:
  /// Calls `use` with the value: moved if it must be or nobody else can see it, and else by reference.
  template <class Use>
  RONDO_INLINE static decltype(auto) lend(promise_state& state, Use&& use) {
    auto& self = static_cast<value_state&>(state);
    if constexpr (!copyable_value<stored>)
      self.status_ = status::consumed;
    else if constexpr (std::is_trivially_copyable_v<stored> && sizeof(stored) <= 2 * sizeof(void*))
      return use(stored{self.value_.get()});
    else if (!self.has_one_user()) {
      if constexpr (std::invocable<Use&, const stored&>)
        return use(std::as_const(self.value_.get()));
      else
        return use(static_cast<stored>(self.value_.get()));
    }
    return use(std::move(self.value_.get()));
  }

  RONDO_INLINE static stored take(promise_state& state) {
    return lend(state, []<class Value>(Value&& value) RONDO_INLINE_LAMBDA -> stored {
      return std::forward<Value>(value);
    });
  }

  static result<T> take_result(promise_state& state) {
    if (!state.has_value()) return state.failure();
    return result<T>{std::in_place, take(state)};
  }

  template <class... Args>
  RONDO_INLINE void fulfil(Args&&... args) {
    store(std::forward<Args>(args)...);
    settle(status::fulfilled);
  }

  /// Fulfils this with what `make` returns, or rejects it with the error that it returns or throws.
  template <std::invocable Make>
  RONDO_INLINE void settle_with(Make make) noexcept {
    using made = std::remove_cvref_t<std::invoke_result_t<Make&>>;
    set_running(true);  // `make`, or the value's constructor, may cancel this
#if RONDO_EXCEPTIONS
    try {
#endif
      if constexpr (std::is_void_v<made>)
        make(), fulfil();
      else if constexpr (!is_result<made> || std::same_as<made, T>)
        fulfil(make());
      else if (auto&& outcome = make())
        fulfil(*std::move(outcome));
      else
        reject(outcome.error());
#if RONDO_EXCEPTIONS
    } catch (...) {
      reject(error::from_current_exception());
    }
#endif
  }

  /// Settles this as `source` has settled.
  void settle_as(promise_state& source) noexcept {
    if (!source.has_value()) return reject(source.failure());
    settle_with([&]() -> T { return static_cast<T>(take(source)); });
  }

 protected:
  RONDO_INLINE explicit value_state(loop_core& core) noexcept : promise_state(core) {}
  RONDO_INLINE ~value_state() { value_state::destroy_value(); }

  template <class... Args>
  RONDO_INLINE void store([[maybe_unused]] Args&&... args) {
    if constexpr (!std::same_as<stored, nothing>)
      new (std::addressof(value_.get())) stored(std::forward<Args>(args)...);
    if constexpr (!std::is_trivially_destructible_v<stored>) stored_ = true;
  }

  /// Called when the producer's code has returned to wait for something, which a cancellation may have
  /// missed.
  RONDO_INLINE void catch_up_with_cancellation() noexcept {
    if (doomed_) [[unlikely]]
      cancellation::run_again(*this);
  }

  void destroy_value() noexcept final {
    if constexpr (!std::is_trivially_destructible_v<stored>)
      if (stored_) stored_ = false, std::destroy_at(std::addressof(value_.get()));
  }

 private:
  [[no_unique_address]] room_for<stored> value_;
};

/// Gives `Producer`, a kind of state, the way to free itself.
template <class Producer>
class in_arena final : public Producer {
 public:
  template <class... Args>
  RONDO_INLINE explicit in_arena(Args&&... args) : Producer(std::forward<Args>(args)...) {}

 private:
  void free() noexcept override {
    if (this->status_ == promise_state::status::rejected) [[unlikely]]
      return this->free_rejected();
    unmake(arena_blocks{this->core().memory}, *this);
  }
};

/// Null if there is no room.
template <class Producer, class... Args>
RONDO_INLINE Producer* make_state(loop_core& core, Args&&... args) {
  core.check_thread();
  if (core.memory == nullptr) [[unlikely]]
    return nullptr;
  return make<in_arena<Producer>>(arena_blocks{core.memory}, core, std::forward<Args>(args)...);
}

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
