// Compiled and not run: g++ must not take a function that makes a loop for cold, and optimise it for size.

#include <rondo/rondo.hpp>
#include <rondo/uring.hpp>

namespace {

template <class Poller>
struct policy_with : rondo::default_policy {
  using poller = Poller;
};

template <class Poller>
void run_one() {
  rondo::basic_loop<policy_with<Poller>>{}.run();
}

}  // namespace

extern "C" void makes_loops();

void makes_loops() {
  run_one<rondo::native_poller>();
  run_one<rondo::poll_poller>();
  run_one<rondo::uring_poller>();
  run_one<rondo::uring_or_epoll_poller>();
}
