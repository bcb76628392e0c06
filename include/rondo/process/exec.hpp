#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/scope.hpp>
#include <rondo/process/spawn.hpp>

namespace rondo::inline RONDO_ABI {

/// It is a plain value. `input` is copied by the call.
struct exec_options {
  std::string_view input{};
  /// For `out`, and again for `err`. More kills the child, and is `errc::too_long`.
  std::size_t output_limit = stream::default_read_all_limit;
  /// After it the child gets SIGKILL, and the result is `std::errc::timed_out`. Zero is never.
  std::chrono::duration<double> timeout{};
};

/// What a program wrote, and how it ended. It is a value.
struct exec_result {
  std::string out;
  std::string err;
  int exit_code = 0;  ///< 128 plus the signal, if one ended it.
  int signal = 0;
};

namespace detail {

/// The arguments of `exec`, for as long as that call lasts.
struct exec_request {
  const command& what;
  const exec_options& chosen;
  const origin& from;
};

/// Runs a child to its end, and gathers its output.
class exec_state : public io_object {
 public:
  void begin() noexcept {
    const exec_request& request = *std::exchange(request_, nullptr);
    if (const result<> started = capture([&] { return start(request); }); !started) give_up(started.error());
  }

 protected:
  exec_state(io_hub& hub, const exec_request& request) noexcept : io_object(hub), request_(&request) {}
  ~exec_state() = default;

  virtual void call_back(result<exec_result> outcome) = 0;

 private:
  result<> start(const exec_request& request) {
    const auto& [what, chosen, from] = request;
    program_ = what.program();
    limit_ = chosen.output_limit;
    const loop_ref loop = hub().loop();
    const result<child> started =
        spawn(loop, what, {.in = chosen.input.empty() ? stdio::ignore : stdio::pipe}, from);
    if (!started) return started.error();
    child_ = *started;
    if (!chosen.input.empty() && !feed(child_.in(), chosen.input)) return errc::no_room;
    if (chosen.timeout.count() != 0) {
      deadline_ = loop.set_timeout(chosen.timeout, [this] { give_up(std::errc::timed_out); }, from);
      if (!deadline_) return errc::no_room;
    }
    const bool heard = gather(child_.out(), gathered_.out) && gather(child_.err(), gathered_.err) &&
                       listen_to<event::exit>(child_,
                                              [this](const event::exit& ended) {
                                                gathered_.exit_code = ended.code;
                                                gathered_.signal = ended.signal;
                                              }) &&
                       listen_to<event::close>(child_, [this](const event::close& last) {
                         last.error ? give_up(*last.error) : proceed();
                       });
    return heard ? result<>{} : errc::no_room;
  }

  template <class E>
  bool listen_to(const auto& source, auto function) {
    return static_cast<bool>(listening_.on<E>(source, std::move(function)));
  }

  // A child need not read its input.
  bool feed(const stream& pipe, std::string_view input) {
    const bool heard = listen_to<event::error>(pipe, [this](const error& why) {
      if (why != std::errc::broken_pipe) give_up(why);
    });
    pipe.end(input);
    return heard;
  }

  bool gather(const stream& pipe, std::string& into) {
    return listen_to<event::error>(pipe, [this](const error& why) { give_up(why); }) &&
           listen_to<event::data>(pipe, [this, &into](const event::data& more) {
             if (more.bytes.size() > limit_ - into.size())
               return give_up(error{errc::too_long}.because("the output is longer than its limit"));
             if (const result<> added = capture([&] { into += more.bytes; }); !added) give_up(added.error());
           });
  }

  void give_up(const error& why) noexcept {
    refusal_ = why.path().empty() && child_ ? naming(why, "exec", program_) : why;
    release();
    proceed_soon();
  }

  void proceed() final {
    const auto held = hold();
    slot().cancel();
    call_back(refusal_ ? result<exec_result>{*refusal_} : std::move(gathered_));
  }

  void release() noexcept final {
    listening_.cancel();
    deadline_.cancel();
    child_.close();
  }

  const exec_request* request_;
  scope listening_{hub().loop()};
  child child_;
  timer deadline_;
  std::string program_;
  std::size_t limit_ = 0;
  exec_result gathered_;
  std::optional<error> refusal_;
};

template <callback<result<exec_result>> Done>
class exec_state_for : public exec_state {
 public:
  template <class F>
  exec_state_for(io_hub& hub, F&& done, const exec_request& request)
      : exec_state(hub, request), done_(std::forward<F>(done)) {}

 protected:
  ~exec_state_for() = default;

 private:
  void call_back(result<exec_result> outcome) final { (void)done_(std::move(outcome)); }

  Done done_;
};

}  // namespace detail

/// Runs a program to its end, and calls `done` with a `result<exec_result>`. An exit code other than zero is
/// no error. Cancelling kills the child.
template <loop_like Loop, callback<result<exec_result>> Done>
handle exec(Loop&& owner, const command& what, const exec_options& chosen, Done&& done, origin from = {}) {
  const result<handle> started = detail::open_handle<handle, detail::exec_state_for<std::decay_t<Done>>>(
      owner, task_kind::child, from, std::forward<Done>(done), detail::exec_request{what, chosen, from});
  if (!started && started.error() != errc::no_room) owner.core().fail(started.error());
  return started.value_or(handle{});
}
template <loop_like Loop, callback<result<exec_result>> Done>
handle exec(Loop&& owner, const command& what, Done&& done, origin from = {}) {
  return exec(owner, what, exec_options{}, std::forward<Done>(done), from);
}
template <loop_like Loop>
promise<exec_result> exec(Loop&& owner, const command& what, const exec_options& chosen = {},
                          origin from = {}) {
  return from_callback<exec_result>(
      owner, [&](completion<exec_result> done) { return exec(owner, what, chosen, std::move(done), from); });
}

namespace process {
using rondo::exec;
}
}  // namespace rondo::inline RONDO_ABI
