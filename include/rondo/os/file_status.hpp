#pragma once

#include <cstdint>
#include <string>

#include <rondo/base/chrono.hpp>
#include <rondo/base/config.hpp>

// What every system says of files. These are plain values.
namespace rondo::inline RONDO_ABI::os {

enum class file_type : unsigned char {
  regular,
  directory,
  symlink,
  fifo,
  socket,
  character_device,
  block_device,
  other
};

struct file_status {
  using time_point = std::chrono::sys_time<std::chrono::nanoseconds>;

  file_type type = file_type::other;
  unsigned permissions = 0;  // as `chmod` takes them
  std::uint64_t size = 0;
  std::uint64_t links = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint32_t user = 0;
  std::uint32_t group = 0;
  time_point accessed{};
  time_point modified{};
  time_point changed{};  // its content or its status

  [[nodiscard]] bool is_file() const noexcept { return type == file_type::regular; }
  [[nodiscard]] bool is_directory() const noexcept { return type == file_type::directory; }
  [[nodiscard]] bool is_same_file(const file_status& other) const noexcept {
    return device == other.device && inode == other.inode;
  }
};

struct directory_entry {
  std::string name;
  file_type type = file_type::other;  // of the entry itself: a link is not followed

  bool operator==(const directory_entry&) const = default;
};

enum class links : bool { keep, follow };

/// The system would stop at a zero, and act on another file.
inline bool holds_zero(const std::string& path) noexcept { return path.find('\0') != std::string::npos; }

}  // namespace rondo::inline RONDO_ABI::os
