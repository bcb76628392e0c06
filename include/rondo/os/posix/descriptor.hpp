#pragma once

#include <cstddef>
#include <span>

#include <poll.h>
#include <unistd.h>

#include <rondo/os/descriptor.hpp>

namespace rondo::inline RONDO_ABI::os {

inline result<std::size_t> read(int from, std::span<char> into) noexcept {
  return transfer("read", into.size(), [=](std::size_t most) { return ::read(from, into.data(), most); });
}

/// What `poll` says of one descriptor. A timeout of -1 is for ever.
inline result<short> poll_one(int native, short wanted, int milliseconds) noexcept {
  pollfd asked{.fd = native, .events = wanted, .revents = 0};
  if (const result<> done = perform("poll", [&] { return ::poll(&asked, 1, milliseconds); }); !done)
    return done.error();
  return asked.revents;
}

}  // namespace rondo::inline RONDO_ABI::os
