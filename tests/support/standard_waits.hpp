#pragma once

#include <atomic>

#if defined(_WIN32) && defined(__GLIBCXX__)
#include <chrono>
#include <thread>

namespace support {

/// Without futexes, libstdc++ 12 can lose the wake-up of a latch or an atomic's `wait`. This has
/// both look again now and then. Rondo waits on none of them, so it hides no fault of Rondo's.
inline const std::jthread standard_waits_rescuer = [] {
  static std::atomic<int> one_for_each_table_entry[16];
  one_for_each_table_entry[0].notify_all();  // makes the table now, so that it outlives the thread
  return std::jthread{[](const std::stop_token& over) {
    for (; !over.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{20}))
      for (std::atomic<int>& each : one_for_each_table_entry) each.notify_all();
  }};
}();

}  // namespace support
#endif
