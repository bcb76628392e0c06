#include <functional>
#include <list>
#include <memory>
#include <memory_resource>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <gtest/gtest.h>

#include "tests/async/helpers.hpp"

namespace {

using namespace std::chrono_literals;
using namespace support;
using rondo::deferred;
using rondo::errc;
using rondo::promise;
using rondo::rejected;
using rondo::resolved;
using rondo::result;
using box = std::unique_ptr<int>;

/// A value that calls a function whenever it is copied.
struct on_copy {
  on_copy() = default;
  explicit on_copy(std::function<void()> function) : call(std::move(function)) {}
  on_copy(const on_copy& other) : call(other.call) { call(); }
  on_copy(on_copy&&) = default;
  on_copy& operator=(const on_copy&) = delete;
  ~on_copy() = default;

  std::function<void()> call;
};

using Promise = loop_test<>;

TEST_F(Promise, AHandlerRunsAfterTicksAndNeverInsideTheCallThatAddsIt) {
  resolved(loop).then(seen.says("P"));
  loop.queue_microtask(seen.says("M"));
  loop.next_tick(seen.says("T"));
  seen.add("G");
  loop.run();
  EXPECT_EQ(seen.take(), "G T P M");
}

TEST_F(Promise, ReactionsDrainBetweenTwoTimers) {
  for (const char* name : {"A", "B"})
    loop.set_timeout(0ms, [this, name] {
      seen.add(name);
      resolved(loop).then(seen.says("promise"));
      loop.next_tick(seen.says("tick"));
    });
  loop.run();
  EXPECT_EQ(seen.take(), "A tick promise B tick promise");
}

TEST_F(Promise, ATickFromAReactionWaitsForTheOtherReactions) {
  resolved(loop).then([&] { loop.next_tick(seen.says("T")); }).then(seen.says("P"));
  loop.run();
  EXPECT_EQ(seen.take(), "P T");
}

TEST_F(Promise, AHandlerReturnsAValueNothingAResultOrAPromise) {
  const promise<> chain = resolved(loop, 1)
                              .then([](int one) { return one + 1; })
                              .then([](int two) -> result<std::string> { return std::to_string(two); })
                              .then([&](const std::string& two) { return after(loop, 1ms, two + "!"); })
                              .then([&](const std::string& text) { seen.add(text); });
  EXPECT_TRUE(chain.is_pending());
  loop.run();
  EXPECT_TRUE(chain.is_fulfilled());
  EXPECT_EQ(seen.take(), "2!");
}

TEST_F(Promise, ARejectionSkipsValueHandlersAndAValueSkipsErrorHandlers) {
  const auto recover = [](const rondo::error& why) { return why == refused ? 7 : 0; };
  const promise<int> chain = resolved(loop, 1)
                                 .then([](int) -> result<int> { return refused; })
                                 .then([](int) { return -1; })
                                 .catch_error(recover)
                                 .catch_error([] { return -2; });
  EXPECT_EQ(outcome_of(loop, chain).value(), 7);
}

TEST_F(Promise, TheSecondHandlerOfThenDoesNotCatchTheFirst) {
  const auto refuse = []() -> result<> { return refused; };
  EXPECT_EQ(rejection_of(loop, resolved(loop).then(refuse, seen.says("wrong"))), refused);
  rejected(loop, broken).then(refuse, seen.says("caught"));
  loop.run();
  EXPECT_EQ(seen.take(), "caught");
}

TEST_F(Promise, FinallyWaitsForItsHandlerAndKeepsTheOutcomeUnlessThatFails) {
  const auto clean_up = [&] { return rondo::sleep(loop, 5ms); };
  EXPECT_EQ(outcome_of(loop, resolved(loop, 3).finally(clean_up)).value(), 3);
  EXPECT_EQ(rejection_of(loop, rejected(loop, broken).finally(clean_up)), broken);
  EXPECT_EQ(elapsed(loop), 10ms);
  EXPECT_EQ(rejection_of(loop, resolved(loop, 3).finally([&] { return fails_after(loop, 1ms); })), refused);
}

TEST_F(Promise, AHandlerIsDestroyedOnceItsTurnIsOver) {
  const promise<> ran = resolved(loop).then(counted.callback());
  const promise<> skipped = resolved(loop).catch_error(counted.large_callback());
  loop.run();
  EXPECT_EQ(counted.calls(), 1);
  EXPECT_EQ(counted.alive(), 0);
}

TEST_F(Promise, EachConsumerOfACopyableValueGetsAllOfIt) {
  const std::string text(100, 'x');
  {
    const promise<std::string> shared = resolved(loop, text);
    for (int count = 0; count < 3; ++count) shared.then([&](std::string copy) { seen.add(copy); });
  }
  loop.run();
  EXPECT_EQ(seen.take(), text + " " + text + " " + text);
}

TEST_F(Promise, AMoveOnlyValueHasOneConsumer) {
  const promise<box> only =
      resolved(loop, std::make_unique<int>(4)).finally([] {}).catch_error([] { return box{}; });
  EXPECT_EQ(*outcome_of(loop, only).value(), 4);
  EXPECT_EQ(rejection_of(loop, only), errc::already_consumed);
  EXPECT_EQ(rejection_of(loop, only.then([](box) {})), errc::already_consumed);
}

TEST_F(Promise, OneThatIsResolvedWithItselfIsRejected) {
  const deferred<int> direct{loop};
  direct.resolve(direct.promise());
  EXPECT_EQ(rejection_of(loop, direct.promise()), errc::self_resolution);

  promise<> derived;
  derived = resolved(loop).then([&] { return derived; });
  EXPECT_EQ(rejection_of(loop, derived), errc::self_resolution);
}

TEST_F(Promise, AnEmptyOneIsAnErrorWhereverItIsUsed) {
  const promise<> empty;
  EXPECT_FALSE(empty.cancel());
  EXPECT_EQ(rejection_of(loop, empty), errc::empty_promise);
  EXPECT_EQ(rejection_of(loop, resolved(loop).then([&] { return promise<>{}; })), errc::empty_promise);
  EXPECT_EQ(rejection_of(loop, rondo::all(loop, resolved(loop), empty)), errc::empty_promise);
  EXPECT_EQ(rejection_of(loop, rondo::with_timeout(loop, empty, 1s)), errc::empty_promise);
  expect_raise(errc::empty_promise, [&] { return empty.then([] {}); });
}

#if RONDO_EXCEPTIONS
TEST_F(Promise, AHandlersExceptionIsTheRejection) {
  const promise<> thrown = resolved(loop).then([] { throw std::out_of_range{"too far"}; });
  EXPECT_THROW(outcome_of(loop, thrown).value(), std::out_of_range);
}
#endif

using Deferred = loop_test<>;

TEST_F(Deferred, TheFirstCopyToSettleItWins) {
  const deferred<int> first{loop};
  EXPECT_TRUE(deferred<int>{first}.resolve(after(loop, 1ms, 1)));
  EXPECT_FALSE(first.resolve(2));
  EXPECT_FALSE(first.reject(refused));
  EXPECT_EQ(outcome_of(loop, first.promise()).value(), 1);
}

TEST_F(Promise, ACancellationByTheValueThatSettlesItComesTooLate) {
  promise<on_copy> settling;
  const on_copy value{[&] { settling.cancel(); }};
  const promise<on_copy> leader = resolved(loop, value);
  for (const bool follows : {false, true}) {
    const deferred<on_copy> open{loop};
    settling = open.promise();
    settling.then(seen.says("fulfilled"));
    follows ? open.resolve(leader) : open.resolve(value);
    loop.run();
    EXPECT_EQ(seen.take(), "fulfilled");
  }
}

TEST_F(Deferred, DroppingTheLastCopyDestroysTheWaitersUnrunAfterTheNextDrain) {
  std::vector<deferred<>> copies(2, deferred<>{loop});
  const promise<> chain = copies[0].promise().then(counted.callback()).finally(counted.callback());
  copies.pop_back();
  loop.run();
  copies.pop_back();
  EXPECT_EQ(counted.alive(), 2);
  loop.run();
  EXPECT_EQ(counted.alive(), 0);

  chain.then(counted.callback());
  loop.run();
  EXPECT_EQ(counted.alive(), 0);
  EXPECT_EQ(counted.calls(), 0);
  EXPECT_TRUE(chain.is_pending());
}

struct Rejection : loop_test<> {
  rondo::listener heard = loop.on<rondo::event::unhandled_rejection>(seen.says("unhandled"));
};

TEST_F(Rejection, IsReportedOnceWhenTicksAndMicrotasksHaveDrained) {
  rejected(loop, refused).then(seen.says("wrong"));
  loop.queue_microtask([&] { loop.next_tick(seen.says("tick")); });
  loop.set_timeout(0ms, seen.says("timeout"));
  loop.run();
  EXPECT_EQ(seen.take(), "tick unhandled timeout");
}

TEST_F(Rejection, AHandlerFromATickIsInTimeAndOneFromAnImmediateIsNot) {
  const promise<> early = rejected(loop, refused);
  const promise<> late = rejected(loop, refused);
  loop.queue_microtask([&] { loop.next_tick([&] { early.catch_error(seen.says("early")); }); });
  loop.set_immediate([&] { late.catch_error(seen.says("late")); });
  loop.run();
  EXPECT_EQ(seen.take(), "early unhandled late");
}

TEST_F(Rejection, WithNoListenerIsAnUncaughtErrorAndNoneIsDropped) {
  heard.cancel();
  rejected(loop, refused);
  rejected(loop, broken);
  expect_failure(refused, [&] { return loop.run(); });
  expect_failure(broken, [&] { return loop.run(); });
}

TEST_F(Rejection, ByCancellationIsNeverReported) {
  const promise<> nap = rondo::sleep(loop, 1h);
  const promise<> derived = nap.then(seen.says("wrong"));
  nap.cancel();
  loop.run();
  EXPECT_TRUE(derived.is_rejected());
  EXPECT_EQ(seen.take(), "");
}

using TopLevel = loop_test<>;

TEST_F(TopLevel, ReturnsTheValueOfAnIntAndZeroForAnyOther) {
  EXPECT_EQ(loop.run(after(loop, 1s, 42)), 42);
  EXPECT_EQ(loop.run(after(loop, 1s, 42L)), 0);
  EXPECT_EQ(loop.run(rondo::sleep(loop, 1s)), 0);
  EXPECT_EQ(elapsed(loop), 3s);
}

TEST_F(TopLevel, RunsOtherWorkToItsEnd) {
  loop.set_timeout(1s, seen.says("later"));
  loop.on<rondo::event::exit>([&](const rondo::event::exit& end) { seen.add(std::to_string(end.code)); });
  EXPECT_EQ(loop.run(resolved(loop, 5)), 5);
  EXPECT_EQ(seen.take(), "later 5");
}

TEST_F(TopLevel, Returns13WithAMessageIfNothingCanSettleIt) {
  const deferred<int> kept{loop};
  for (const promise<int>& stuck : {kept.promise(), promise<int>{deferred<int>{loop}.promise()}}) {
    EXPECT_EQ(loop.run(stuck), 13);
    EXPECT_EQ(std::exchange(last_report, {}), errc::never_settled);
  }
}

TEST_F(TopLevel, ARejectionIsAnUncaughtError) {
  loop.once<rondo::event::uncaught_exception>(seen.says("uncaught"));
  loop.on<rondo::event::unhandled_rejection>(seen.says("wrong"));
  EXPECT_EQ(loop.run(fails_after(loop, 1ms)), 1);
  EXPECT_EQ(seen.take(), "uncaught");
  expect_failure(refused, [&] { return loop.run(fails_after(loop, 1ms)); });
}

using Combinator = loop_test<>;

TEST_F(Combinator, AllKeepsTheOrderOfItsInputs) {
  const std::list inputs{after(loop, 2ms, 1), after(loop, 1ms, 2), resolved(loop, 3)};
  EXPECT_EQ(outcome_of(loop, rondo::all(loop, inputs)).value(), (std::vector{1, 2, 3}));
  EXPECT_TRUE(outcome_of(loop, rondo::all(loop, {rondo::sleep(loop, 1ms), resolved(loop)})));
}

TEST_F(Combinator, AllRejectsWithTheFirstRejectionAndHandlesTheLaterOnes) {
  const auto both = rondo::all(fails_after(loop, 2ms, broken), fails_after(loop, 1ms, refused));
  EXPECT_EQ(rejection_of(loop, both), refused);
}

TEST_F(Combinator, AllMovesMoveOnlyValues) {
  const std::vector inputs{after(loop, 1ms, std::make_unique<int>(1)),
                           resolved(loop, std::make_unique<int>(2))};
  EXPECT_EQ(*outcome_of(loop, rondo::all(loop, inputs)).value().at(1), 2);
  EXPECT_EQ(rejection_of(loop, rondo::all(loop, inputs)), errc::already_consumed);
}

TEST_F(Combinator, AFailedAllLeavesAMoveOnlyValueToWhoeverHoldsIt) {
  const std::vector inputs{resolved(loop, std::make_unique<int>(1)), rejected<box>(loop, refused)};
  EXPECT_EQ(rejection_of(loop, rondo::all(loop, inputs)), refused);
  EXPECT_EQ(*outcome_of(loop, inputs[0]).value(), 1);
}

TEST_F(Combinator, AValueNeedsNeitherADefaultNorAnAssignment) {
  struct constant {
    const int number;
  };
  const std::vector inputs{after(loop, 1ms, constant{1}), resolved(loop, constant{2})};
  EXPECT_EQ(outcome_of(loop, rondo::all(loop, inputs)).value().at(1).number, 2);
  EXPECT_EQ(outcome_of(loop, rondo::all_settled(loop, inputs)).value().at(0).value().number, 1);
}

TEST_F(Combinator, AValueKeepsItsAllocator) {
  std::pmr::monotonic_buffer_resource own;
  std::vector inputs(1, resolved(loop, std::pmr::string{&own}));
  const auto kept = rondo::all(loop, std::move(inputs)).then([&](const std::vector<std::pmr::string>& texts) {
    return texts.at(0).get_allocator().resource() == &own;
  });
  EXPECT_TRUE(outcome_of(loop, kept).value());
}

TEST_F(Combinator, AnInputIsLetGoInItsOwnTurn) {
  const auto shared = std::make_shared<int>();
  const deferred<std::shared_ptr<int>> last{loop};
  std::vector inputs{last.promise(), resolved(loop, shared)};
  const auto every = rondo::all(loop, inputs);
  loop.run();
  EXPECT_EQ(shared.use_count(), 3);
  inputs.clear();
  EXPECT_EQ(shared.use_count(), 2);
  last.resolve(nullptr);
  EXPECT_EQ(outcome_of(loop, every).value(), (std::vector<std::shared_ptr<int>>{nullptr, shared}));
}

TEST_F(Combinator, ManyLosersAreLetGoOverSeveralTurnsOrWithTheLoop) {
  const auto shared = std::make_shared<int>();
  for (const bool stops : {true, false}) {
    EXPECT_EQ(shared.use_count(), 1);
    virtual_loop own;
    const deferred<std::shared_ptr<int>> winner{own};
    std::vector inputs{winner.promise()};
    std::vector<deferred<std::shared_ptr<int>>> losers;
    while (losers.size() < 5000) inputs.push_back(losers.emplace_back(own).promise());
    rondo::race(own, std::move(inputs)).then([&] {
      EXPECT_GT(shared.use_count(), 1000);
      if (stops) own.stop();
    });
    winner.resolve(nullptr);
    own.queue_microtask([&] {
      for (; !losers.empty(); losers.pop_back()) losers.back().resolve(shared);
    });
    own.run();
    EXPECT_EQ(shared.use_count() > 1, stops);
  }
}

TEST_F(Combinator, AValueThatIsGatheredMayCancelTheWhole) {
  promise<std::vector<on_copy>> whole;
  const promise<on_copy> first = resolved(loop, on_copy{[&] { whole.cancel(); }});
  whole = rondo::all(loop, {first, after(loop, 1h, on_copy{})});
  loop.step();
  EXPECT_FALSE(loop.alive());
  EXPECT_EQ(rejection_of(loop, whole), errc::cancelled);
}

TEST_F(Combinator, MixedTypesGiveATupleOrAVariant) {
  const auto boxed = [&] { return after(loop, 1ms, std::make_unique<int>(1)); };
  const auto every = outcome_of(loop, rondo::all(resolved(loop, 2), boxed(), resolved(loop))).value();
  EXPECT_EQ(std::get<int>(every) + *std::get<box>(every), 3);

  const auto [bad, good] = outcome_of(loop, rondo::all_settled(fails_after(loop, 2ms), boxed())).value();
  EXPECT_EQ(error_of(bad), refused);
  EXPECT_EQ(*good.value(), 1);

  EXPECT_EQ(outcome_of(loop, rondo::race(boxed(), resolved(loop))).value().index(), 1U);
  EXPECT_EQ(outcome_of(loop, rondo::any(rejected(loop, refused), boxed())).value().index(), 1U);
}

TEST_F(Combinator, RaceLeavesItsLosersRunning) {
  const auto loser = [&] { return rondo::sleep(loop, 1h).then([&] { return seen.add("loser"), 2; }); };
  EXPECT_EQ(outcome_of(loop, rondo::race(after(loop, 1ms, 1), loser())).value(), 1);
  EXPECT_EQ(rejection_of(loop, rondo::race(fails_after(loop, 1ms), loser())), refused);
  EXPECT_EQ(seen.take(), "loser loser");
}

TEST_F(Combinator, AnyFailsWithTheErrorOfItsFirstInput) {
  const std::vector inputs{fails_after(loop, 2ms, broken), fails_after(loop, 1ms, refused)};
  EXPECT_EQ(rejection_of(loop, rondo::any(loop, inputs)), broken);
}

TEST_F(Combinator, EmptyRangesEndAsInJavaScript) {
  const std::vector<promise<int>> none;
  EXPECT_TRUE(outcome_of(loop, rondo::all(loop, none)).value().empty());
  EXPECT_TRUE(outcome_of(loop, rondo::all_settled(loop, none)).value().empty());
  EXPECT_EQ(rejection_of(loop, rondo::any(loop, none)), errc::no_promises);
  EXPECT_EQ(rejection_of(loop, rondo::race(loop, none)), errc::never_settled);
}

TEST_F(Combinator, AnInputThatCanNeverSettleLeavesTheOthersTheirSay) {
  const promise<int> never = deferred<int>{loop}.promise();
  EXPECT_EQ(outcome_of(loop, rondo::race(never, after(loop, 1ms, 1))).value(), 1);
  EXPECT_EQ(rejection_of(loop, rondo::all(never, fails_after(loop, 1ms))), refused);
  EXPECT_EQ(rejection_of(loop, rondo::all(never, after(loop, 1ms, 1))), errc::never_settled);
}

}  // namespace
