#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <rondo/async/promise.hpp>
#include <rondo/core/scope.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// A scope's hold on a promise. It keeps the function that made the promise, captures and all, until that has
/// settled.
template <class F>
class guardian : keeper {
 public:
  template <class G, class... Args>
  static auto start(scope& home, G&& function, Args&&... args) {
    using started_type = std::invoke_result_t<F&, Args...>;
    loop_core& core = home.core();
    guardian* const self = core.memory != nullptr
                               ? make<guardian>(arena_blocks{core.memory}, home, std::forward<G>(function))
                               : nullptr;
    if (self == nullptr) return promise_access::name<typename started_type::promised_type>(core, nullptr);
    started_type started;
    const on_exit guard{[&] { self->guard(promise_access::state_of(started)); }};
    started = self->function_(std::forward<Args>(args)...);
    return started_type{started};
  }

  template <class G>
  guardian(scope& home, G&& function) : memory_(home.core().memory), function_(std::forward<G>(function)) {
    owner = &home;
    act = [](operation& self, action) { static_cast<guardian&>(self).leave(); };
    tie_.whole = this;
    tie_.act = [](operation& cut, action) { static_cast<tie&>(cut).whole->cancel(); };
    home.own(tie_);
  }

 private:
  struct tie : operation {
    guardian* whole = nullptr;
  };

  void guard(promise_state* started) noexcept {
    if (started == nullptr || !started->pending()) return leave();
    started->keep(*this);
    if (!tie_.linked()) cancel();  // the function has destroyed the scope
  }

  void cancel() noexcept {
    if (source == nullptr) return;
    cancellation::run(*source, owner);
    if (!source->pending()) return leave();
    owner = this;  // it ends later, when the scope's address may stand for newer work
  }

  void leave() noexcept {
    tie_.unlink();
    withdraw();
    unmake(arena_blocks{memory_}, *this);
  }

  arena* memory_;
  tie tie_;
  F function_;
};

}  // namespace rondo::inline RONDO_ABI::detail
