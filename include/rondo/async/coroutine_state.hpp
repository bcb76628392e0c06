#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <rondo/async/promise.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Lies before each coroutine frame.
struct alignas(block_unit) frame_header {
  arena* memory;
  std::size_t bytes;

  static frame_header& of(void* frame) noexcept { return static_cast<frame_header*>(frame)[-1]; }

  /// Null if there is no room.
  RONDO_INLINE static void* allocate(loop_core& core, std::size_t bytes) noexcept {
    if (core.memory == nullptr) [[unlikely]]
      return nullptr;
    void* const block = or_null([&] { return core.memory->allocate(sizeof(frame_header) + bytes); });
    return block != nullptr ? new (block) frame_header{core.memory, bytes} + 1 : nullptr;
  }

  RONDO_INLINE static void deallocate(void* frame, std::size_t bytes) noexcept {
    of(frame).memory->deallocate(&of(frame), sizeof(frame_header) + bytes);
  }
};

/// A coroutine runs inside the call that starts it. Past this many such calls within each other, it starts
/// when its caller next suspends instead, so that recursion takes no more stack. Unlike a bound on bytes, a
/// count gives the same order in every build. So many fit 256 KiB, even unoptimized and sanitized.
inline constexpr unsigned char most_nested_starts = RONDO_HOSTED ? 200 : 16;

RONDO_NOINLINE inline void start_postponed(loop_core& core) noexcept {
  if (std::exchange(core.starting_postponed, true)) return;
  while (!core.with_promises().postponed_starts.empty())
    core.with_promises().postponed_starts.pop_front().run();
  core.starting_postponed = false;
}

/// The promise of a coroutine, and all that the coroutine does apart from its body.
template <class T>
class coroutine_state : public following_state<T> {
  using base = following_state<T>;
  using activity = typename base::activity;

 public:
  RONDO_INLINE coroutine_state(loop_core& core, std::coroutine_handle<> frame) noexcept : base(core) {
    this->set_producer_word(frame.address());
  }

  /// False if the start has been postponed.
  [[nodiscard]] RONDO_INLINE bool start() noexcept {
    loop_core& core = this->core();
    if (core.nested_starts == most_nested_starts) [[unlikely]]
      return postpone_start(), false;
    ++core.nested_starts;
    this->activity_ = activity::starting;
    return true;
  }

  /// True if the next microtask would be this coroutine, and nothing could tell: it then just goes on.
  [[nodiscard]] RONDO_INLINE bool is_next_in_line() const noexcept {
    return this->activity_ == activity::unpaced && !this->doomed_ && this->core().microtasks.empty() &&
           !this->core().stopping;
  }

  /// As `watch`, for a waiter that stays until this has settled and has no use for the value.
  void add_onlooker(waiter& onlooker) noexcept {
    this->watch(onlooker);
    if (this->onlookers_ != (std::numeric_limits<unsigned char>::max)()) ++this->onlookers_;
  }

  /// Takes over the caller's reference to `awaited`. The frame may be gone when this returns.
  template <bool Catches>
  RONDO_INLINE void suspend_on(promise_state& awaited) noexcept {
    this->act = &resume<Catches>;
    awaited.await_retained(*this);
    pause([this] { this->set_running(false), this->catch_up_with_cancellation(); });
  }

  /// What it was resumed for, with the reference to it.
  [[nodiscard]] promise_state* take_awaited() noexcept { return std::exchange(this->source, nullptr); }

  template <class... Args>
  RONDO_INLINE void return_value(Args&&... args) {
    if constexpr (RONDO_EXCEPTIONS) this->destroy_value();
    this->store(std::forward<Args>(args)...);
    if constexpr (RONDO_EXCEPTIONS) returned_.overruled = true;
  }

  void return_error(error why) noexcept {
    returned_.become(ending::error);
    new (&returned_.why) error{std::move(why)};
  }

  void return_promise(promise_state* leader) noexcept {
    if (leader == nullptr) return return_error(errc::empty_promise);
    leader->retain();
    returned_.become(ending::promise);
    returned_.leader = leader;
  }

  /// The locals are gone already.
  void leave_by_exception(error why) noexcept {
    if constexpr (std::is_void_v<T>)
      this->reject(std::move(why));
    else
      return_error(std::move(why));
  }

  /// Called once the locals are gone, so that what their destructors queue comes first.
  RONDO_INLINE void finish() noexcept {
    pause([this]() RONDO_INLINE_LAMBDA {
      if constexpr (std::is_void_v<T>) {
        if (this->pending()) this->settle(promise_state::status::fulfilled);
      } else if (returned_.kind == ending::value) [[likely]] {
        this->settle(promise_state::status::fulfilled);
      } else {
        finish_otherwise();
      }
      this->release();
    });
  }

 protected:
  ~coroutine_state() = default;

  void stop_producer() noexcept override {
    this->withdraw();
    const std::coroutine_handle<> left = frame();
    this->set_producer_word(nullptr);
    if (left) left.destroy();
    if constexpr (RONDO_EXCEPTIONS && !std::is_void_v<T>) returned_.drop();
  }

 private:
  enum class ending : unsigned char { value, error, promise };

  /// What a coroutine has returned in the place of a value, until its locals are gone. If the destructor of
  /// one throws, the coroutine may catch that, go on, and return something else.
  struct returned {         // NOLINT(bugprone-tagged-union-member-count): each member has its `ending`
    returned() noexcept {}  // NOLINT(modernize-use-equals-default): that would be deleted
    returned(const returned&) = delete;
    returned& operator=(const returned&) = delete;
    ~returned() {}  // NOLINT(modernize-use-equals-default)

    void become(ending newer) noexcept {
      if constexpr (RONDO_EXCEPTIONS) drop(), overruled = false;
      kind = newer;
    }

    void drop() noexcept {
      const ending was = std::exchange(kind, ending::value);
      if (was == ending::error) std::destroy_at(&why);
      if (was == ending::promise) leader->release();
    }

    ending kind = ending::value;
    bool overruled = false;  // by a value
    union {
      error why;
      promise_state* leader;  // retained
    };
  };

  /// Null once it has ended.
  [[nodiscard]] std::coroutine_handle<> frame() const noexcept {
    return std::coroutine_handle<>::from_address(this->producer_word());
  }

  RONDO_NOINLINE void postpone_start() noexcept {
    this->act = [](operation& self, action what) {
      if (auto* woken = base::template wake<coroutine_state>(self, what); woken != nullptr && woken->start())
        woken->frame().resume();
    };
    this->core().with_promises().postponed_starts.push_back(*static_cast<waiter*>(this));
  }

  template <bool Catches>
  static void resume(operation& node, action what) {
    coroutine_state* const self = base::template wake<coroutine_state>(node, what);
    if (self == nullptr) return;
    const bool unpaced = self->core().unpaced && &self->source->core() == &self->core();
    self->activity_ = unpaced ? activity::unpaced : activity::running;
    if (!Catches && !self->source->has_value()) [[unlikely]]
      return self->pass_rejection_on();
    self->frame().resume();
  }

  void pass_rejection_on() noexcept {
    error why = this->source->failure();
    stop_producer();
    this->reject(std::move(why));
    this->release();
  }

  RONDO_INLINE void pause(std::invocable auto last_touch) noexcept {
    loop_core& core = this->core();
    const bool was_deepest =
        this->activity_ == activity::starting && core.nested_starts-- == most_nested_starts;
    last_touch();
    if (was_deepest) [[unlikely]]
      start_postponed(core);
  }

  RONDO_NOINLINE void finish_otherwise() noexcept {
    this->set_running(false);
    this->set_producer_word(nullptr);
    if (RONDO_EXCEPTIONS && returned_.overruled)
      this->settle(promise_state::status::fulfilled);
    else if (returned_.kind == ending::error)
      this->reject(returned_.why);
    else
      this->retain(), this->follow(returned_.leader);
    returned_.drop();
    this->catch_up_with_cancellation();
  }

  [[nodiscard]] bool frame_contains(const void* address) const noexcept final {
    if (!this->pending() || !frame()) return false;
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(frame().address());
    return offset < frame_header::of(frame().address()).bytes;
  }

  [[no_unique_address]] only_if<!std::is_void_v<T>, returned> returned_;
};

/// A coroutine that a scope owns.
template <class T>
class scoped_coroutine_state : public coroutine_state<T> {
 public:
  template <class Scope>
  scoped_coroutine_state(loop_core& core, std::coroutine_handle<> frame, Scope& scope) noexcept
      : coroutine_state<T>(core, frame), scope_(&scope) {
    tie_.state = this;
    tie_.act = [](operation& cut, action) {
      scoped_coroutine_state& self = *static_cast<tie&>(cut).state;
      cancellation::run(self, self.scope_);
    };
    scope.own(tie_);
  }

 protected:
  ~scoped_coroutine_state() { tie_.unlink(); }

 private:
  struct tie : operation {
    scoped_coroutine_state* state = nullptr;
  };

  [[nodiscard]] const void* owner() const noexcept final { return scope_; }

  tie tie_;
  const void* scope_;
};

}  // namespace rondo::inline RONDO_ABI::detail
