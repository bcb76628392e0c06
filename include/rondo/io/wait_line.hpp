#pragma once

#include <type_traits>
#include <utility>

#include <rondo/async/promise.hpp>
#include <rondo/io/handle_listeners.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The promises that wait in turn for one thing of a handle, which must settle them all before it goes.
class wait_line {
 public:
  [[nodiscard]] bool empty() const noexcept { return waits_.empty(); }

  /// A promise of a `T`, which will be made of a `Given`.
  template <class T, class Given = storable<T>>
  promise<T> add(handle_listeners& owner) {
    loop_core& core = owner.hub().loop().core();
    auto* const made = make_state<state<T, Given>>(core, owner);
    promise<T> named = promise_access::name<T>(core, made);
    if (made != nullptr) waits_.push_back(*made);
    owner.listeners_changed();
    return named;
  }

  /// It moves from `given`.
  void fulfil_first(void* given) noexcept { waits_.pop_front().grant(given); }

  /// With no `given`, each gets a default value.
  void fulfil_all(void* given = nullptr) noexcept {
    while (!empty()) fulfil_first(given);
  }

  void reject_all(const error& why) noexcept {
    while (!empty()) waits_.pop_front().refuse(why);
  }

 private:
  struct wait : list_link {
    virtual void grant(void* given) noexcept = 0;
    virtual void refuse(const error& why) noexcept = 0;

   protected:
    ~wait() = default;
  };

  template <class T, class Given>
  class state : public value_state<T>, public wait {
   public:
    state(loop_core& core, handle_listeners& owner) noexcept : value_state<T>(core), owner_(&owner) {}

   protected:
    ~state() = default;

   private:
    void grant(void* given) noexcept final {
      this->settle_with([given] {
        return given != nullptr ? static_cast<storable<T>>(std::move(*static_cast<Given*>(given)))
                                : storable<T>{};
      });
      this->release();
    }

    void refuse(const error& why) noexcept final {
      this->reject(why);
      this->release();
    }

    void stop_producer() noexcept final {
      if (!static_cast<wait&>(*this).linked()) return;
      static_cast<wait&>(*this).unlink();
      owner_->listeners_changed();
    }

    handle_listeners* owner_;
  };

  intrusive_list<wait> waits_;
};

}  // namespace rondo::inline RONDO_ABI::detail
