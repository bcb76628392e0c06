#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <vector>

#include <rondo/base/chrono.hpp>
#include <rondo/os/thread.hpp>
#include <rondo/threads/job_ring.hpp>
#include <rondo/threads/spinner.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The threads of a pool. One thread at a time may submit. Destroying it waits for the jobs that are left.
///
/// A sleeper is woken for a job unless one worker is spinning, or the cores are all busy. In that second
/// case more threads would only slow short jobs down, so one sleeper is a lookout: it wakes often, and joins
/// in if the queue is moving slowly. No job waits for a long one while a thread is free.
template <std::same_as<job> Job>
class crew {
 public:
  /// Starts as many of `size` threads as the system allows.
  crew(std::size_t size, std::chrono::nanoseconds spin)
      : spin_(spin), spare_cores_((std::max)(os::usable_cores(), 2U) - 1) {
    threads_.reserve(size);
    const std::lock_guard lock{mutex_};
    while (threads_.size() < size && started_) {
      const result<os::thread_id> thread = os::start_thread<&crew::work>(*this);
      if (thread)
        threads_.push_back(*thread);
      else
        started_ = thread.error();
    }
    awake_ = threads_.size();
  }
  crew(const crew&) = delete;
  crew& operator=(const crew&) = delete;
  ~crew() {
    {
      const std::lock_guard lock{mutex_};
      closing_ = true;
    }
    call_.notify_all();
    for (const os::thread_id thread : threads_) os::join(thread);
  }

  [[nodiscard]] std::size_t size() const noexcept { return threads_.size(); }
  /// Why there are fewer threads than were asked for.
  [[nodiscard]] error failure() const { return started_.error().during("start a pool thread"); }

  void submit(Job& work) {
    jobs_.push(work);
    if (short_handed_.load() && !spinning_.load()) call_for_help();
  }

  /// Refuses the waiting jobs of `owner`, and keeps the others. It counts as submitting.
  void withdraw(const void* owner) noexcept {
    std::size_t known_end = jobs_.taken();
    for (std::size_t left = jobs_.size(); left != 0; --left) {
      Job* const work = jobs_.take(known_end);
      if (work == nullptr) return;
      if (work->owner() == owner)
        work->refuse(errc::cancelled);
      else
        submit(*work);  // into the room that was just made
    }
  }

 private:
  static constexpr std::chrono::microseconds lookout_period{200};
  static constexpr std::size_t batch = 32;
  static constexpr std::size_t brisk = 100;  // jobs in one period

  void work() noexcept {
    spinner waiter;
    std::size_t known_end = 0;
    for (bool worked = false, streaming = false;;) {
      if (Job* const next = jobs_.take(known_end)) {
        if (short_handed_.load() && !jobs_.empty() && !spinning_.load()) call_for_help();
        streaming = next->one_of_many();
        next->run();
        worked = true;
      } else if (!(std::exchange(worked, false) && spin(waiter, streaming)) && !sleep()) {
        return;
      }
    }
  }

  bool spin(spinner& waiter, bool streaming) noexcept {
    if (spin_.count() == 0 || !waiter.pays() || spinning_.exchange(true)) return false;
    const bool found = waiter.spin_until(spin_, [this] { return !jobs_.empty(); });
    if (found && streaming && jobs_.size() < batch) waiter.let_batch_grow();
    spinning_.store(false);
    return found;
  }

  /// False if the crew is closing and nothing is left to do.
  bool sleep() noexcept {
    std::unique_lock lock{mutex_};
    --awake_;
    ++asleep_;
    for (bool needed = false; calls_ == 0 && !needed && !closing_;) {
      const bool look_out =
          awake_ != 0 && !has_lookout_ && jobs_.taken() != std::exchange(taken_at_last_look_, jobs_.taken());
      needed = look_out ? keep_lookout(lock) : wait_for_call(lock);
    }
    if (calls_ != 0)
      --calls_;  // the caller has done the counting
    else
      count_as_awake();
    publish_need();
    return !closing_ || !jobs_.empty();
  }

  /// These two return true if the thread should work although nobody called it.
  bool keep_lookout(std::unique_lock<std::mutex>& lock) noexcept {
    has_lookout_ = true;
    publish_need();
    const bool core_is_free = awake_ < spare_cores_ && !jobs_.empty();
    if (!core_is_free) call_.wait_for(lock, lookout_period);
    has_lookout_ = false;
    return !jobs_.empty() && (core_is_free || jobs_.taken() - taken_at_last_look_ < brisk);
  }

  bool wait_for_call(std::unique_lock<std::mutex>& lock) noexcept {
    publish_need();
    if (short_handed_.load() && !jobs_.empty()) return true;
    call_.wait(lock);
    return false;
  }

  RONDO_NOINLINE void call_for_help() noexcept {
    {
      const std::lock_guard lock{mutex_};
      if (!short_handed_.load()) return;
      ++calls_;
      count_as_awake();
      publish_need();
    }
    call_.notify_one();
  }

  void count_as_awake() noexcept {
    --asleep_;
    ++awake_;
  }

  void publish_need() noexcept {
    const bool need = asleep_ != 0 && (awake_ < spare_cores_ || !has_lookout_);
    if (need != short_handed_.load(std::memory_order_relaxed)) short_handed_.store(need);
  }

  job_ring<Job> jobs_;
  alignas(hosted_cache_line) std::atomic<bool> short_handed_{false};
  alignas(hosted_cache_line) std::atomic<bool> spinning_{false};

  alignas(hosted_cache_line) std::mutex mutex_;
  std::condition_variable call_;
  std::size_t awake_ = 0;
  std::size_t asleep_ = 0;
  std::size_t calls_ = 0;
  std::size_t taken_at_last_look_ = 0;
  bool has_lookout_ = false;
  bool closing_ = false;

  const std::chrono::nanoseconds spin_;
  const std::size_t spare_cores_;
  std::vector<dependent_on<os::thread_id, Job>> threads_;
  result<> started_;
};

}  // namespace rondo::inline RONDO_ABI::detail
