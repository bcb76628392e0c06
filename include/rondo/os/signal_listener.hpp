#pragma once

#include <rondo/base/config.hpp>
#include <rondo/os/chain.hpp>

namespace rondo::process_wide {

/// `hear` is called under the `handler_lock`, on any thread, and on POSIX in the signal handler.
struct signal_listener : chain_link<signal_listener> {
  void (*hear)(const signal_listener&) noexcept = nullptr;
  int signal_number = 0;
};

}  // namespace rondo::process_wide

namespace rondo::inline RONDO_ABI::os {

using process_wide::signal_listener;

}  // namespace rondo::inline RONDO_ABI::os
