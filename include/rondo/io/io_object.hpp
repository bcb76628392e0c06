#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <rondo/events/common_events.hpp>
#include <rondo/io/handle_listeners.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// The last event of a handle. It comes once, in the close phase.
struct close {
  std::optional<rondo::error> error;
};

}  // namespace event

namespace detail {

/// `cause.during(...)`, or the bare cause if there is no memory for more.
RONDO_COLD inline error naming(const error& cause, std::string_view operation,
                               std::string_view subject = {}) noexcept {
  return capture([&] { return result<error>{std::in_place, cause.during(operation, subject)}; })
      .value_or(cause);
}

/// The life of a stream, server or socket. It is the callback of a task, which gives it handles, scopes,
/// a place in the pending and close phases that cannot be refused, and an end when the loop is destroyed.
class io_object : public handle_listeners {
 public:
  io_object(const io_object&) = delete;
  io_object& operator=(const io_object&) = delete;

  /// Makes a `State` of the hub and `args`. It keeps nothing alive until it says that it is active.
  template <std::derived_from<io_object> State, class... Args>
  static result<State*> open(io_hub& hub, task_kind kind, const origin& from, Args&&... args) {
    State* const made = make<in_hub<State>>(hub.blocks(), hub, std::forward<Args>(args)...);
    if (made == nullptr) return errc::no_room;
    task* const slot = hub.loop().core().make_task<false>(sizeof(ticket), ticket{*made});
    if (slot == nullptr) return errc::no_room;
    static_cast<io_object*>(made)->task_ = slot;
    slot->join(static_cast<task_owner&>(hub));
    slot->repeat();
    hub.calls_->show(hub.erased(), *slot, kind, from);
    return made;
  }

  static io_object& of(task& slot) noexcept { return *object_at<ticket>(bytes_after(slot)).object; }
  [[nodiscard]] task& slot() const noexcept { return *task_; }

  /// False once it has been closed or cancelled, which any listener may do.
  [[nodiscard]] bool is_open() const noexcept { return !closing_ && task_->live(); }
  [[nodiscard]] std::optional<error> failure() const noexcept {
    return failed_ ? std::optional{failure_} : std::nullopt;
  }

  /// Releases what it holds now. `close` is emitted in the close phase.
  void close() noexcept {
    if (!is_open()) return;
    closing_ = true;
    const auto held = hold();
    release();
    if (task_ != nullptr && task_->live()) queue(hub().calls_->to_close);
  }

  /// The same, with an `error` before it.
  void fail(error why) noexcept {
    if (!is_open()) return;
    failed_ = true;
    failure_ = std::move(why);
    close();
  }

  [[nodiscard]] bool has_ref() const noexcept { return !unreferenced_; }
  void set_ref(bool wanted) noexcept {
    unreferenced_ = !wanted;
    set_active(active_);
    hub().loop().core().tell_host();
  }

 protected:
  static constexpr std::uint64_t error_kind = 0;
  static constexpr std::uint64_t close_kind = 1;

  class holding {
   public:
    explicit holding(io_object& held) noexcept : held_(&held) { ++held.holds_; }
    holding(const holding&) = delete;
    holding& operator=(const holding&) = delete;
    ~holding() { held_->let_go(); }

   private:
    io_object* held_;
  };

  explicit io_object(io_hub& hub) noexcept : handle_listeners(hub) {}
  ~io_object() = default;

  /// Called once: cancels its requests and timers, and closes its descriptors. No listener may be called.
  virtual void release() noexcept = 0;
  /// In `release`: whether its scope or its loop has ended it, so that no `close` follows.
  [[nodiscard]] bool is_cancelled() const noexcept { return task_ == nullptr; }

  /// What `proceed_soon` asks for.
  virtual void proceed() {}

  /// Has `proceed` called in the pending phase, for a result that is known at once.
  void proceed_soon() noexcept {
    if (is_open() && !task_->linked()) queue(hub().calls_->to_pending);
  }

  /// Whether it waits for something, and so keeps the loop alive unless it is unref'd.
  void set_active(bool active) noexcept {
    active_ = active;
    if (is_open()) task_->set_referenced(task_->linked() || (active_ && !unreferenced_));
  }

  /// Keeps this object's memory until the result is destroyed. Take one before calling a listener.
  [[nodiscard]] holding hold() noexcept { return holding{*this}; }

  void tell(std::uint64_t kind, const void* event) {
    tell_while(kind, event, [this] { return task_->live(); });
  }

 private:
  struct ticket {
    explicit ticket(io_object& owned) noexcept : object(&owned) {}
    ticket(ticket&& other) noexcept : object(std::exchange(other.object, nullptr)) {}
    ticket& operator=(ticket&&) = delete;
    ~ticket() {
      if (object != nullptr) object->end_with_task();
    }
    void operator()() const { object->run(); }

    io_object* object;
  };

  template <class State>
  class in_hub final : public State {
   public:
    using State::State;
    void free() noexcept override { unmake(this->hub().blocks(), *this); }
  };

  virtual void free() noexcept = 0;

  void let_go() noexcept {
    if (--holds_ == 0) free();
  }

  void queue(void (*to_phase)(void*, task&) noexcept) noexcept {
    task_->unlink();
    task_->set_referenced(true);
    to_phase(hub().erased(), *task_);
    hub().loop().core().tell_host();
  }

  void run() {
    task_->join(static_cast<task_owner&>(hub()));
    if (!closing_) {
      set_active(active_);
      proceed();
    } else if (failed_ && !error_told_ && has_listener(error_kind)) {
      error_told_ = true;
      queue(hub().calls_->to_close);
      tell(error_kind, &failure_);
    } else {
      const on_exit over{[this] { task_->cancel(); }};
      const event::close last{failure()};
      tell(close_kind, &last);
    }
  }

  void end_with_task() noexcept {
    task_ = nullptr;
    if (!closing_) closing_ = true, release();
    remove_listeners();
    let_go();
  }

  task* task_ = nullptr;
  error failure_ = errc::closed;
  std::uint16_t holds_ = 1;  // the ticket's
  bool closing_ : 1 = false;
  bool failed_ : 1 = false;
  bool error_told_ : 1 = false;
  bool unreferenced_ : 1 = false;
  bool active_ : 1 = false;
};

/// An `io_object` that emits `Events`, as well as `error` and `close`.
template <class... Events>
class io_emitter : public handle_emitter<io_object, event::error, event::close, Events...> {
 protected:
  explicit io_emitter(io_hub& hub) noexcept : io_emitter::handle_emitter(hub) {}
  ~io_emitter() = default;

  /// Tells of an error that does not close it: to the listeners, or else to stderr.
  void report_error(const error& what) {
    const auto held = this->hold();
    this->template is_heard<event::error>() ? this->emit(what) : write_diagnostic(what.message().c_str());
  }
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
