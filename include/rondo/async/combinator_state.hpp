#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <new>

#include <rondo/async/combinator_shapes.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The promise that `all`, `all_settled`, `race` or `any` makes. None of its turns grows with the number of
/// inputs: each input is let go in its own turn, and those that are left at the end go in slices.
template <rule Rule, class Shape>
class combinator_state : public value_state<typename Shape::outcome> {
  using outcome = typename Shape::outcome;

 public:
  explicit combinator_state(loop_core& core) noexcept : value_state<outcome>(core) {}

  /// `each_input` calls the function that it is given with `count` states. Null is an empty promise.
  void start(std::size_t count, auto each_input) noexcept {
    const result<> started = capture([&]() -> result<> {
      if (count == 0) return {};
      inputs_ = static_cast<combined_input*>(this->core().memory->allocate(count * sizeof(combined_input)));
      if (inputs_ == nullptr) return errc::no_room;
      capacity_ = count;
      each_input([&](promise_state* input) RONDO_INLINE_LAMBDA {
        if (input != nullptr && count_ < capacity_) add(*input);
      });
      if (count_ != count) return errc::empty_promise;
      shape_.expect(count);
      return {};
    });
    waiting_ = count_;
    if (!started)
      fail(started.error());
    else if (waiting_ == 0)
      end_undecided();
  }

 protected:
  ~combinator_state() = default;

 private:
  static constexpr std::size_t slice = 1024;

  static bool decides(const promise_state& input) noexcept {
    return Rule == rule::race || (Rule == rule::all && !input.has_value()) ||
           (Rule == rule::any && input.has_value());
  }

  static combinator_state& whole_of(operation& input) noexcept {
    return static_cast<combinator_state&>(*static_cast<combined_input&>(input).whole);
  }
  [[nodiscard]] std::size_t index_of(const combined_input& input) const noexcept {
    return static_cast<std::size_t>(&input - inputs_);
  }

  RONDO_INLINE void add(promise_state& input) noexcept {
    input.await(*new (inputs_ + count_++) combined_input{*this, &hear});
  }

  static void hear(operation& base, action what) {
    auto& input = static_cast<combined_input&>(base);
    combinator_state& self = whole_of(base);
    if (!self.pending()) [[unlikely]]
      return input.withdraw();
    if (what == action::run && !self.doomed_) [[likely]]
      return decides(*input.source) ? self.end_with(input) : self.gather(input);
    self.do_without(input);
  }

  RONDO_NOINLINE void do_without(combined_input& input) noexcept {
    incomplete_ = true;
    input.withdraw();
    if (--waiting_ == 0) this->give_up();
  }

  RONDO_INLINE void gather(combined_input& input) noexcept {
    this->set_running(true);  // the value's own code may cancel this
    const result<bool> taken = capture([&] { return shape_.take_early(index_of(input), *input.source); });
    if (!taken) return fail(taken.error());
    if (*taken)
      input.release_source();
    else
      keeps_some_ = true;
    this->set_running(false);
    --waiting_ == 0 ? end_undecided() : this->catch_up_with_cancellation();
  }

  void end_with(combined_input& decider) noexcept {
    if constexpr (Rule == rule::race || Rule == rule::any)
      if (decider.source->has_value())
        return end([&] { return Shape::take_one(*decider.source, index_of(decider)); });
    fail(decider.source->failure());
  }

  void end_undecided() noexcept {
    if (incomplete_ || Rule == rule::race)
      this->give_up();
    else if constexpr (Rule == rule::any)
      fail(count_ == 0 ? errc::no_promises : inputs_->source->failure());
    else if constexpr (Rule != rule::race)
      end([&] { return shape_.take_rest(inputs_, keeps_some_ ? count_ : 0); });
  }

  void fail(const error& why) noexcept {
    end([&] { return result<outcome>{why}; });
  }

  void end(std::invocable auto make) noexcept {
    this->settle_with(make);
    if (waiting_ == 0 && !keeps_some_) gone_ = count_;
    if (lets_go_in_slices && count_ - gone_ > slice) {
      leftovers_.all = {inputs_, count_};
      this->core().with_promises().leftovers.push_back(leftovers_);
    }
    let_go_of_a_slice();
  }

  // The first input's waiter is free after the first slice, and serves as the microtask of each later one.
  void let_go_of_a_slice() noexcept {
    let_go_up_to(lets_go_in_slices ? (std::min)(count_, gone_ + slice) : count_);
    if (gone_ == count_) return stop_producer(), this->release();
    inputs_->act = [](operation& first, action) { whole_of(first).let_go_of_a_slice(); };
    this->core().defer(this->core().microtasks, *inputs_);
  }

  void let_go_up_to(std::size_t last) noexcept {
    while (gone_ < last) inputs_[gone_++].withdraw();
  }

  void stop_producer() noexcept final {
    let_go_up_to(count_);
    leftovers_.unlink();
    if (inputs_ != nullptr) this->core().memory->deallocate(inputs_, capacity_ * sizeof(combined_input));
    shape_ = Shape{};
  }

  waiter* wait_at(std::size_t index) noexcept final { return index < count_ ? inputs_ + index : nullptr; }
  void linger(std::size_t waiters) noexcept final { waiting_ = waiters; }

  combined_input* inputs_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
  std::size_t waiting_ = 0;  // inputs that have not had their turn
  std::size_t gone_ = 0;     // inputs that have been let go since the end
  leftover_inputs leftovers_;
  bool keeps_some_ = false;  // the shape still needs an input that has had its turn
  bool incomplete_ = false;  // an input can never settle
  [[no_unique_address]] Shape shape_;
};

}  // namespace rondo::inline RONDO_ABI::detail
