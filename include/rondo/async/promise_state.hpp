#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include <rondo/async/waiter_ring.hpp>
#include <rondo/core/loop_core.hpp>

namespace rondo::inline RONDO_ABI::detail {

class promise_state;

/// A user's pointer to a state. The state knows all of its links, so that it can clear them when the loop
/// is destroyed first, and see whether anyone could still ask for its value.
struct state_link {
  RONDO_INLINE void join(promise_state& target, state_link*& first) noexcept {
    state = &target;
    from = &first;
    next = std::exchange(first, this);
    if (next != nullptr) next->from = &next;
  }

  RONDO_INLINE promise_state& leave() noexcept {
    *from = next;
    if (next != nullptr) next->from = from;
    return *std::exchange(state, nullptr);
  }

  RONDO_INLINE void take_place_of(state_link& other) noexcept {
    if (other.state == nullptr) return;
    // Word by word: a wide load would have to wait for the narrow stores that have just written `other`.
    state = std::exchange(other.state, nullptr);
    from = other.from;
    *from = this;
    next = other.next;
    if (next != nullptr) next->from = &next;
  }

  promise_state* state = nullptr;
  state_link* next = nullptr;
  state_link** from = nullptr;
};

/// A reaction. It is run as a microtask once `source` has settled, and destroyed if that can never happen.
struct waiter : operation {
  using operation::operation;

  /// Stops waiting, even if it is queued already.
  RONDO_INLINE void withdraw() noexcept;
  /// The same, for one that is being run.
  RONDO_INLINE void release_source() noexcept;

  promise_state* source = nullptr;  // retained
};

/// The waiter by which a scope owns a promise. It has no use for the outcome.
struct keeper : waiter {
  const void* owner = nullptr;  // the scope, which may be gone
};

/// All of a promise but its value. A derived class is the producer: what will settle it.
/// It is freed when no link, waiter or producer is left. Nothing here recurses along a chain.
class promise_state : public dependent {
 public:
  /// `consumed` is fulfilled with a move-only value that has been taken. The order matters.
  enum class status : unsigned char { pending, abandoned, rejected, consumed, fulfilled };

  class cancellation;

  [[nodiscard]] loop_core& core() const noexcept { return *core_; }
  [[nodiscard]] bool pending() const noexcept { return status_ == status::pending; }
  [[nodiscard]] bool settled() const noexcept { return status_ >= status::rejected; }
  [[nodiscard]] bool fulfilled() const noexcept { return status_ >= status::consumed; }
  /// A move-only value is there for its first consumer only.
  [[nodiscard]] bool has_value() const noexcept { return status_ == status::fulfilled; }
  /// Why there is no value to take.
  [[nodiscard]] const error& failure() const noexcept {
    return status_ == status::rejected ? failure_ : consumed_failure;
  }
  /// True if the caller's reference is the only way left to this.
  [[nodiscard]] bool has_one_user() const noexcept { return holders_ == nullptr && references_ == 1; }

  /// Whether anything has awaited this, or asked for its outcome.
  [[nodiscard]] bool heeded() const noexcept { return heeded_; }

  RONDO_INLINE void retain() noexcept { ++references_; }
  RONDO_INLINE void release() noexcept {
    --references_;
    free_if_unused();
  }
  RONDO_INLINE void hold(state_link& link) noexcept { link.join(*this, holders_); }
  RONDO_INLINE void free_if_unused() noexcept {
    if (references_ == 0 && holders_ == nullptr) free();
  }

  RONDO_INLINE void mark_handled() noexcept {
    if (status_ == status::rejected) [[unlikely]]
      return heed_rejection();
    heeded_ = true;
  }

  /// Has `reaction` run when this settles. That alone does not handle a rejection.
  RONDO_INLINE void watch(waiter& reaction) noexcept {
    retain();
    enlist(reaction);
  }

  /// As `watch`, for a pending promise. The first keeper does not shield it from cancellation.
  void keep(keeper& reaction) noexcept {
    if (kept_) return watch(reaction);
    kept_ = true;
    retain();
    reaction.source = this;
    open_.waiters.push_front(reaction);
  }

  RONDO_INLINE void await(waiter& reaction) noexcept {
    retain();
    await_retained(reaction);
  }

  /// As `await`, with a reference that the caller has already.
  RONDO_INLINE void await_retained(waiter& reaction) noexcept {
    core_->check_thread();
    mark_handled();
    enlist(reaction);
  }

  /// Takes one of its waiters out of whatever that is in.
  RONDO_INLINE void dismiss(waiter& reaction) noexcept {
    settled() ? reaction.unlink() : open_.waiters.remove(reaction);
  }

  void reject(error why) noexcept {
    settle(status::rejected);
    new (&failure_) error{std::move(why)};
    if (!heeded_ && failure_ != errc::cancelled) ask_for_attention();
  }

  /// Nothing can settle this any more. JavaScript would collect what waits for it; here that is destroyed.
  void abandon() noexcept {
    status_ = status::abandoned;
    if (!open_.waiters.empty()) ask_for_attention();
  }

  /// The promise that stands for all those which there was no room to make.
  static promise_state& exhausted(loop_core& core) noexcept;

 protected:
  /// The producer holds the first reference.
  RONDO_INLINE explicit promise_state(loop_core& core) noexcept : core_(&core), open_{} {
    core.with_promises().promises.push_back(*this);
    core.with_promises().hooks = &hooks;
  }
  RONDO_INLINE ~promise_state() { unlink(); }

  RONDO_INLINE void settle(status outcome) noexcept {
    status_ = outcome;
    if (open_.waiters.empty()) return;
    loop_core& core = *core_;
    open_.waiters.move_to(core.microtasks);
    core.note_deferred();
  }

  /// A word for the producer's own use, until this settles: a rejection's error takes its place.
  [[nodiscard]] void* producer_word() const noexcept { return open_.producer_word; }
  void set_producer_word(void* word) noexcept { open_.producer_word = word; }

  /// Destroys the error, then frees the rest. It is apart so that freeing any other state calls nothing.
  RONDO_NOINLINE void free_rejected() noexcept {
    status_ = status::abandoned;  // so that `free` does not come back here
    std::destroy_at(&failure_);
    free();
  }

  [[nodiscard]] bool running() const noexcept { return activity_ != activity::none; }
  void set_running(bool is) noexcept { activity_ = is ? activity::running : activity::none; }

  /// Ends a producer that has nothing left to wait for and no outcome.
  void give_up() noexcept {
    set_running(true);  // its destructors may cancel it again
    stop_producer();
    if (doomed_)
      reject(errc::cancelled);
    else
      abandon();
    release();
  }

  virtual void free() noexcept = 0;
  /// `mark_handled`, once this is rejected. Only `exhausted` has more to do.
  virtual void heed_rejection() noexcept { heeded_ = true; }
  virtual void destroy_value() noexcept {}
  /// Withdraws the producer's waiters, and destroys its callback or frame.
  virtual void stop_producer() noexcept {}
  /// The producer's waiters in turn, and then null.
  [[nodiscard]] virtual waiter* wait_at(std::size_t /*index*/) noexcept { return nullptr; }
  /// Asks what is outside of promises, such as a timer, to stop. It may settle this.
  /// False if that is still running, and will settle this when it returns.
  virtual bool interrupt() noexcept { return true; }
  /// Says that only this many waiters are left, to outlast a cancellation.
  virtual void linger(std::size_t /*waiters*/) noexcept {}
  [[nodiscard]] virtual bool frame_contains(const void* /*address*/) const noexcept { return false; }
  /// The scope that owns this while it is pending, if any. It may be gone.
  [[nodiscard]] virtual const void* owner() const noexcept {
    return kept_ && pending() ? static_cast<const keeper&>(open_.waiters.front()).owner : nullptr;
  }

  /// Whether the producer is on the call stack, for as long as this is pending. A coroutine is `starting`
  /// until it first suspends, and `unpaced` if it may take its next turn on the spot.
  enum class activity : unsigned char { none, running, starting, unpaced };

  status status_ = status::pending;
  activity activity_ = activity::none;
  unsigned char onlookers_ = 0;  // waiters that do not shield it from cancellation
  bool doomed_ : 1 = false;      // cancelled; it ends as soon as it can
  bool outlasts_ : 1 = false;    // may use the memory of those that wait for it, until it settles
  bool stored_ : 1 = false;      // it has a value to destroy
  bool on_a_list_ : 1 = false;   // of a cancellation, so not to be moved
  bool attention_ : 1 = false;   // to be attended to, once ticks and microtasks have drained
  bool kept_ : 1 = false;        // its first waiter is a `keeper`
  bool torn_down_ : 1 = false;
  bool heeded_ : 1 = false;

 private:
  struct open_part {
    waiter_ring waiters;
    void* producer_word = nullptr;
  };

  static constexpr error consumed_failure = errc::already_consumed;

  RONDO_INLINE void enlist(waiter& reaction) noexcept {
    reaction.source = this;
    if (settled()) return core_->defer(core_->microtasks, reaction);
    open_.waiters.push_back(reaction);
    if (status_ == status::abandoned) [[unlikely]]
      ask_for_attention();
  }

  void attend();
  void tear_down() noexcept;
  static bool tear_down_all(loop_core& core) noexcept;

  static void attend_to(dependent& self) { static_cast<promise_state&>(self).attend(); }
  static constexpr promise_hooks hooks{&attend_to, &tear_down_all};

  void ask_for_attention() noexcept {
    if (attention_) return;
    attention_ = true;
    retain();
    refile();
  }

  void refile() noexcept {
    if (on_a_list_) return;
    unlink();
    if (!attention_ || torn_down_) return core_->with_promises().promises.push_front(*this);
    core_->with_promises().rejections.push_back(*this);
    core_->note_deferred();
  }

  std::uint32_t references_ = 1;
  loop_core* core_;
  state_link* holders_ = nullptr;
  union {
    open_part open_;  // until it is rejected
    error failure_;
  };
};

RONDO_INLINE void waiter::withdraw() noexcept {
  source != nullptr ? source->dismiss(*this) : unlink();
  release_source();
}

RONDO_INLINE void waiter::release_source() noexcept {
  if (source != nullptr) std::exchange(source, nullptr)->release();
}

inline void promise_state::attend() {
  attention_ = false;
  refile();
  const on_exit let_go{[this] { release(); }};
  if (status_ == status::abandoned) return open_.waiters.destroy_all();
  if (heeded_) return;
  heeded_ = true;
  const error why = failure();
  if (!core_->events.emit(event::unhandled_rejection{why})) core_->fail(why);
}

// Called twice. The first round ends every producer, newest first, while all that they use is still there.
inline void promise_state::tear_down() noexcept {
  if (!attention_) retain();
  attention_ = false;
  if (!torn_down_) {
    torn_down_ = true;
    core_->with_promises().promises.push_front(*this);
    if (pending()) give_up();
  } else {
    if (!settled()) open_.waiters.destroy_all();
    while (holders_ != nullptr) holders_->leave();
    destroy_value();
  }
  release();
}

inline bool promise_state::tear_down_all(loop_core& core) noexcept {
  promise_core& kept = core.with_promises();
  for (bool found = false;; found = true) {
    kept.promises.append(kept.reporting_now);
    kept.promises.append(kept.rejections);
    if (!kept.promises.empty())
      static_cast<promise_state&>(kept.promises.pop_back()).tear_down();
    else if (!kept.microtasks.empty())
      kept.microtasks.pop_back().destroy();
    else
      return found;
  }
}

inline promise_state& promise_state::exhausted(loop_core& core) noexcept {
  struct reserved final : promise_state {
    explicit reserved(loop_core& its_core) noexcept : promise_state(its_core) {
      heeded_ = true;
      reject(errc::no_room);
    }
    void free() noexcept override {}
    void heed_rejection() noexcept override { heeded_ = heeded_ || --unheeded == 0; }

    std::size_t unheeded = 0;  // of the rejections that it stands for
  };
  static_assert(sizeof(reserved) <= arena::reserve_bytes);
  void* const place = core.memory->reserve();
  reserved& only =
      std::exchange(core.has_run_out, true) ? object_at<reserved>(place) : *new (place) reserved{core};
  only.unheeded = only.heeded_ ? 1 : only.unheeded + 1;
  only.heeded_ = false;
  only.ask_for_attention();
  return only;
}

}  // namespace rondo::inline RONDO_ABI::detail
