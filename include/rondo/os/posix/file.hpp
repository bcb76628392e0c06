#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rondo/base/chrono.hpp>
#include <rondo/os/file_status.hpp>
#include <rondo/os/posix/descriptor.hpp>
#include <rondo/os/system.hpp>

// On 32-bit targets glibc's plain names stop at 2 GiB, unless the whole program is built with a macro.
#ifdef __GLIBC__
#define RONDO_LARGE(name) name##64
#else
#define RONDO_LARGE(name) name
#endif

// Open files. These calls may block.
namespace rondo::inline RONDO_ABI::os {

/// In the place of an open directory, for a path that is relative to none.
inline constexpr int no_directory = AT_FDCWD;
/// A flag of `open`.
inline constexpr int never_waiting = O_NONBLOCK;
/// Whether `read_at` may run beside another on the same file.
inline constexpr bool reads_side_by_side = true;
/// Whether a pipe can be waited for and then written, as a socket can.
inline constexpr bool pipes_tell_of_room = true;

using native_status = struct RONDO_LARGE(stat);
using native_offset = decltype(native_status::st_size);
static_assert(sizeof(native_offset) == 8, "rondo: files need 64-bit offsets; define _FILE_OFFSET_BITS=64");

constexpr file_type type_of(unsigned mode) noexcept {
  if (S_ISREG(mode)) return file_type::regular;
  if (S_ISDIR(mode)) return file_type::directory;
  if (S_ISLNK(mode)) return file_type::symlink;
  if (S_ISFIFO(mode)) return file_type::fifo;
  if (S_ISSOCK(mode)) return file_type::socket;
  if (S_ISCHR(mode)) return file_type::character_device;
  return S_ISBLK(mode) ? file_type::block_device : file_type::other;
}

/// A file can bear any date. One that nanoseconds cannot count becomes the nearest that they can.
constexpr file_status::time_point time_of(timespec time) noexcept {
  constexpr std::int64_t second = 1'000'000'000;
  constexpr std::int64_t most = (std::numeric_limits<std::int64_t>::max)() / second - 1;
  return file_status::time_point{
      std::chrono::nanoseconds{std::clamp<std::int64_t>(time.tv_sec, -most, most) * second + time.tv_nsec}};
}

result<file_status> status_by(std::string_view name, std::invocable<native_status*> auto call) noexcept {
  native_status found{};
  if (const result<> done = perform(name, [&] { return call(&found); }); !done) return done.error();
#if RONDO_OS_APPLE
  const timespec times[] = {found.st_atimespec, found.st_mtimespec, found.st_ctimespec};
#else
  const timespec times[] = {found.st_atim, found.st_mtim, found.st_ctim};
#endif
  return file_status{.type = type_of(found.st_mode),
                     .permissions = found.st_mode & 07777U,
                     .size = static_cast<std::uint64_t>(found.st_size),
                     .links = found.st_nlink,
                     .device = static_cast<std::uint64_t>(found.st_dev),
                     .inode = found.st_ino,
                     .user = found.st_uid,
                     .group = found.st_gid,
                     .accessed = time_of(times[0]),
                     .modified = time_of(times[1]),
                     .changed = time_of(times[2])};
}

inline result<file_status> status(int file) noexcept {
  return status_by("fstat", [=](native_status* into) { return RONDO_LARGE(::fstat)(file, into); });
}

inline result<descriptor> open(const std::string& path, int flags, unsigned permissions = 0,
                               int within = AT_FDCWD) noexcept {
  if (holds_zero(path)) return std::errc::invalid_argument;
  return open_with("open", [&] {
    return RONDO_LARGE(::openat)(within, path.c_str(), flags | O_CLOEXEC | O_NOCTTY, permissions);
  });
}

/// Some file systems tell only now that a write has failed. The descriptor is gone whatever the result.
inline result<> close(descriptor file) noexcept {
  const int outcome = ::close(file.release());
  const int number = errno;
  const result<int> closed = attempt("close", [=] { return errno = number, outcome; });
  if (!closed && closed.error() != std::errc::interrupted) return closed.error();
  return {};
}

// An offset past the largest becomes negative, which the system refuses.
inline result<std::size_t> read_at(int file, std::uint64_t offset, std::span<char> into) noexcept {
  return transfer("pread", into.size(), [=](std::size_t most) {
    return RONDO_LARGE(::pread)(file, into.data(), most, static_cast<native_offset>(offset));
  });
}

inline result<std::size_t> write_at(int file, std::uint64_t offset, std::string_view bytes) noexcept {
  return transfer("pwrite", bytes.size(), [=](std::size_t most) {
    return RONDO_LARGE(::pwrite)(file, bytes.data(), most, static_cast<native_offset>(offset));
  });
}

inline result<std::size_t> read_blocking(int file, std::span<char> into) noexcept {
  return transfer("blocking read", into.size(),
                  [=](std::size_t most) { return ::read(file, into.data(), most); });
}

/// Not for pipes, where it could raise SIGPIPE.
inline result<std::size_t> write_blocking(int file, std::string_view bytes) noexcept {
  return transfer("blocking write", bytes.size(),
                  [=](std::size_t most) { return ::write(file, bytes.data(), most); });
}

/// Copies inside the kernel, between the files' positions. Many pairs of files do not allow it.
inline result<std::size_t> copy_some([[maybe_unused]] int from, [[maybe_unused]] int to) noexcept {
#if RONDO_OS_LINUX
  return transfer("copy_file_range", largest_transfer,
                  [=](std::size_t most) { return ::copy_file_range(from, nullptr, to, nullptr, most, 0); });
#else
  return std::errc::function_not_supported;
#endif
}

inline result<> truncate(int file, std::uint64_t size) noexcept {
  return perform("ftruncate",
                 [=] { return RONDO_LARGE(::ftruncate)(file, static_cast<native_offset>(size)); });
}

inline result<> sync(int file) noexcept {
#if RONDO_OS_APPLE
  // Its fsync stops at the drive's cache. Some file systems have nothing more.
  result<> flushed = perform("fsync", [=] { return ::fcntl(file, F_FULLFSYNC); });
  const int number = flushed ? 0 : flushed.error().value();
  if (number != ENOTSUP && number != ENOTTY && number != EINVAL) return flushed;
#endif
  return perform("fsync", [=] { return ::fsync(file); });
}

inline result<descriptor> open_directory_to_sync(const std::string& path) noexcept {
  return open(path, O_RDONLY | O_DIRECTORY);
}

inline result<> sync_directory(int directory) noexcept { return sync(directory); }

/// Gives `file` the owners and permissions of another. Only root may give a file away, and what was meant for
/// another owner or group is then not granted.
inline result<> copy_access(int file, const std::string& /*model_path*/, const file_status& model) noexcept {
  const auto give_to = [&](uid_t user) {
    return perform("fchown", [&] { return ::fchown(file, user, model.group); }).has_value();
  };
  constexpr auto unchanged = static_cast<uid_t>(-1);
  const unsigned granted = give_to(model.user) ? 07777U : give_to(unchanged) ? 0777U : 0707U;
  return perform("fchmod", [&] { return ::fchmod(file, static_cast<mode_t>(model.permissions & granted)); });
}

/// A hint that all of `memory` is about to be written. Page faults are most of the cost of a large read.
inline void prefer_huge_pages([[maybe_unused]] std::span<char> memory) noexcept {
#if RONDO_OS_LINUX
  constexpr std::size_t huge = std::size_t{2} << 20U;
  if (memory.size() < 2 * huge) return;
  memory = memory.subspan(huge - reinterpret_cast<std::uintptr_t>(memory.data()) % huge);
  ::madvise(memory.data(), memory.size() / huge * huge, MADV_HUGEPAGE);
#endif
}

}  // namespace rondo::inline RONDO_ABI::os
