#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <pthread.h>

#include "tests/async/helpers.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/build.hpp"
#include "tests/support/counting_allocator.hpp"

namespace {

using namespace std::chrono_literals;
using namespace support;
using rondo::deferred;
using rondo::errc;
using rondo::loop_ref;
using rondo::promise;
using rondo::resolved;

// A tenth is still far more than the stack could hold, at 16 bytes a call.
constexpr int depth = SUPPORT_SANITIZED ? 100'000 : 1'000'000;

template <class F>
void on_a_small_stack(F body) {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ASSERT_EQ(::pthread_attr_setstacksize(&attributes, 256 * 1024), 0);
  pthread_t thread{};
  const auto enter = [](void* erased) -> void* { return (*static_cast<F*>(erased))(), nullptr; };
  ASSERT_EQ(::pthread_create(&thread, &attributes, enter, &body), 0);
  ::pthread_join(thread, nullptr);
  ::pthread_attr_destroy(&attributes);
}

/// Counts the frames and handlers that hold one.
using tally = std::shared_ptr<const promise<int>>;

promise<int> recurse(loop_ref loop, tally root, int levels) {
  if (levels == 0) co_return co_await *root;
  co_return 1 + co_await recurse(loop, root, levels - 1);
}

promise<int> recursion(loop_ref loop, const tally& root) { return recurse(loop, root, depth); }

promise<int> then_chain(loop_ref /*loop*/, const tally& root) {
  promise<int> last = *root;
  for (int level = 0; level < depth; ++level) last = last.then([root](int value) { return value + 1; });
  return last;
}

/// Builds a chain that adds `depth` to `root`.
using shape = promise<int> (*)(loop_ref, const tally& root);

struct Depth : testing::TestWithParam<shape> {
  /// Builds the chain, calls `end` with its last promise, and expects nothing of it to be left.
  void end_with(auto end) {
    on_a_small_stack([&] {
      const promise<int> last = GetParam()(*loop, root);
      EXPECT_GT(root.use_count(), depth);
      end(last);
      EXPECT_EQ(root.use_count(), 1);
    });
  }

  std::unique_ptr<virtual_loop> loop = std::make_unique<virtual_loop>();
  deferred<int> first{*loop};
  tally root = std::make_shared<promise<int>>(first.promise());
};

INSTANTIATE_TEST_SUITE_P(Of, Depth, testing::Values(recursion, then_chain));

TEST_P(Depth, TakesNoStackToFulfil) {
  end_with([&](const promise<int>& last) {
    first.resolve(0);
    EXPECT_EQ(loop->run(last), depth);
  });
}

TEST_P(Depth, TakesNoStackToCancel) {
  end_with([](const promise<int>& last) { last.cancel(); });
}

TEST_P(Depth, TakesNoStackToAbandon) {
  end_with([&](const promise<int>&) {
    first = deferred<int>{*loop};
    loop->run();
  });
}

TEST_P(Depth, TakesNoStackToDestroyWithTheLoop) {
  end_with([&](const promise<int>&) { loop.reset(); });
}

TEST(Stack, ARejectionCrossesAnyNumberOfFollowersAndCombinators) {
  on_a_small_stack([] {
    virtual_loop loop;
    promise<int> last = fails_after(loop, 1ms);
    for (int level = 0; level < depth / 10; ++level) {
      const deferred<int> follower{loop};
      follower.resolve(rondo::race(last));
      last = follower.promise();
    }
    EXPECT_EQ(rejection_of(loop, last), refused);
  });
}

struct nest {
  promise<> descend(loop_ref loop, int levels) {
    ++begun;
    if (levels == 0) co_return;
    const int before = begun;
    const promise<> inner = descend(loop, levels - 1);
    if (begun == before && at_once < 0) at_once = before;
    co_await inner;
  }

  int begun = 0;
  int at_once = -1;  // how many had begun when the first was postponed
};

/// Starts coroutines within each other, and returns how many of them ran inside their calls.
int nested_at_once(auto& loop, int levels) {
  nest calls;
  EXPECT_TRUE(outcome_of(loop, calls.descend(loop, levels - 1)));
  EXPECT_EQ(calls.begun, levels);
  return calls.at_once < 0 ? levels : calls.at_once;
}

// Node's order: each body runs inside the call that starts it.
TEST(Stack, StartsNest200DeepBeforeOneIsPostponed) {
  on_a_small_stack([] {
    virtual_loop loop;
    EXPECT_EQ(nested_at_once(loop, 200), 200);
    EXPECT_EQ(nested_at_once(loop, 1000), 200);
  });
}

promise<int> count_ready_values(loop_ref loop, int times) {
  int sum = 0;
  for (int done = 0; done < times; ++done) sum += co_await resolved(loop, 1);
  co_return sum;
}

TEST(Stack, AMillionAwaitsOfReadyValuesTakeNone) {
  on_a_small_stack([] {
    virtual_loop loop;
    const promise<int> rival = count_ready_values(loop, 100'000);  // while it lasts, each await is queued
    EXPECT_EQ(loop.run(count_ready_values(loop, 1'000'000)), 1'000'000);
    EXPECT_TRUE(rival.is_fulfilled());
  });
}

/// Uses every kind of state that needs no heap for its value.
promise<int> mixed_work(rondo::scope& own) {
  const deferred<int> opened{own};
  own.spawn([opened](rondo::scope& same) -> promise<> {
    co_await rondo::next_immediate(same);
    opened.resolve(1);
  });
  const promise<int> doubled = opened.promise().then([](int one) { return 2 * one; }).finally([] {});
  const auto [two, three] = co_await rondo::all(doubled, rondo::with_timeout(own, after(own, 1ms, 3), 1s));
  co_return two + three;
}

TEST(Memory, SteadyStateAllocatesNothing) {
  virtual_loop loop;
  rondo::scope tasks{loop};
  EXPECT_EQ(loop.run(mixed_work(tasks)), 5);
  const allocations heap;
  for (int round = 0; round < 1000; ++round) loop.run(mixed_work(tasks));
  EXPECT_EQ(heap.made(), 0);
}

struct counted_policy : virtual_policy {
  using queues = rondo::basic_growing<counting_allocator<>>;
};

TEST(Memory, FramesAndStatesComeFromTheLoopsAllocator) {
  std::size_t bytes = 0;
  {
    rondo::basic_loop<counted_policy> loop{counting_allocator<>{bytes}};
    for (int count = 0; count < 1000; ++count) after(loop, 1h, std::array<char, 1000>{});
    EXPECT_GT(bytes, 2 * 1000 * 1000U);
  }
  EXPECT_EQ(bytes, 0U);
}

struct small_policy : virtual_policy {
  using queues = rondo::fixed<8, 32, 8192>;
};

struct FixedPromises : testing::Test {
  FixedPromises() {
    ballast.reserve(1000);
    EXPECT_TRUE(
        loop.on<rondo::event::unhandled_rejection>([this](const rondo::event::unhandled_rejection& lost) {
          ++unhandled;
          reason = lost.error;
        }));
  }

  /// Takes all of the arena that a promise fits into. Returns how many did.
  std::size_t fill() {
    while (ballast.emplace_back(resolved(loop)).is_fulfilled()) {
    }
    ballast.pop_back();
    loop.run();
    unhandled = 0;
    return ballast.size();
  }

  /// Needs no room, unlike `rejection_of`.
  bool is_reported_as_no_room(const auto& made) {
    loop.run();
    return made.is_rejected() && std::exchange(unhandled, 0) == 1 && reason == errc::no_room;
  }

  int unhandled = 0;
  rondo::error reason = errc::cancelled;
  rondo::basic_loop<small_policy> loop;
  rondo::scope tasks{loop};
  std::vector<promise<>> ballast;
};

TEST_F(FixedPromises, WithAFullArenaEachCallGivesARejectionAndTouchesNoHeap) {
  const promise<> earlier = resolved(loop);
  lifetimes counted;
  fill();
  const allocations heap;
  EXPECT_TRUE(is_reported_as_no_room(resolved(loop, 1)));
  EXPECT_TRUE(is_reported_as_no_room(earlier.then(counted.callback())));
  EXPECT_TRUE(is_reported_as_no_room(earlier.finally(counted.callback())));
  EXPECT_TRUE(is_reported_as_no_room(deferred<>{loop}.promise()));
  EXPECT_TRUE(is_reported_as_no_room(rondo::all(earlier, earlier)));
  EXPECT_TRUE(is_reported_as_no_room(rondo::sleep(loop, 1ms)));
  EXPECT_TRUE(is_reported_as_no_room(rondo::with_timeout(loop, earlier, 1ms)));
  EXPECT_TRUE(is_reported_as_no_room(loop.queue_work(counted.callback())));
  EXPECT_TRUE(is_reported_as_no_room(after(loop, 1ms, counted.callback())));
  EXPECT_TRUE(is_reported_as_no_room(tasks.spawn(mixed_work)));
  EXPECT_EQ(heap.made(), 0);
  EXPECT_EQ(counted.alive() + counted.calls(), 0);
}

TEST_F(FixedPromises, OneUnheededRefusalAmongManyIsReported) {
  fill();
  std::vector<promise<>> refusals;
  while (refusals.size() < 300) refusals.push_back(resolved(loop));
  for (; refusals.size() > 1; refusals.pop_back())
    rondo::detail::promise_access::state_of(refusals.back())->mark_handled();
  EXPECT_TRUE(is_reported_as_no_room(refusals.back()));
}

TEST_F(FixedPromises, WithNoSlotLeftAWaitIsRejected) {
  const deferred<> open{loop};
  while (loop.set_timeout(1h, [] {})) {
  }
  const auto waits =
      rondo::all_settled(rondo::sleep(loop, 1ms), rondo::with_timeout(loop, open.promise(), 1ms));
  const auto [slept, limited] = outcome_of(loop, waits).value();
  EXPECT_EQ(error_of(slept), errc::no_room);
  EXPECT_EQ(error_of(limited), errc::no_room);
}

TEST_F(FixedPromises, RunningOutAtAnyStepIsARejectionAndLeavesTheArenaWhole) {
  const std::size_t whole = largest_block(loop);
  const std::size_t capacity = fill();
  std::size_t successes = 0;
  for (std::size_t freed = 0; freed <= capacity; ++freed) {
    ballast.resize(capacity - freed);
    promise<int> work = mixed_work(tasks);
    loop.run();
    ASSERT_TRUE(work.is_fulfilled() || (work.is_rejected() && unhandled > 0 && reason == errc::no_room))
        << freed;
    if (work.is_fulfilled()) ++successes;
    work.reset();
    ballast.clear();
    ASSERT_EQ(largest_block(loop), whole) << freed;
    fill();
  }
  EXPECT_GT(successes, 0U);
  EXPECT_LT(successes, capacity - 10);
}

TEST_F(FixedPromises, ACoroutineCanHandleRunningOut) {
  const deferred<> go{loop};
  const promise<bool> handled = tasks.spawn([&](loop_ref) -> promise<bool> {
    co_await go.promise();
    co_return error_of(co_await after(loop, 1ms, 1).settled()) == errc::no_room;
  });
  fill();
  go.resolve();
  loop.run();
  ballast.clear();
  EXPECT_TRUE(outcome_of(loop, handled).value());
  EXPECT_EQ(unhandled, 0);
}

}  // namespace
