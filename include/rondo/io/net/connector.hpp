#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <rondo/base/chrono.hpp>
#include <rondo/io/net/dns.hpp>
#include <rondo/io/polled_stream.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// How the sockets of a connection are made. One of the medium `other` is a pipe, which is connected from
/// birth.
template <class S>
concept socket_maker = requires(const S& maker, const address& to) {
  { maker.open_for(to) } -> std::same_as<result<os::descriptor>>;
  { S::medium } -> std::convertible_to<io_descriptor::kind>;
  { maker.allow_half_open } -> std::convertible_to<bool>;
  { maker.attempt_delay } -> std::convertible_to<std::chrono::nanoseconds>;
};

/// A host that must be looked up first.
struct named_host {
  std::string name;
  std::uint16_t port;
};

/// What to connect to, or the error that says why there is nothing.
using connect_target = std::variant<address, std::vector<address>, named_host, error>;

/// The first address stays first, and then the families take turns, so that a broken one costs one delay.
inline void alternate_families(std::vector<address>& all) {
  for (auto at = all.begin(); at != all.end() && at + 1 != all.end(); ++at) {
    const auto other =
        std::find_if(at + 1, all.end(), [&](const address& each) { return each.family() != at->family(); });
    if (other == all.end()) return;
    std::rotate(at + 1, other, other + 1);
  }
}

/// Tries each address in turn, as RFC 8305 has it: the next starts when one fails or is slow, and the first
/// to answer wins.
template <socket_maker Maker, callback<result<stream>> Done>
class connector : public io_object {
 public:
  template <class F>
  connector(io_hub& hub, connect_target target, Maker maker, F&& done, origin from)
      : io_object(hub), maker_(std::move(maker)), done_(std::forward<F>(done)), origin_(from) {
    std::visit([this](auto& each) { this->aim_at(std::move(each)); }, target);
  }

  void begin() noexcept {
    set_active(true);
    if (!host_) return try_next();
    const auto found = [this](result<std::vector<address>> all) {
      all ? aim_at(*std::move(all)) : aim_at(all.error());
      try_next();
    };
    const result<work> asked =
        capture([&] { return dns::lookup(hub().loop(), host_->name, found, origin_); });
    lookup_ = asked.value_or(work{});
    if (!lookup_) aim_at(asked ? errc::no_room : asked.error()), try_next();
  }

 protected:
  ~connector() = default;

 private:
  static constexpr bool is_pipe = Maker::medium == io_descriptor::kind::other;

  struct attempt : io_request {
    attempt(connector& of, os::descriptor socket, const address& at) noexcept
        : io_request(kind::wait_writable, source, &answered),
          owner(&of),
          source(socket.release(), Maker::medium),
          target(&at) {}

    connector* owner;
    io_descriptor source;
    const address* target;
    attempt* older = nullptr;
  };

  void aim_at(named_host host) noexcept { host_ = std::move(host); }
  void aim_at(const error& refusal) noexcept { failure_ = refusal; }
  void aim_at(const address& only) noexcept { untried_ = {&(only_ = only), 1}; }
  void aim_at(std::vector<address> all) {
    several_ = std::move(all);
    if (host_)
      for (address& each : several_) each = each.with_port(host_->port);
    alternate_families(several_);
    untried_ = several_;
  }

  void try_next() noexcept {
    delay_.cancel();
    while (!untried_.empty()) {
      const address& target = untried_.front();
      untried_ = untried_.subspan(1);
      const result<> started = start(target);
      if (!started) {
        if (waits_for_room(started.error())) return;
        note_failure(started.error(), target);
        continue;
      }
      // With no room for the timer, the next address waits until this one has failed.
      if (!untried_.empty())
        delay_ = hub().try_timeout(maker_.attempt_delay, [this] { try_next(); }, origin_);
      return;
    }
    if (attempts_ == nullptr) proceed_soon();
  }

  /// A local server whose backlog is full turns clients away, and cannot tell them when to come back.
  bool waits_for_room(const error& refusal) noexcept {
    constexpr std::chrono::milliseconds pause{5};
    constexpr auto most_pauses = std::chrono::seconds{30} / pause;
    const bool is_full = is_pipe ? refusal == std::errc::device_or_resource_busy : os::would_block(refusal);
    if (only_.family() != family::local || !is_full || ++pauses_ > most_pauses) return false;
    delay_ = hub().try_timeout(pause, [this] { aim_at(only_), try_next(); }, origin_);
    return delay_.active();
  }

  result<> start(const address& target) {
    result<os::descriptor> socket = maker_.open_for(target);
    if (!socket) return socket.error();
    if constexpr (!is_pipe)
      if (result<> started = os::start_connecting(socket->native(), target.native()); !started)
        return started;
    const result<attempt*> made = hub().template create<attempt>(*this, *std::move(socket), target);
    if (!made) return made.error();
    (*made)->older = std::exchange(attempts_, *made);
    hub().start(**made);
    return {};
  }

  static void answered(operation& request, action what) {
    if (auto& tried = static_cast<attempt&>(request); what == action::run) tried.owner->judge(tried);
  }

  void judge(attempt& tried) {
    const io_outcome ready = hub().collect(tried);
    if (!ready && os::would_block(ready.error())) return hub().start(tried);
    const address& target = *tried.target;
    os::descriptor socket = withdraw(tried);
    result<> connected = ready ? result<>{} : ready.error();
    if (connected && !is_pipe) connected = os::pending_error(socket.native());
    if (!connected) {
      note_failure(connected.error(), target);
      return try_next();
    }
    finish(open_beside<stream, polled_stream>(*this, task_kind::stream, origin_, std::move(socket),
                                              Maker::medium,
                                              stream_traits{.half_open = maker_.allow_half_open}));
  }

  os::descriptor withdraw(attempt& tried) noexcept {
    attempt** link = &attempts_;
    while (*link != &tried) link = &(*link)->older;
    *link = tried.older;
    hub().forget(tried.source);
    os::descriptor socket{tried.source.native};
    unmake(hub().blocks(), tried);
    return socket;
  }

  // A refusal shows that the host is there, which says more than that another family is not.
  void note_failure(const error& cause, const address& target) noexcept {
    if (failure_ == std::errc::connection_refused) return;
    const result<std::string> shown =
        capture([&] { return host_ ? address::shown(host_->name, host_->port) : target.to_string(); });
    failure_ = shown ? naming(cause, "connect", *shown) : cause;
  }

  void proceed() final { finish(failure_); }

  void finish(result<stream> outcome) {
    const auto held = hold();
    slot().cancel();
    (void)done_(std::move(outcome));
  }

  void release() noexcept final {
    lookup_.cancel();
    delay_.cancel();
    while (attempts_ != nullptr) withdraw(*attempts_);
  }

  Maker maker_;
  Done done_;
  origin origin_;
  std::optional<named_host> host_;
  address only_;
  std::vector<address> several_;
  std::span<const address> untried_;
  attempt* attempts_ = nullptr;
  work lookup_;
  timer delay_;
  int pauses_ = 0;
  error failure_ = error{std::errc::destination_address_required};
};

template <loop_like Loop, socket_maker Maker, callback<result<stream>> Done>
handle start_connect(Loop& loop, connect_target target, Maker maker, Done&& done, const origin& from) {
  const result<handle> started = open_handle<handle, connector<Maker, std::decay_t<Done>>>(
      loop, task_kind::connect, from, std::move(target), std::move(maker), std::forward<Done>(done), from);
  if (!started && started.error() != errc::no_room) loop.core().fail(started.error());
  return started.value_or(handle{});
}

}  // namespace rondo::inline RONDO_ABI::detail
