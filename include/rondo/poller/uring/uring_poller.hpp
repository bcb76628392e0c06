#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <rondo/base/chrono.hpp>
#include <rondo/poller/eventfd_bell.hpp>
#include <rondo/poller/transfer_now.hpp>
#include <rondo/poller/uring/kernel_ring.hpp>

namespace rondo::inline RONDO_ABI {

/// The poller on io_uring, for Linux 5.19 or later. It holds two descriptors. Only the loop's thread may use
/// it, except for `wake`. Its requests must have been cancelled before it is destroyed.
///
/// The kernel itself receives from sockets and sends to them. Anything else is polled, and then transferred
/// as it is collected, since the ring's own reads and writes raise SIGPIPE and give up on O_NONBLOCK.
class uring_poller {
 public:
  using duration = std::chrono::nanoseconds;

  /// Raises an error, which names the system call, if the kernel refuses a ring.
  RONDO_NOINLINE uring_poller() {
    if (const result<> opened = open(); !opened) opened.error().raise();
  }

  void start(io_request& request) noexcept {
    if (request.seat() == nullptr) [[likely]] {
      request.seat() = &request;
      enqueue(request);
    } else {
      finish(request, -EINPROGRESS);
    }
    if (host_waits_) serve_host();
  }

  io_outcome collect(io_request& request, std::span<char> spare) noexcept {
    give_back(collected_);
    if (request.stage != ready) return take_outcome(request, collected_);
    request.retire();
    return detail::transfer_now(request, spare);
  }

  io_outcome cancel(io_request& request) noexcept {
    give_back(cancelled_);
    return take_back(request, cancelled_);
  }

  void forget(io_descriptor& source) noexcept {
    for (io_request* request : {source.reader, source.writer}) {
      loan unread;
      if (request != nullptr) (void)take_back(*request, unread);
      give_back(unread);
    }
  }

  [[nodiscard]] RONDO_INLINE bool busy() const noexcept { return has_chores_ || ring_.has_news(); }

  RONDO_NOINLINE void wait(duration timeout, operation_list& finished) noexcept {
    host_waits_ = false;
    give_back(collected_);
    give_back(cancelled_);
    prepare_queued();
    enter(has_result() ? duration::zero() : timeout);
    finished.append(finished_);
    rung_ = false;
    has_chores_ = !queued_.empty() || !hears_bell_ || ring_.has_submissions();
  }

  void wake() noexcept { detail::ring_eventfd(bell_.native()); }

  /// Readable when `wait` would find something.
  [[nodiscard]] int descriptor() const noexcept { return ring_.descriptor(); }

  /// Another event loop is about to wait for the descriptor, so nothing can be left for the next `wait`.
  RONDO_NOINLINE void serve_host() noexcept {
    has_chores_ = host_waits_ = true;
    do {
      prepare_queued();
      submit_all();
    } while (!queued_.empty() || !hears_bell_);
    if (has_result()) wake();
  }

 private:
  friend class uring_or_epoll_poller;

  /// A buffer whose bytes a caller may still be reading.
  using loan = std::optional<unsigned short>;

  // A request's stages. In the last two its `outcome` is a count, or errno negated.
  static constexpr unsigned char queued = 1;
  static constexpr unsigned char queued_for_epoll = 2;
  static constexpr unsigned char submitted = 3;
  static constexpr unsigned char ready = 4;  // for `transfer_now`
  static constexpr unsigned char done = 5;
  static constexpr unsigned char done_in_buffer = 6;

  struct unopened {};
  explicit uring_poller(unopened /*tag*/) noexcept {}

  RONDO_NOINLINE result<> open() {
    os::descriptor bell{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (bell.native() < 0) return os::error_number(errno).during("eventfd");
    result<> opened = ring_.open();
    if (opened) bell_ = std::move(bell);
    return opened;
  }

  static bool is_polled(const io_request& request) noexcept {
    return request.descriptor->is_socket == 0 || request.what == io_request::kind::wait_readable ||
           request.what == io_request::kind::wait_writable;
  }

  [[nodiscard]] bool has_result() const noexcept { return rung_ || !finished_.empty(); }

  void enqueue(io_request& request, unsigned char stage = queued) noexcept {
    request.stage = stage;
    queued_.push_back(request);
    has_chores_ = true;
  }

  void finish(io_request& request, int outcome, unsigned char stage = done) noexcept {
    request.outcome = outcome;
    request.stage = stage;
    finished_.push_back(request);
    has_chores_ = true;
  }

  void give_back(loan& lent) noexcept {
    if (lent) ring_.give_back(*std::exchange(lent, std::nullopt));
  }

  io_outcome take_outcome(io_request& request, loan& lent) noexcept {
    if (request.stage == done_in_buffer) lent = request.buffer;
    request.retire();
    if (request.outcome < 0) return os::error_number(-request.outcome);
    return std::string_view{lent ? ring_.buffer(*lent) : request.bytes.data(),
                            static_cast<std::size_t>(request.outcome)};
  }

  io_outcome take_back(io_request& request, loan& lent) noexcept {
    if (request.stage == submitted) recall(request);
    if (request.stage >= done && request.outcome != -EAGAIN) return take_outcome(request, lent);
    if (request.started()) request.retire();
    return errc::cancelled;
  }

  // One try is enough unless another thread submitted the request, and must be waited for. So as to wait only
  // once, all else is then recalled too, to be submitted again from here.
  void recall(io_request& request) noexcept {
    for (int flags = 0; request.stage == submitted; flags = IORING_ASYNC_CANCEL_ANY) {
      io_uring_sqe& entry = next_submission(nullptr);
      ::io_uring_prep_cancel(&entry, &request, flags);
      entry.flags = IOSQE_CQE_SKIP_SUCCESS;
      enter(std::chrono::milliseconds{1});
    }
    request.unlink();
    if (host_waits_) serve_host();  // of what else has come
  }

  io_uring_sqe& next_submission(void* owner) noexcept {
    io_uring_sqe* entry = nullptr;
    while ((entry = ring_.next_submission()) == nullptr) enter(duration::zero());
    ::io_uring_sqe_set_data(entry, owner);
    return *entry;
  }

  io_uring_sqe& submission_for(io_request& request) noexcept {
    request.stage = submitted;
    return next_submission(&request);
  }

  void submit_all() noexcept {
    while (ring_.has_submissions()) enter(duration::zero());
  }

  void prepare_queued() noexcept {
    // It reports each write, so the eventfd is never read.
    if (!std::exchange(hears_bell_, true))
      ::io_uring_prep_poll_multishot(&next_submission(this), bell_.native(), POLLIN);
    while (!queued_.empty()) prepare(static_cast<io_request&>(queued_.pop_front()));
  }

  void prepare(io_request& request) noexcept {
    if (request.stage == queued_for_epoll) [[unlikely]]
      poll_through_epoll(request);
    else if (is_polled(request))
      ::io_uring_prep_poll_add(&submission_for(request), request.descriptor->native,
                               request.reads() ? POLLIN : POLLOUT);
    else
      prepare_transfer(request);
  }

  void prepare_transfer(io_request& request) noexcept {
    const os::fault injected = os::inject_fault(request.reads() ? "recv" : "send");
    if (injected.number != 0) return complete(request, -injected.number, 0);
    const std::size_t most = request.reads() ? detail::kernel_ring::buffer_bytes : request.bytes.size();
    const std::size_t asked = (std::min)(injected.is_short ? most - most / 2 : most, os::largest_transfer);
    io_uring_sqe& entry = submission_for(request);
    if (!request.reads())
      return ::io_uring_prep_send(&entry, request.descriptor->native, request.bytes.data(), asked,
                                  MSG_NOSIGNAL);
    ::io_uring_prep_recv(&entry, request.descriptor->native, nullptr, asked, 0);
    entry.flags = IOSQE_BUFFER_SELECT;
    entry.buf_group = detail::kernel_ring::buffer_group;
    entry.ioprio = IORING_RECVSEND_POLL_FIRST;  // so that only a socket that is readable can lack a buffer
  }

  // The ring's poll reports a peer's half-close whether asked or not, so it cannot wait for room on such a
  // socket. An epoll instance can, and the request keeps that open.
  RONDO_COLD void poll_through_epoll(io_request& request) noexcept {
    const result<os::descriptor> epoll =
        os::open_with("epoll_create", [] { return ::epoll_create1(EPOLL_CLOEXEC); });
    if (!epoll) return finish(request, -epoll.error().value());
    epoll_event room{.events = EPOLLOUT, .data = {}};
    const result<> added = os::perform("epoll_ctl", [&] {
      return ::epoll_ctl(epoll->native(), EPOLL_CTL_ADD, request.descriptor->native, &room);
    });
    if (!added) return finish(request, -added.error().value());
    ::io_uring_prep_poll_add(&submission_for(request), epoll->native(), POLLIN);
    submit_all();
  }

  void enter(duration timeout) noexcept {
    ring_.enter(timeout);
    ring_.take_completions([this](const io_uring_cqe& entry) {
      if (void* const owner = ::io_uring_cqe_get_data(&entry); owner == this) {
        rung_ = has_chores_ = true;
        hears_bell_ = (entry.flags & IORING_CQE_F_MORE) != 0;
      } else if (owner != nullptr) {
        complete(*static_cast<io_request*>(owner), entry.res, entry.flags);
      }
    });
  }

  void complete(io_request& request, int outcome, unsigned flags) noexcept {
    const bool has_buffer = (flags & IORING_CQE_F_BUFFER) != 0;
    request.buffer = static_cast<unsigned short>(flags >> IORING_CQE_BUFFER_SHIFT);
    if (has_buffer && outcome > 0) return finish(request, outcome, done_in_buffer);
    if (has_buffer) ring_.give_back(request.buffer);
    // The kernel also cancels the requests of a thread that has ended.
    if (outcome == -ECANCELED || outcome == -EINTR) return enqueue(request);
    if (is_polled(request) && outcome == POLLRDHUP && !request.reads())
      return enqueue(request, queued_for_epoll);
    const bool is_ready = is_polled(request) ? outcome >= 0 : request.reads() && outcome == -ENOBUFS;
    finish(request, outcome, is_ready ? ready : done);
  }

  bool has_chores_ = false;  // for the next `wait`, beside what the kernel has
  bool host_waits_ = false;
  bool hears_bell_ = false;
  bool rung_ = false;
  loan collected_;
  loan cancelled_;
  operation_list queued_;
  operation_list finished_;
  os::descriptor bell_;
  detail::kernel_ring ring_;
};

}  // namespace rondo::inline RONDO_ABI
