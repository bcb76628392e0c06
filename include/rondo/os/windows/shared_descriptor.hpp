#pragma once

#include <array>
#include <cstddef>

#include <rondo/os/open_mode.hpp>
#include <rondo/os/windows/blocking_read.hpp>
#include <rondo/os/windows/file.hpp>

// Handles that other processes may share, and which must therefore stay as they are.
namespace rondo::inline RONDO_ABI::os {

inline result<open_mode> mode_of(int native) noexcept {
  const result<ACCESS_MASK> access = access_of(native);
  if (!access) return access.error();
  if (is_socket(native)) return open_mode{.reads = true, .writes = true};
  if (DWORD waiting = 0; is_terminal(native)) {
    const bool is_input = ::GetNumberOfConsoleInputEvents(as_handle(native), &waiting) != 0;
    return open_mode{.reads = is_input, .writes = !is_input, .blocks = true};
  }
  const bool blocks = !is_overlapped(native);
  if (!blocks && ::GetFileType(as_handle(native)) != FILE_TYPE_PIPE)
    return not_supported("not supported: only a pipe or a socket may have been opened as overlapped");
  return open_mode{.reads = (*access & FILE_READ_DATA) != 0,
                   .writes = (*access & (FILE_WRITE_DATA | FILE_APPEND_DATA)) != 0,
                   .blocks = blocks};
}

inline result<> close_on_exec(int native) noexcept {
  if (native < 0) return std::errc::bad_file_descriptor;
  return check("fcntl", [=] { return ::SetHandleInformation(as_handle(native), HANDLE_FLAG_INHERIT, 0); });
}

/// The handle of standard stream 0, 1 or 2, or else -1.
inline int standard_handle(int number) noexcept {
  constexpr std::array names{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  return as_native(::GetStdHandle(names[static_cast<std::size_t>(number)]));
}

inline result<descriptor> duplicate_inherited(int number) noexcept {
  return duplicate(standard_handle(number));
}

inline result<> wait_until_writable(int socket) noexcept {
  WSAPOLLFD asked{as_socket(socket), POLLOUT, 0};
  return perform("poll", [&] { return ::WSAPoll(&asked, 1, -1); });
}

/// A handle that blocks cannot be made not to.
inline bool stop_blocking(const descriptor& /*shared*/, open_mode /*mode*/) noexcept { return false; }

}  // namespace rondo::inline RONDO_ABI::os
