#include "benchmarks/contenders/rondo.hpp"
#include "benchmarks/core/timers.hpp"

namespace bench::timers {
namespace {

// The wrappers are the benchmark's own, and too large for the compiler to inline them as it does the peers'.

/// A timer that will not be cancelled needs no handle.
template <class Callback, class Loop>
class timers_without_handles {
 public:
  timers_without_handles(std::size_t, Callback callback) : callback_{callback} {}

  void mark_origin() { origin_ = loop_.now(); }
  [[gnu::always_inline]] rondo::timer arm_at(std::size_t, microseconds offset) {
    return loop_.set_deadline(origin_ + offset, callback_);
  }
  void run() { loop_.run(); }

 protected:
  Loop loop_;
  Callback callback_;

 private:
  decltype(loop_.now()) origin_;
};

template <class Callback, class Loop, class Scheduler = Loop&, class Phase = rondo::phase::timers>
class timers_with_handles : public timers_without_handles<Callback, Loop> {
  using base = timers_without_handles<Callback, Loop>;

 public:
  timers_with_handles(std::size_t count, Callback callback) : base{count, callback}, handles_(count) {}

  [[gnu::always_inline]] void arm_at(std::size_t index, microseconds offset) {
    handles_[index].cancel();
    handles_[index] = base::arm_at(index, offset);
  }

  [[gnu::always_inline]] void arm_after(std::size_t index, microseconds delay) {
    handles_[index].cancel();
    handles_[index] = scheduler_.template set_timeout<Phase>(delay, this->callback_);
  }

  std::size_t cancel_all() {
    std::size_t live = 0;
    for (const rondo::timer& handle : handles_) {
      if (handle.active()) ++live;
      handle.cancel();
    }
    return live;
  }

 private:
  Scheduler scheduler_ = this->loop_;
  std::vector<rondo::timer> handles_;
};

struct precise_policy : rondo::default_policy {
  using phases = rondo::phase_list<rondo::phase::precise_timers, rondo::phase::timers, rondo::phase::poll>;
};
using precise_loop = rondo::basic_loop<precise_policy>;

template <class Callback>
using uncancellable = timers_without_handles<Callback, rondo::loop>;
template <class Callback>
using plain = timers_with_handles<Callback, rondo::loop>;
template <class Callback>
using fixed = timers_with_handles<Callback, fixed_loop>;
template <class Callback>
using by_ref = timers_with_handles<Callback, rondo::loop, rondo::loop_ref>;
template <class Callback>
using precise = timers_with_handles<Callback, precise_loop, precise_loop&, rondo::phase::precise_timers>;

const contender entered = enter<plain, uncancellable>(subject);
const contender variants{subject,
                         {{deadline_fixed, rearm<fixed, by::deadline>},
                          {delay_by_ref, rearm<by_ref, by::delay>},
                          {precise_lateness, time_lateness<precise>}}};

}  // namespace
}  // namespace bench::timers
