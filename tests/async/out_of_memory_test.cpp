// A growing loop whose allocator fails at each of its calls in turn.

#include <chrono>
#include <cstddef>
#include <new>
#include <vector>

#include "tests/async/helpers.hpp"
#include "tests/support/counting_allocator.hpp"

#if RONDO_EXCEPTIONS

namespace {

using namespace std::chrono_literals;
using rondo::promise;

struct ration {
  std::size_t bytes = 0;
  int calls_until_failure = 0;
};

template <class T = std::byte>
struct failing_allocator {
  using value_type = T;

  explicit failing_allocator(ration& shared) noexcept : left(&shared) {}
  template <class U>
  failing_allocator(const failing_allocator<U>& other) noexcept : left(other.left) {}

  T* allocate(std::size_t count) {
    if (left->calls_until_failure-- == 0) throw std::bad_alloc{};
    return support::counting_allocator<T>{left->bytes}.allocate(count);
  }
  void deallocate(T* block, std::size_t count) noexcept {
    support::counting_allocator<T>{left->bytes}.deallocate(block, count);
  }

  ration* left;
};

struct rationed : support::virtual_policy {
  using queues = rondo::basic_growing<failing_allocator<>>;
};

promise<int> script(rondo::scope& life, [[maybe_unused]] auto keepsake) {
  std::vector<promise<>> waits{rondo::sleep(life, 1ms), rondo::next_immediate(life)};
  waits.push_back(rondo::with_timeout(life, life.queue_work([] {}), 1s));
  co_await rondo::all(life, waits);
  co_return 1;
}

/// Each round takes more of every kind of memory. `padding` moves the ends of the chunks to other calls.
void use_everything(rondo::basic_loop<rationed>& loop, rondo::scope& life, support::lifetimes& counted,
                    int padding) {
  for (int each = 0; each < padding; ++each) life.set_timeout(1ms, [] {});
  for (int round = 0; round < 8; ++round) {
    life.set_immediate(counted.large_callback());
    life.notifier(counted.callback()).unref();
    life.on<rondo::event::before_exit>(loop, counted.large_callback());
    life.queue_work(counted.callback(), counted.callback());
    life.spawn([&counted](rondo::scope& own) { return script(own, counted.callback()); })
        .then(counted.callback())
        .finally(counted.callback());
  }
}

TEST(OutOfMemory, IsAnErrorThatLeaksNothingAndLeavesTheLoopUsable) {
  int failures = 0;
  for (int padding = 0; padding < 48; ++padding)
    for (int allowed = 0;; ++allowed, ++failures) {
      ration memory{.calls_until_failure = allowed};
      support::lifetimes counted;
      int errors = 0;
      {
        rondo::basic_loop<rationed> loop{failing_allocator<>{memory}};
        rondo::scope life{loop};
        errors += rondo::detail::capture([&] { use_everything(loop, life, counted, padding); }) ? 0 : 1;
        while (!rondo::detail::capture([&] { loop.run(); })) ++errors;
        if (memory.calls_until_failure >= 0) break;
        EXPECT_EQ(support::outcome_of(loop, script(life, 0)).value_or(0), 1);
      }
      ASSERT_GT(errors, 0) << padding << ", " << allowed;
      ASSERT_EQ(counted.alive(), 0) << padding << ", " << allowed;
      ASSERT_EQ(memory.bytes, 0U) << padding << ", " << allowed;
    }
  EXPECT_GT(failures, 200);
}

}  // namespace

#else

TEST(OutOfMemory, IsAnErrorThatLeaksNothingAndLeavesTheLoopUsable) {
  GTEST_SKIP() << "an allocator fails by throwing";
}

#endif
