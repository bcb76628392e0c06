#pragma once

#include <string>
#include <string_view>

#include <rondo/base/chrono.hpp>
#include <rondo/io/fs/path_name.hpp>
#include <rondo/os/this_process.hpp>

namespace rondo::process_wide {

RONDO_PROCESS_WIDE const std::chrono::steady_clock::time_point start_time = std::chrono::steady_clock::now();

}  // namespace rondo::process_wide

// Who and where this process is. Any thread may call these.
namespace rondo::inline RONDO_ABI::process {

inline int pid() noexcept { return os::process_id(); }
inline int ppid() noexcept { return os::parent_process_id(); }

/// Node's word for the operating system, such as "linux".
constexpr std::string_view platform() noexcept { return os::platform_name; }

/// Since the program, or the first library that includes this, was loaded.
inline std::chrono::nanoseconds uptime() noexcept {
  return std::chrono::steady_clock::now() - process_wide::start_time;
}

inline result<std::string> working_directory() {
  result<std::string> path = os::working_directory();
  return path ? path : path.error().during("get working directory");
}

/// It holds for every thread, and so for file operations that have not started yet.
inline result<> change_directory(const fs::path_name& path) {
  const result<> changed = os::change_directory(path.text());
  return changed ? changed : changed.error().during("change directory", path.text());
}

inline result<std::string> executable_path() {
  result<std::string> path = os::executable_path();
  return path ? path : path.error().during("get executable path");
}

/// The name that `top` and `ps -e` show.
inline result<std::string> title() {
  result<std::string> text = os::title();
  return text ? text : text.error().during("get title");
}

inline result<> set_title(const std::string& text) {
  const bool fits = !text.empty() && text.size() <= os::longest_title && !os::holds_zero(text);
  const result<> set =
      fits ? os::set_title(text)
           : error{std::errc::invalid_argument}.because(
                 "a title has 1 to " + std::to_string(os::longest_title) + " bytes, and no zero");
  return set ? set : set.error().during("set title", text);
}

}  // namespace rondo::inline RONDO_ABI::process
