#include <rondo/poller/poll_poller.hpp>
#include <rondo/uring.hpp>

#include "benchmarks/scale/scheduling.hpp"

namespace bench::scale {
namespace {

using std::chrono::nanoseconds;

struct skipping_clock {
  [[nodiscard]] rondo::time_point now() const { return std::chrono::steady_clock::now() + skipped; }
  nanoseconds skipped{};
};

struct growing : rondo::default_policy {
  using clock = skipping_clock;
};
struct fixed : growing {
  using queues = rondo::fixed<32'768, large, 16'384 * 1024>;
};
struct until_stopped : growing {
  using lifetime = rondo::until_stopped;
  using poller = rondo::poll_poller;
};
struct observed : growing {
  using poller = rondo::uring_or_epoll_poller;
  struct observer : rondo::no_observer {
    void callback_ended() noexcept { ++callbacks; }
    std::size_t callbacks = 0;
  };
};

template <class Policy>
struct stage_of final : stage {
  rondo::loop_ref loop() override { return own; }
  rondo::step_result step() override { return own.step(); }
  rondo::step_result step(nanoseconds budget) override { return own.step(budget); }
  void skip(nanoseconds span) override { own.clock().skipped += span; }
  void trim() override { own.trim(); }

  rondo::basic_loop<Policy> own;
};

template <class Policy>
policy describe(std::string_view name, std::size_t most_items = any_number) {
  const auto reach = [](stage& on, rondo::scope&) -> auto& { return static_cast<stage_of<Policy>&>(on).own; };
  std::vector<call> calls;
  add_scheduling(calls, "its own type", reach);
  const auto post = [](auto& to, auto&, auto, auto done) {
    while (!to.post(done)) to.step();  // A fixed loop has room for few.
  };
  calls.push_back(each_item<small>("post", "its own type", reach, post));
  calls.push_back(each_item<large>("post", "its own type", reach, post));
  return {name, []() -> std::unique_ptr<stage> { return std::make_unique<stage_of<Policy>>(); }, calls,
          most_items};
}

}  // namespace

std::vector<policy> policies() {
  return {describe<growing>("The default"), describe<fixed>("`fixed<N>`", 10'000),
          describe<until_stopped>("`until_stopped`, `poll_poller`"),
          describe<observed>("An observer, io_uring")};
}

}  // namespace bench::scale
