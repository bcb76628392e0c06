#include <memory>
#include <utility>

#include "benchmarks/scale/scheduling.hpp"

namespace bench::scale {
namespace {

using namespace std::chrono_literals;
using count = rondo::promise<std::size_t>;
using rondo::loop_ref;

constexpr auto by_ref = [](stage& on, rondo::scope&) { return on.loop(); };
constexpr auto by_scope = [](stage&, rondo::scope& owner) -> auto& { return owner; };

call each(std::string_view name, auto start) { return each_item<small>(name, "`loop_ref`", by_ref, start); }

call at_once(std::string_view name, auto start) {
  return {name, "`loop_ref`", small, [=](stage& on, rondo::scope&) { start(on.loop(), on); }};
}

/// Arms a timer for each item, and then does `use` to their handles in no order.
call on_handles(std::string_view name, auto use) {
  return at_once(name, [=](loop_ref loop, stage& on) {
    on.for_each_item([&](std::size_t item) {
      on.timers.push_back(loop.set_timeout(delay_of(on, item), counting_callback<>{&on.completed}));
    });
    on.for_each_item([&](std::size_t item) { use(on, on.timers[shuffled(on, item)]); });
  });
}

void add_handles(std::vector<call>& calls) {
  calls.insert(calls.end(),
               {on_handles("timer.cancel",
                           [](stage& on, rondo::timer name) { on.completed += name.cancel() ? 1U : 0U; }),
                on_handles("timer.refresh", [](stage&, rondo::timer name) { name.refresh(); }),
                on_handles("timer.unref, ref", [](stage&, rondo::timer name) { name.unref().ref(); }),
                at_once("scope.adopt, cancel",
                        [](loop_ref loop, stage& on) {
                          rondo::scope owner{loop};
                          on.for_each_item([&](std::size_t) { owner.adopt(loop.set_timeout(1h, [] {})); });
                          owner.cancel();
                          on.completed = on.items;
                        }),
                each("immediate.cancel",
                     [](loop_ref loop, stage&, std::size_t, auto done) {
                       if (loop.set_immediate(done).cancel()) done();
                     }),
                each("work.cancel",
                     [](loop_ref loop, stage&, std::size_t, auto done) {
                       // The job is over when its callback is destroyed, unrun.
                       const auto count_it = [](auto* completed) { ++*completed; };
                       std::unique_ptr<std::size_t, decltype(count_it)> mark{done.calls};
                       loop.queue_work([] {}, [held = std::move(mark)](const rondo::result<>&) {}).cancel();
                     }),
                each("notifier, notify",
                     [](loop_ref loop, stage&, std::size_t, auto done) {
                       auto name = std::make_shared<rondo::notifier>();
                       *name = loop.notifier([name, done] { name->cancel(), done(); });
                       name->notify();
                     }),
                at_once("sender.post", [](loop_ref loop, stage& on) {
                  const rondo::sender sender = loop.sender();
                  on.for_each_item([&](std::size_t) {
                    while (!sender.post(counting_callback<>{&on.completed})) on.step();
                  });
                })});
}

struct tick {};

template <std::size_t Captures>
void add_emitter(std::vector<call>& calls) {
  const auto with_listeners = [&](std::string_view name, auto listen) {
    calls.push_back({name, "an emitter", Captures, [=](stage& on, rondo::scope& owner) {
                       rondo::emitter<tick> source;
                       const counting_callback<Captures> done{&on.completed};
                       on.for_each_item([&](std::size_t) { listen(source, owner, done); });
                       source.emit(tick{});
                       source.remove_all();
                     }});
  };
  with_listeners("on, emit", [](auto& source, auto&, auto done) { source.template on<tick>(done); });
  with_listeners("once, emit", [](auto& source, auto&, auto done) { source.template once<tick>(done); });
  with_listeners("on, off, prepend, emit", [](auto& source, auto&, auto done) {
    source.off(source.template on<tick>(done));
    source.template prepend<tick>(done);
  });
  with_listeners("scope.on, emit",
                 [](auto& source, auto& owner, auto done) { owner.template on<tick>(source, done); });
}

template <class Home>
rondo::promise<void> nap(Home home, stage& on, std::size_t item) {
  co_await rondo::sleep(home, delay_of(on, item));
  ++on.completed;
}

count descend(loop_ref loop, std::size_t depth) {
  if (depth == 0) co_return std::size_t{0};
  co_return 1 + co_await descend(loop, depth - 1);
}

call combining(std::string_view name, auto combine) {
  const auto start = [=](loop_ref loop, stage& on) {
    const count first = rondo::resolved(loop, std::size_t{1});
    on.for_each_item(
        [&](std::size_t) { on.promises.push_back(first.then([](std::size_t one) { return one; })); });
    combine(loop, std::move(on.promises)).then([&on] { on.completed = on.items; });
  };
  return at_once(name, start);
}

void add_promises(std::vector<call>& calls) {
  const auto then = [](auto& to, auto&, auto, auto done) { return rondo::resolved(to).then(done); };
  calls.insert(
      calls.end(),
      {each("resolved, then", then), each_item<large>("resolved, then", "`loop_ref`", by_ref, then),
       each("rejected, catch_error, finally",
            [](auto& to, auto&, auto, auto done) {
              return rondo::rejected<void>(to, std::errc::io_error).catch_error([] {}).finally(done);
            }),
       each("deferred, resolve",
            [](auto& to, auto&, auto, auto done) {
              const rondo::deferred<void> later{to};
              later.promise().then(done);
              return later.resolve();
            }),
       each("with_timeout",
            [](auto& to, auto&, auto, auto done) {
              return rondo::with_timeout(to, rondo::next_immediate(to), 1h).then(done);
            }),
       each("sleep, cancel",
            [](auto& to, auto&, auto, auto done) {
              const rondo::promise<void> wait = rondo::sleep(to, 1h);
              wait.catch_error(done);
              return wait.cancel();
            }),
       each("from_callback",
            [](auto& to, auto&, auto, auto done) {
              const auto start = [&](rondo::completion<void> back) { to.set_immediate([back] { back(); }); };
              return rondo::from_callback<void>(to, start).then(done);
            }),
       at_once("once, as a promise",
               [](loop_ref loop, stage& on) {
                 rondo::emitter<tick> source;
                 on.for_each_item([&](std::size_t) {
                   rondo::once<tick>(loop, source).then(counting_callback<>{&on.completed});
                 });
                 source.emit(tick{});
               }),
       each_item<small>("scope.spawn", "a scope", by_scope,
                        [](rondo::scope& owner, auto&, auto, auto done) {
                          return owner.spawn([done](rondo::scope& home) -> rondo::promise<void> {
                            co_await rondo::next_immediate(home);
                            done();
                          });
                        }),
       each("queue_work, then",
            [](auto& to, auto&, auto, auto done) { return to.queue_work([] {}).then(done); }),
       at_once("a chain of then",
               [](loop_ref loop, stage& on) {
                 count last = rondo::resolved(loop, std::size_t{0});
                 on.for_each_item([&](std::size_t) {
                   last = last.then([&on](std::size_t links) { return on.completed = links + 1; });
                 });
               }),
       combining("all", rondo::all), combining("all_settled", rondo::all_settled),
       combining("race", rondo::race), combining("any", rondo::any),
       each("a coroutine that sleeps", [](auto& to, auto& on, auto item, auto) { return nap(to, on, item); }),
       each_item<small>("a coroutine that sleeps", "a scope", by_scope,
                        [](auto& to, auto& on, auto item, auto) { return nap<rondo::scope&>(to, on, item); }),
       at_once("coroutines within each other", [](loop_ref loop, stage& on) {
         descend(loop, on.items).then([&on](std::size_t depth) { on.completed = depth; });
       })});
}

}  // namespace

void add_loop_calls(std::vector<call>& calls) {
  add_scheduling(calls, "`loop_ref`", by_ref);
  add_scheduling(calls, "a scope", by_scope);
  add_handles(calls);
  add_emitter<small>(calls);
  add_emitter<large>(calls);
  add_promises(calls);
}

}  // namespace bench::scale
