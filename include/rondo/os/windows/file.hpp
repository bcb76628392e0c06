#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fcntl.h>

#include <rondo/base/chrono.hpp>
#include <rondo/os/windows/console.hpp>
#include <rondo/os/windows/open_file.hpp>
#include <rondo/os/windows/overlapped.hpp>

// Open files. These calls may block.
namespace rondo::inline RONDO_ABI::os {

/// A flag of `open`. Nothing here waits for a peer to be opened.
inline constexpr int never_waiting = 0;
/// `read_at` moves the file's position, and puts it back.
inline constexpr bool reads_side_by_side = false;
/// A pipe can only be given bytes, and waited for until it has taken them.
inline constexpr bool pipes_tell_of_room = false;

/// A junction counts as a symbolic link.
constexpr file_type type_of(DWORD attributes, DWORD reparse_tag) noexcept {
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(reparse_tag) != 0)
    return file_type::symlink;
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? file_type::directory : file_type::regular;
}

/// From steps of 100 ns since 1601. A date that nanoseconds cannot count becomes the nearest that they can.
constexpr file_status::time_point time_of(LARGE_INTEGER time) noexcept {
  constexpr std::int64_t until_1970 = 116'444'736'000'000'000;
  constexpr std::int64_t most = INT64_MAX / 100;
  const auto steps = std::clamp<std::int64_t>(time.QuadPart, until_1970 - most, until_1970 + most);
  return file_status::time_point{std::chrono::nanoseconds{(steps - until_1970) * 100}};
}

template <class Info>
bool get_info(int file, FILE_INFO_BY_HANDLE_CLASS which, Info& into) noexcept {
  return ::GetFileInformationByHandleEx(as_handle(file), which, &into, sizeof into) != 0;
}

template <class Info>
bool set_info(int file, FILE_INFO_BY_HANDLE_CLASS which, Info from) noexcept {
  return ::SetFileInformationByHandle(as_handle(file), which, &from, sizeof from) != 0;
}

inline result<file_status> status(int file) noexcept {
  const DWORD device = ::GetFileType(as_handle(file));
  if (device == FILE_TYPE_CHAR) return file_status{.type = file_type::character_device, .permissions = 0666};
  if (device == FILE_TYPE_PIPE)
    return file_status{.type = is_socket(file) ? file_type::socket : file_type::fifo, .permissions = 0666};
  FILE_STANDARD_INFO found{};
  FILE_BASIC_INFO times{};
  FILE_ATTRIBUTE_TAG_INFO reparse{};
  const result<> got = check("fstat", [&] {
    return get_info(file, FileStandardInfo, found) && get_info(file, FileBasicInfo, times) &&
           ((times.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0 ||
            get_info(file, FileAttributeTagInfo, reparse));
  });
  if (!got) return got.error();
  BY_HANDLE_FILE_INFORMATION identity{};  // a file that is on no volume has none
  (void)::GetFileInformationByHandle(as_handle(file), &identity);
  const file_type type = type_of(times.FileAttributes, reparse.ReparseTag);
  const bool is_read_only = (times.FileAttributes & FILE_ATTRIBUTE_READONLY) != 0;
  return file_status{.type = type,
                     .permissions = type != file_type::regular ? 0777U
                                    : is_read_only             ? 0444U
                                                               : 0666U,
                     .size = static_cast<std::uint64_t>(found.EndOfFile.QuadPart),
                     .links = found.NumberOfLinks,
                     .device = identity.dwVolumeSerialNumber,
                     .inode = std::uint64_t{identity.nFileIndexHigh} << 32U | identity.nFileIndexLow,
                     .accessed = time_of(times.LastAccessTime),
                     .modified = time_of(times.LastWriteTime),
                     .changed = time_of(times.ChangeTime)};
}

inline result<> truncate(int file, std::uint64_t size) noexcept {
  const ACCESS_MASK rights = access_of(file).value_or(0U) & (FILE_WRITE_DATA | FILE_APPEND_DATA);
  if (size > INT64_MAX || rights == 0) return std::errc::invalid_argument;
  const result<descriptor> other = rights == FILE_APPEND_DATA ? reopen(file, GENERIC_WRITE) : descriptor{};
  if (!other) return other.error();
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  const int writable = rights == FILE_APPEND_DATA ? other->native() : file;
  return check("ftruncate", [&] { return set_info(writable, FileEndOfFileInfo, end); });
}

/// A new file is read-only unless its owner may write it, and private unless others may do anything.
inline result<descriptor> open(const std::string& path, int flags, unsigned permissions = 0666) noexcept {
  const auto has = [flags](int flag) { return (flags & flag) != 0; };
  open_request how{.access = has(O_WRONLY) ? 0U : FILE_GENERIC_READ};
  if (has(O_WRONLY | O_RDWR)) {
    // Without the right to write anywhere, each write goes to the end.
    how.access |= FILE_GENERIC_WRITE & ~ACCESS_MASK{has(O_APPEND) ? FILE_WRITE_DATA : 0U};
    how.options = FILE_NON_DIRECTORY_FILE;
  }
  if (has(O_CREAT)) {
    how.disposition = has(O_EXCL) ? FILE_CREATE : FILE_OPEN_IF;
    how.last = has(O_EXCL) ? links::keep : links::follow;
    how.permissions = permissions;
  }
  result<descriptor> opened = open_file("open", path, how);
  // The system's own way of emptying a file refuses a hidden one.
  if (opened && has(O_TRUNC) && status(opened->native()).value_or(file_status{}).size != 0)
    if (const result<> emptied = truncate(opened->native(), 0); !emptied) return emptied.error();
  return opened;
}

/// The descriptor is gone whatever the result.
inline result<> close(descriptor file) noexcept {
  const BOOL closed = ::CloseHandle(as_handle(file.release()));
  const DWORD code = ::GetLastError();
  return check("close", [=] { return ::SetLastError(code), closed; });
}

/// Makes a ReadFile or WriteFile, whose end of input is no error.
result<std::size_t> transfer_file(std::string_view name, int file, std::size_t bytes,
                                  std::invocable<DWORD, DWORD*> auto call) noexcept {
  result<std::size_t> moved = transfer(name, bytes, [&](std::size_t most) {
    DWORD count = 0;
    const bool done = call(static_cast<DWORD>(most), &count) || ::GetLastError() == ERROR_HANDLE_EOF ||
                      ::GetLastError() == ERROR_MORE_DATA;
    return done ? static_cast<std::ptrdiff_t>(count) : -1;
  });
  if (moved) return moved;
  if (status(file).value_or(file_status{}).is_directory()) return std::errc::is_a_directory;
  return moved.error() == std::errc::permission_denied ? std::errc::bad_file_descriptor : std::move(moved);
}

/// The same at an offset, leaving the file's position as it was.
result<std::size_t> transfer_at(std::string_view name, int file, std::uint64_t offset, std::size_t bytes,
                                std::invocable<DWORD, DWORD*, OVERLAPPED*> auto call) noexcept {
  if (offset > INT64_MAX) return std::errc::invalid_argument;  // the largest means the end
  LARGE_INTEGER position{};
  if (::GetFileType(as_handle(file)) == FILE_TYPE_PIPE) return std::errc::invalid_seek;
  const bool has_position = ::SetFilePointerEx(as_handle(file), {}, &position, FILE_CURRENT) != 0;
  result<std::size_t> moved = transfer_file(name, file, bytes, [&](DWORD most, DWORD* count) {
    OVERLAPPED at{};
    at.Offset = static_cast<DWORD>(offset);
    at.OffsetHigh = static_cast<DWORD>(offset >> 32U);
    return call(most, count, &at);
  });
  if (has_position) ::SetFilePointerEx(as_handle(file), position, nullptr, FILE_BEGIN);
  return moved;
}

inline result<std::size_t> read_at(int file, std::uint64_t offset, std::span<char> into) noexcept {
  return transfer_at("pread", file, offset, into.size(), [=](DWORD most, DWORD* count, OVERLAPPED* at) {
    return ::ReadFile(as_handle(file), into.data(), most, count, at);
  });
}

inline result<std::size_t> write_at(int file, std::uint64_t offset, std::string_view bytes) noexcept {
  return transfer_at("pwrite", file, offset, bytes.size(), [=](DWORD most, DWORD* count, OVERLAPPED* at) {
    return ::WriteFile(as_handle(file), bytes.data(), most, count, at);
  });
}

inline result<std::size_t> read_blocking(int file, std::span<char> into) noexcept {
  if (is_terminal(file)) return read_console(file, into);
  for (;;) {
    result<std::size_t> got =
        transfer_file("blocking read", file, into.size(), [=](DWORD most, DWORD* count) {
          return ::ReadFile(as_handle(file), into.data(), most, count, nullptr);
        });
    if (!got) return got.error() == std::errc::broken_pipe ? 0U : std::move(got);
    // An empty write to a pipe is not its end.
    if (*got != 0 || into.empty() || ::GetFileType(as_handle(file)) != FILE_TYPE_PIPE || !is_named_pipe(file))
      return got;
  }
}

inline result<std::size_t> write_blocking(int file, std::string_view bytes) noexcept {
  if (is_terminal(file)) return write_console(file, bytes);
  if (::GetFileType(as_handle(file)) == FILE_TYPE_PIPE) {  // which may be overlapped
    overlapped_call call;
    if (const result<> begun = call.write(file, bytes); !begun) return begun.error();
    if (call.under_way()) ::WaitForSingleObject(call.event(), INFINITE);
    return call.finish();
  }
  return transfer_file("blocking write", file, bytes.size(), [=](DWORD most, DWORD* count) {
    return ::WriteFile(as_handle(file), bytes.data(), most, count, nullptr);
  });
}

inline result<std::size_t> copy_some(int /*from*/, int /*to*/) noexcept {
  return std::errc::function_not_supported;
}

inline result<> sync(int file) noexcept {
  return check("fsync", [=] { return ::FlushFileBuffers(as_handle(file)); });
}

inline result<descriptor> open_directory_to_sync(const std::string& path) noexcept {
  return open_file("open", path, {.access = FILE_ADD_FILE, .options = FILE_DIRECTORY_FILE});
}

/// After a failure: whether the file system merely lacks what was asked of it.
inline bool was_unknown_request() noexcept {
  const DWORD code = ::GetLastError();
  return code == ERROR_INVALID_FUNCTION || code == ERROR_INVALID_PARAMETER || code == ERROR_NOT_SUPPORTED ||
         code == ERROR_CALL_NOT_IMPLEMENTED;
}

/// A share cannot be asked to.
inline result<> sync_directory(int directory) noexcept {
  return check("fsync",
               [=] { return ::FlushFileBuffers(as_handle(directory)) != 0 || was_unknown_request(); });
}

inline bool set_read_only(int file, bool wanted) noexcept {
  FILE_BASIC_INFO found{};
  if (!get_info(file, FileBasicInfo, found)) return false;
  FILE_BASIC_INFO changed{};  // a time of zero is left alone
  changed.FileAttributes = (found.FileAttributes & ~DWORD{FILE_ATTRIBUTE_READONLY}) |
                           (wanted ? FILE_ATTRIBUTE_READONLY : FILE_ATTRIBUTE_NORMAL);
  return set_info(file, FileBasicInfo, changed);
}

/// Gives `file` the access list of another, if that may be done, and makes it read-only if the other is.
inline result<> copy_access(int file, const std::string& model_path, const file_status& model) noexcept {
  const result<descriptor> from = open_file("fchown", model_path, {.access = READ_CONTROL});
  const result<descriptor> to =
      open_native("fchown", [=] { return ::ReOpenFile(as_handle(file), WRITE_DAC, share_all, 0); });
  const result<> copied = detail::capture([&] {
    std::vector<DWORD> list(65536 / sizeof(DWORD) + 64);  // the longest there is, and its header
    auto bytes = static_cast<DWORD>(list.size() * sizeof(DWORD));
    if (from && to &&
        ::GetKernelObjectSecurity(as_handle(*from), DACL_SECURITY_INFORMATION, list.data(), bytes, &bytes) !=
            0)
      ::SetKernelObjectSecurity(as_handle(*to), DACL_SECURITY_INFORMATION, list.data());
  });
  if (!copied || (model.permissions & 0200U) != 0) return copied;
  return check("fchmod", [=] { return set_read_only(file, true); });
}

/// A hint, for which Windows has no use.
inline void prefer_huge_pages(std::span<char> /*memory*/) noexcept {}

}  // namespace rondo::inline RONDO_ABI::os
