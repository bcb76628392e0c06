#pragma once

#include <cerrno>
#include <concepts>
#include <cstddef>
#include <span>
#include <system_error>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/poller/transfer_now.hpp>

namespace rondo::inline RONDO_ABI {

namespace readiness {
inline constexpr unsigned readable = 1;
inline constexpr unsigned writable = 2;
inline constexpr unsigned not_open = 4;
/// How `watch` refuses what needs no waiting, as epoll does a regular file.
inline constexpr std::errc always = std::errc::operation_not_permitted;
}  // namespace readiness

/// A system that tells, level-triggered, when descriptors are ready. `watch` changes what is asked of one
/// from its `watched` to the new set. `wait` calls a function with each one that is ready; an error or a
/// hang-up counts as both kinds, and so does `not_open`, for a system that finds that out only then.
template <class B>
concept readiness_backend =
    requires(B& backend, io_descriptor& source, void (*found)(io_descriptor&, unsigned)) {
      { backend.watch(source, readiness::readable) } -> std::same_as<result<>>;
      backend.wait(std::chrono::nanoseconds{}, found);
      { backend.wake() } noexcept;
    };

/// Turns readiness into completions. Only the loop's thread may use it, except for `wake`. Destroying it
/// leaves its requests alone.
///
/// A request is run when its descriptor is ready, and its system call is made as it is collected. So all
/// reads share one buffer, which stays in the cache, and a request that is cancelled has taken nothing.
template <readiness_backend Backend>
class readiness_poller {
 public:
  using duration = std::chrono::nanoseconds;

  void start(io_request& request) noexcept {
    busy_ = true;
    serve_ = &readiness_poller::serve;
    ++started_;
    request.outcome = 0;
    if (request.seat() != nullptr) return finish_early(request, EINPROGRESS);
    request.seat() = &request;
    request.stage = waiting;
    const result<> watching = watch(*request.descriptor, request.descriptor->watched | wanted_by(request));
    if (!watching) [[unlikely]]
      finish_early(request, watching.error() == readiness::always ? 0 : watching.error().value());
  }

  RONDO_INLINE io_outcome collect(io_request& request, std::span<char> spare) noexcept {
    retire(request);
    if (request.outcome != 0) return os::error_number(request.outcome);
    return detail::transfer_now(request, spare);
  }

  io_outcome cancel(io_request& request) noexcept {
    if (request.started()) retire(request);
    return errc::cancelled;
  }

  void forget(io_descriptor& source) noexcept {
    for (io_request* request : {source.reader, source.writer})
      if (request != nullptr) retire(*request);
    (void)watch(source, 0);
  }

  [[nodiscard]] bool busy() const noexcept { return busy_; }

  void wait(duration timeout, operation_list& finished) {
    host_waits_ = false;
    backend_.wait(finished_.empty() ? timeout : duration::zero(),
                  [this](io_descriptor& source, unsigned ready) { (this->*serve_)(source, ready); });
    finished.append(finished_);
    busy_ = started_ != 0;
  }

  void wake() noexcept { backend_.wake(); }

  [[nodiscard]] const Backend& backend() const noexcept { return backend_; }

  /// Readable when `wait` would find something.
  [[nodiscard]] int descriptor() const noexcept
    requires requires(const Backend& backend) { backend.descriptor(); }
  {
    return backend_.descriptor();
  }

  /// Another event loop is about to wait for the descriptor. It must hear of requests that finish without
  /// the system, and the next poll must take the wake-up that it got.
  void serve_host() noexcept {
    static_assert(
        requires { backend_.descriptor(); },
        "rondo: prepare_wait is not supported with this poller, which has no descriptor for a host");
    busy_ = host_waits_ = true;
    if (!finished_.empty()) wake();
  }

 private:
  static constexpr unsigned char waiting = 1;
  static constexpr unsigned char done = 2;

  static unsigned wanted_by(const io_request& request) noexcept {
    return request.reads() ? readiness::readable : readiness::writable;
  }

  result<> watch(io_descriptor& source, unsigned wanted) noexcept {
    if (wanted == source.watched) return {};
    result<> changed = backend_.watch(source, wanted);
    if (changed || wanted == 0) source.watched = wanted & (readiness::readable | readiness::writable);
    return changed;
  }

  // Interest outlasts its request, as the next is usually the same. It is dropped once it reports in vain.
  void serve(io_descriptor& source, unsigned ready) noexcept {
    if (ready == readiness::readable && source.reader != nullptr && source.reader->stage == waiting)
        [[likely]]
      return finish(*source.reader);
    unsigned wanted = 0;
    for (io_request* request : {source.reader, source.writer}) {
      if (request == nullptr) continue;
      wanted |= wanted_by(*request);
      if ((ready & wanted_by(*request)) == 0 || request->stage != waiting) continue;
      if ((ready & readiness::not_open) != 0) request->outcome = EBADF;
      finish(*request);
    }
    if ((ready & source.watched & ~wanted) != 0) (void)watch(source, source.watched & wanted);
  }

  void finish(io_request& request) noexcept {
    request.stage = done;
    finished_.push_back(request);
  }

  RONDO_NOINLINE void finish_early(io_request& request, int failure) noexcept {
    request.outcome = failure;
    finish(request);
    if (std::exchange(host_waits_, false)) wake();
  }

  void retire(io_request& request) noexcept {
    request.retire();
    --started_;
  }

  // A pointer, so that a program which starts no request neither compiles nor links it.
  void (readiness_poller::*serve_)(io_descriptor&, unsigned) noexcept = nullptr;
  operation_list finished_;
  std::size_t started_ = 0;
  bool busy_ = false;
  bool host_waits_ = false;
  Backend backend_;
};

}  // namespace rondo::inline RONDO_ABI
