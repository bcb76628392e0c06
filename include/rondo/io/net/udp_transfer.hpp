#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <rondo/base/callback.hpp>
#include <rondo/io/net/udp_queue.hpp>

// Between a queue of datagrams and the kernel.
namespace rondo::inline RONDO_ABI::detail {

/// Where up to `Messages` are received at once. Only the pages that datagrams reach become resident.
template <std::size_t Messages>
class landing {
 public:
  landing() noexcept {
  }  // NOLINT(modernize-use-equals-default,cppcoreguidelines-pro-type-member-init): the kernel fills it

  result<> receive(int socket, datagram_queue& into) noexcept {
    result<> kept;
    const result<> got = batch_.receive(socket, room_, [&](const os::datagram_run& run, const char* bytes) {
      if (result<> pushed = into.push(run, {bytes, run.bytes()}); !pushed) kept = std::move(pushed);
    });
    return got || os::would_block(got.error()) ? kept : got;
  }

 private:
  os::receive_batch batch_;
  std::array<char, Messages * os::receive_batch::message_bytes> room_;
};

/// The landing that all the sockets of a loop share, for as long as any of them is open.
class landing_area {
 public:
  void join() noexcept { ++users_; }
  void leave(arena& memory) noexcept {
    if (--users_ == 0 && shared_ != nullptr) unmake(arena_blocks{&memory}, *std::exchange(shared_, nullptr));
  }

  /// Adds one batch to `into`, or one message if the arena cannot spare the room.
  result<> receive(int socket, arena& memory, datagram_queue& into) noexcept {
    if (shared_ == nullptr) shared_ = or_null([&] { return make<whole>(arena_blocks{&memory}); });
    return shared_ != nullptr ? shared_->receive(socket, into) : receive_one(socket, into);
  }

  RONDO_NOINLINE static result<> receive_one(int socket, datagram_queue& into) noexcept {
    return landing<1>{}.receive(socket, into);
  }

 private:
  using whole = landing<os::receive_batch::capacity>;

  whole* shared_ = nullptr;
  std::size_t users_ = 0;
};

/// Sends a socket's datagrams in as few calls and packets as its kernel and its routes allow.
class datagram_sender {
 public:
  datagram_sender(int socket, bool connected) noexcept
      : longest_in_run_(os::can_send_runs(socket) ? UINT16_MAX : 0), connected_(connected) {}

  /// Until `queue` is empty or the kernel is full. A datagram that fails is reported and dropped.
  void send(int socket, datagram_queue& queue,
            std::invocable<const error&, const os::endpoint&> auto report) noexcept {
    // A connected socket may fail with what ICMP has said of an earlier datagram, so it tries twice.
    std::optional<error> first_try;
    std::uint16_t longest = longest_in_run_;
    while (!queue.empty()) {
      os::send_batch batch;  // NOLINT(cppcoreguidelines-pro-type-member-init)
      fill(batch, queue, longest);
      const result<std::size_t> sent = batch.send(socket);
      if (!sent && os::would_block(sent.error())) return;
      if (!sent && batch.begins_with_run() && os::is_refusal_of_run(sent.error())) {
        longest = static_cast<std::uint16_t>(queue.run(0).size - 1);
        continue;
      }
      // If they fail one by one as well, the run was not to blame.
      longest = longest_in_run_ = sent ? longest : longest_in_run_;
      if (!sent && first_try != sent.error()) report(sent.error(), queue.run(0).peer);
      first_try = !sent && connected_ && !first_try ? std::optional{sent.error()} : std::nullopt;
      if (!first_try) queue.pop(sent.value_or(1U));
    }
  }

 private:
  static void fill(os::send_batch& batch, const datagram_queue& queue, std::size_t longest_in_run) noexcept {
    const char* bytes = queue.bytes().data();
    for (std::size_t index = 0, left = queue.count(); left != 0 && !batch.full(); ++index) {
      os::datagram_run part = queue.run(index);
      const bool may_join = part.size != 0 && part.size <= longest_in_run;
      const std::uint32_t most = may_join ? os::send_batch::longest_run(part.size) : 1;
      left -= part.count;
      for (std::uint32_t rest = part.count; rest != 0 && !batch.full(); rest -= part.count) {
        part.count = (std::min)(rest, most);
        batch.add(part, std::exchange(bytes, bytes + part.bytes()));
      }
    }
  }

  std::uint16_t longest_in_run_;
  bool connected_;
};

}  // namespace rondo::inline RONDO_ABI::detail
