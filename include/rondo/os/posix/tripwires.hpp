#pragma once

#include <rondo/os/system.hpp>

#if RONDO_OS_KQUEUE
#include <rondo/os/posix/kqueue.hpp>
#else
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/os/posix/thread.hpp>
#include <rondo/os/posix/wake_pipe.hpp>
#endif

// `tripwires` tell that an open file or directory may have changed, but not how. `native` is then readable,
// and `take` sets the flag that each was laid with, or else returns true for all of them. Closing a file
// takes its wire away. One thread at a time may use them.
namespace rondo::inline RONDO_ABI::os {

#if RONDO_OS_KQUEUE

class tripwires {
 public:
#if RONDO_OS_APPLE
  static constexpr int open_flags = O_EVTONLY;  // so that the volume can still be unmounted
#else
  static constexpr int open_flags = O_RDONLY;
#endif

  static result<tripwires> open() noexcept {
    result<kernel_queue> queue = kernel_queue::open();
    if (!queue) return queue.error();
    return tripwires{*std::move(queue)};
  }

  [[nodiscard]] int native() const noexcept { return queue_.native(); }

  [[nodiscard]] result<> lay(int file, bool& tripped) const noexcept {
    constexpr unsigned changes =
        NOTE_WRITE | NOTE_EXTEND | NOTE_ATTRIB | NOTE_DELETE | NOTE_RENAME | NOTE_REVOKE;
    return queue_.apply(make_event(file, EVFILT_VNODE, EV_ADD | EV_CLEAR, changes, 0, &tripped));
  }

  [[nodiscard]] result<bool> take() const noexcept {
    kernel_queue::batch room;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
    const auto events = queue_.wait(room, {});
    if (!events) return events.error();
    for (const kernel_event& each : *events) *static_cast<bool*>(each.udata) = true;
    return false;
  }

  void rest() const noexcept {}

 private:
  explicit tripwires(kernel_queue queue) noexcept : queue_(std::move(queue)) {}

  kernel_queue queue_;
};

#else

/// POSIX has no such news, so a thread trips them all at intervals, from the first `lay` until `rest`.
class tripwires {
 public:
  static constexpr int open_flags = O_RDONLY;

  static result<tripwires> open() {
    result<wake_pipe> bell = wake_pipe::open();
    if (!bell) return bell.error();
    return tripwires{std::make_unique<ringer>(*std::move(bell))};
  }

  [[nodiscard]] int native() const noexcept { return ringer_->bell.native(); }

  [[nodiscard]] result<> lay(int /*file*/, bool& /*tripped*/) const { return ringer_->start(); }

  [[nodiscard]] result<bool> take() const noexcept {
    ringer_->bell.silence();
    return true;
  }

  void rest() const noexcept { ringer_->stop(); }

 private:
  class ringer {
   public:
    explicit ringer(wake_pipe pipe) noexcept : bell(std::move(pipe)) {}
    ringer(const ringer&) = delete;
    ringer& operator=(const ringer&) = delete;
    ~ringer() { stop(); }

    result<> start() {
      const std::lock_guard lock{mutex_};
      if (thread_) return {};
      const result<thread_id> started = start_thread<&ringer::run>(*this);
      if (!started) return started.error();
      thread_ = *started;
      return {};
    }

    void stop() noexcept {
      std::unique_lock lock{mutex_};
      const std::optional<thread_id> running = std::exchange(thread_, std::nullopt);
      lock.unlock();
      stopped_.notify_one();
      if (running) join(*running);
    }

    const wake_pipe bell;

   private:
    static constexpr std::chrono::milliseconds interval{100};

    void run() noexcept {
      std::unique_lock lock{mutex_};
      while (!stopped_.wait_for(lock, interval, [this] { return !thread_; })) bell.ring();
    }

    std::mutex mutex_;
    std::condition_variable stopped_;
    std::optional<thread_id> thread_;
  };

  explicit tripwires(std::unique_ptr<ringer> made) noexcept : ringer_(std::move(made)) {}

  std::unique_ptr<ringer> ringer_;
};

#endif

}  // namespace rondo::inline RONDO_ABI::os
