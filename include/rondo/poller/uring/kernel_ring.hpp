#pragma once

#include <cerrno>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <liburing.h>
#include <sys/mman.h>

#include <rondo/base/chrono.hpp>
#include <rondo/base/fatal.hpp>
#include <rondo/core/io_request.hpp>
#include <rondo/os/call.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The queues of an io_uring, and the buffers that it receives into. One thread at a time may use it.
class kernel_ring {
 public:
  static constexpr unsigned short buffer_count = 128;
  static constexpr unsigned short buffer_group = 0;
  static constexpr std::size_t buffer_bytes = io_spare_bytes;

  kernel_ring() = default;
  kernel_ring(const kernel_ring&) = delete;
  kernel_ring& operator=(const kernel_ring&) = delete;
  ~kernel_ring() { close(); }

  /// If it fails, it holds nothing.
  RONDO_NOINLINE result<> open() {
    result<> opened = open_queues();
    if (opened) opened = open_buffers();
    if (opened) opened = set_up("io_uring_enter", [this] { return ::io_uring_get_events(&ring_); });
    if (!opened) close();
    return opened;
  }

  [[nodiscard]] int descriptor() const noexcept { return ring_.ring_fd; }

  /// Whether there are completions, in the queue or still with the kernel. It makes no system call.
  [[nodiscard]] RONDO_INLINE bool has_news() const noexcept {
    return ::io_uring_cq_ready(&ring_) != 0 || holds_back();
  }

  /// Null if the queue is full.
  [[nodiscard]] io_uring_sqe* next_submission() noexcept { return ::io_uring_get_sqe(&ring_); }
  [[nodiscard]] bool has_submissions() const noexcept { return ::io_uring_sq_ready(&ring_) != 0; }

  /// Submits what has been prepared, and sleeps until there is a completion, for at most `timeout`.
  void enter(std::chrono::nanoseconds timeout) noexcept {
    int outcome = 0;
    if (timeout.count() > 0) {
      __kernel_timespec limit{timeout.count() / std::nano::den, timeout.count() % std::nano::den};
      io_uring_cqe* first = nullptr;
      outcome = ::io_uring_submit_and_wait_timeout(
          &ring_, &first, 1, timeout == (std::chrono::nanoseconds::max)() ? nullptr : &limit, nullptr);
    } else if (has_submissions() || holds_back()) {
      outcome = ::io_uring_submit_and_get_events(&ring_);
    }
    // Going on without the ring would free memory that the kernel still uses.
    if (outcome < 0 && !passes(-outcome)) fatal("io_uring_enter was refused for a ring that is in use");
  }

  /// `take` must not use the queues.
  void take_completions(std::invocable<const io_uring_cqe&> auto take) noexcept {
    const unsigned count = ::io_uring_cq_ready(&ring_);
    for (unsigned nth = 0; nth < count; ++nth)
      take(ring_.cq.cqes[(*ring_.cq.khead + nth) & ring_.cq.ring_mask]);
    ::io_uring_cq_advance(&ring_, count);
  }

  [[nodiscard]] char* buffer(unsigned short id) const noexcept {
    return static_cast<char*>(memory_) + (id + 1U) * buffer_bytes;
  }

  void give_back(unsigned short id) noexcept {
    auto* const offered = static_cast<io_uring_buf_ring*>(memory_);
    ::io_uring_buf_ring_add(offered, buffer(id), buffer_bytes, id, buffer_count - 1, 0);
    ::io_uring_buf_ring_advance(offered, 1);
  }

 private:
  static constexpr unsigned submission_count = 256;
  static constexpr unsigned completion_count = 1024;  // the kernel keeps any more until there is room
  static constexpr std::size_t memory_bytes = (buffer_count + 1U) * buffer_bytes;  // their list comes first

  static bool passes(int failure) noexcept {
    return failure == ETIME || failure == EINTR || failure == EAGAIN || failure == EBUSY || failure == ENOMEM;
  }

  [[nodiscard]] RONDO_INLINE bool holds_back() const noexcept {
    return (IO_URING_READ_ONCE(*ring_.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) != 0;
  }

  /// liburing returns errno, negated.
  static result<> set_up(std::string_view name, std::invocable auto call) {
    const result<> done = os::perform(name, [&] {
      const int outcome = call();
      if (outcome < 0) errno = -outcome;
      return outcome < 0 ? -1 : 0;
    });
    if (done) return {};
    const error refusal = done.error().during(name);
    return refusal == std::errc::invalid_argument ? refusal.because("Linux 5.19 or later is needed")
                                                  : refusal;
  }

  // IORING_SETUP_DEFER_TASKRUN would tie the loop to one thread for good.
  result<> open_queues() {
    io_uring_params wanted{};
    wanted.cq_entries = completion_count;
    wanted.flags =
        IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG;
    result<> opened = set_up("io_uring_setup",
                             [&] { return ::io_uring_queue_init_params(submission_count, &ring_, &wanted); });
    is_open_ = opened.has_value();
    return opened;
  }

  result<> open_buffers() {
    result<> opened = set_up("mmap", [this] {
      memory_ = ::mmap(nullptr, memory_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      return memory_ == MAP_FAILED ? -errno : 0;
    });
    if (!opened) return opened;
    for (unsigned short id = 0; id < buffer_count; ++id) give_back(id);
    io_uring_buf_reg list{};
    list.ring_addr = reinterpret_cast<std::uintptr_t>(memory_);
    list.ring_entries = buffer_count;
    list.bgid = buffer_group;
    return set_up("io_uring_register", [&] { return ::io_uring_register_buf_ring(&ring_, &list, 0); });
  }

  void close() noexcept {
    if (std::exchange(is_open_, false)) {
      ::io_uring_unregister_buf_ring(&ring_, buffer_group);  // now, whereas the ring ends in the background
      ::io_uring_queue_exit(&ring_);
    }
    if (memory_ != MAP_FAILED) ::munmap(std::exchange(memory_, MAP_FAILED), memory_bytes);
  }

  io_uring ring_{};
  void* memory_ = MAP_FAILED;
  bool is_open_ = false;
};

}  // namespace rondo::inline RONDO_ABI::detail
