// What a call and a `then` would cost with no library: one consumer, no errors, no cancellation, and no
// loop that could be destroyed first.

#include <coroutine>
#include <exception>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "benchmarks/async/promises.hpp"

namespace bench::promises {
namespace {

struct turn {
  void (*take)(turn&) = nullptr;
  turn* next = nullptr;
};

/// A queue of microtasks, and blocks of one size.
class bare_loop {
 public:
  static constexpr std::size_t block_bytes = 256;

  void* allocate() {
    if (free_ == nullptr) [[unlikely]]
      return blocks_.emplace_back(std::make_unique<std::byte[]>(block_bytes)).get();
    return std::exchange(free_, free_->next);
  }
  void deallocate(void* block) { free_ = new (block) turn{nullptr, free_}; }

  [[nodiscard]] bool idle() const { return first_ == nullptr; }
  void queue(turn& later) {
    later.next = nullptr;
    (idle() ? first_ : last_->next) = &later;
    last_ = &later;
  }
  void run() {
    while (!idle()) {
      turn& now = *std::exchange(first_, first_->next);
      now.take(now);
    }
  }

 private:
  turn* first_ = nullptr;
  turn* last_ = nullptr;
  turn* free_ = nullptr;
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
};

bare_loop loop;  // A global, so that nothing has to remember its loop.

/// An eager coroutine. Its value stays in its frame, which lives until the task is destroyed.
class task {
 public:
  struct promise_type : turn {
    static void* operator new(std::size_t bytes) {
      if (bytes > bare_loop::block_bytes) std::terminate();
      return loop.allocate();
    }
    static void operator delete(void* frame) { loop.deallocate(frame); }

    task get_return_object() { return task{*this}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void unhandled_exception() { std::terminate(); }
    void return_value(std::size_t returned) {
      value = returned;
      if (consumer != nullptr) loop.queue(*consumer);
    }

    std::size_t value = 0;
    turn* consumer = nullptr;
  };
  using frame = std::coroutine_handle<promise_type>;

  task(task&& other) noexcept : frame_{std::exchange(other.frame_, nullptr)} {}
  task& operator=(task&&) = delete;
  ~task() {
    if (frame_) frame_.destroy();
  }

  /// As in Rondo, a turn that would be the very next is taken on the spot.
  [[nodiscard]] bool await_ready() const { return frame_.done() && loop.idle(); }
  void await_suspend(frame awaiting) const {
    turn& resumption = awaiting.promise();
    resumption.take = [](turn& self) { frame::from_promise(static_cast<promise_type&>(self)).resume(); };
    if (frame_.done()) return loop.queue(resumption);
    frame_.promise().consumer = &resumption;
  }
  [[nodiscard]] std::size_t await_resume() const { return frame_.promise().value; }

 private:
  explicit task(promise_type& of) : frame_{frame::from_promise(of)} {}

  frame frame_;
};

task one() { co_return 1; }

task await_calls(std::size_t count, std::size_t& completed) {
  for (std::size_t left = count; left > 0; --left) completed += co_await one();
  co_return 0;
}

void run_calls(trial& trial) {
  std::size_t completed = 0;
  trial.repeat(completed, [&] {
    const task caller = await_calls(trial.operations(), completed);
    loop.run();
  });
}

/// A handler that waits for a value, and the one that waits for what it returns.
struct link : turn {
  std::size_t value = 0;
  link* consumer = nullptr;
};

void add_one(turn& base) {
  auto& self = static_cast<link&>(base);
  self.consumer->value = self.value + 1;
  loop.queue(*self.consumer);
  loop.deallocate(&self);
}

void run_then_chain(trial& trial) {
  std::size_t completed = 0;
  trial.repeat(completed, [&] {
    link* last = new (loop.allocate()) link;
    loop.queue(*last);
    for (std::size_t left = trial.operations(); left > 0; --left) {
      last->take = &add_one;
      last = last->consumer = new (loop.allocate()) link;
    }
    last->take = [](turn&) {};
    loop.run();
    completed = last->value;
    loop.deallocate(last);
  });
}

const contender entered{no_library, {{call, run_calls}, {then_chain, run_then_chain}}};

}  // namespace
}  // namespace bench::promises
