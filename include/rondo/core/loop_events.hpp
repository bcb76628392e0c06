#pragma once

#include <concepts>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/events/common_events.hpp>
#include <rondo/events/emitter.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// An exception left a callback, or an error reached nobody else.
struct uncaught_exception {
  rondo::error error;
};

/// A promise was rejected, and had no handler once ticks and microtasks had drained.
struct unhandled_rejection {
  rondo::error error;
};

/// Nothing keeps the loop alive. A listener may revive it.
struct before_exit {
  int code;
};

}  // namespace event

namespace detail {

#if RONDO_EXCEPTIONS
/// The exception that is being handled. Only a program that listens compiles the making of its event.
struct uncaught {
  explicit operator event::uncaught_exception() const noexcept { return {error::from_current_exception()}; }
};
#else
using uncaught = event::uncaught_exception;
#endif

/// The loop's own emitter. It is made in the arena on first use, so a loop with no listeners pays one
/// pointer.
class loop_events {
 public:
  template <class E, listener_of<E> F, block_source Memory>
  listener add(Memory memory, listen how, F&& function) {
    using listeners = listeners_in<Memory>;
    if (emitter_ == nullptr) emitter_ = make<listeners>(memory, memory);
    if (emitter_ == nullptr) return {};
    auto& events = static_cast<listeners*>(emitter_)->events;
    if (how == listen::once) return events.template once<E>(std::forward<F>(function));
    return events.template on<E>(std::forward<F>(function));
  }

  /// True if anyone listened.
  template <class E>
  bool emit(const E& event) {
    return emitter_ != nullptr && emitter_->emit(event);
  }

  /// True if there was an emitter to destroy.
  bool close(arena* memory) noexcept {
    if (emitter_ == nullptr) return false;
    std::exchange(emitter_, nullptr)->destroy(*memory);
    return true;
  }

 private:
  // Virtual, so that a program which never listens links no emitter.
  struct any_listeners {
    virtual bool emit(const uncaught&) = 0;
    virtual bool emit(const event::unhandled_rejection&) = 0;
    virtual bool emit(const event::before_exit&) = 0;
    virtual bool emit(const event::exit&) = 0;
    virtual void destroy(arena& memory) noexcept = 0;

   protected:
    ~any_listeners() = default;
  };

  template <class Memory>
  struct listeners_in final : any_listeners {
    explicit listeners_in(Memory memory) noexcept : events(memory) {}

    bool emit(const uncaught& happened) override {
      return events.emit(static_cast<event::uncaught_exception>(happened));
    }
    bool emit(const event::unhandled_rejection& happened) override { return events.emit(happened); }
    bool emit(const event::before_exit& happened) override { return events.emit(happened); }
    bool emit(const event::exit& happened) override { return events.emit(happened); }
    void destroy(arena& memory) noexcept override { unmake(Memory{&memory}, *this); }

    emitter_on<allocated_nodes<Memory>, event::uncaught_exception, event::unhandled_rejection,
               event::before_exit, event::exit>
        events;
  };

  any_listeners* emitter_ = nullptr;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
