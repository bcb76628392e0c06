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

#include <rondo/io/fs/path_name.hpp>
#include <rondo/os/file.hpp>
#include <rondo/os/transfer.hpp>

namespace rondo::inline RONDO_ABI {
namespace fs {

using os::file_status;
using os::file_type;

/// For the calls that may create a file.
struct create_options {
  bool exclusive = false;       // fail with `std::errc::file_exists` if the path is taken
  unsigned permissions = 0666;  // of a new file, less the process's umask
};

}  // namespace fs

namespace detail {

/// Empty for the file's current position.
using file_offset = std::optional<std::uint64_t>;

/// An open file, with transfers that go on after a short count. Its errors are bare.
struct blocking_file {
  static result<blocking_file> adopt(result<os::descriptor> opened) noexcept {
    if (!opened) return opened.error();
    const result<fs::file_status> found = os::status(opened->native());
    if (!found) return found.error();
    return blocking_file{*std::move(opened), *found};
  }

  static result<blocking_file> open(const std::string& path, int flags,
                                    fs::create_options options = {}) noexcept {
    const bool exclusive = options.exclusive && (flags & O_CREAT) != 0;
    return adopt(os::open(path, flags | (exclusive ? O_EXCL : 0), options.permissions));
  }

  [[nodiscard]] int native() const noexcept { return descriptor.native(); }

  /// False where a read may wait for ever, so that what has come should be handed over at once.
  [[nodiscard]] bool is_storage() const noexcept {
    return at_first.is_file() || at_first.type == fs::file_type::block_device;
  }

  result<std::size_t> read_some(std::span<char> into, file_offset offset = {}) const noexcept {
    return offset ? os::read_at(native(), *offset, into) : os::read_blocking(native(), into);
  }

  /// Reads `limit` bytes, or to the end, or until `enough(count)`. It sets memory aside for `expected` bytes.
  result<std::string> read(std::size_t limit, std::size_t expected, file_offset offset,
                           std::predicate<std::size_t> auto enough) const {
    // Where a string zeroes what it grows by, steps that stay in the cache make that cheap.
    constexpr std::size_t step = std::size_t{256} << 10U;
    std::string text;
    text.reserve(expected);
    os::prefer_huge_pages({text.data(), expected});
    while (text.size() < limit) {
      const std::size_t filled = text.size();
      const std::size_t wanted =
          filled < expected ? expected - filled : std::clamp<std::size_t>(filled, 4096, step / 4);
      const result<std::size_t> count = read_onto(text, (std::min)({wanted, step, limit - filled}), offset);
      if (!count) return count.error();
      if (offset) *offset += *count;
      if (*count == 0 || enough(text.size())) break;
    }
    return text;
  }

  /// Writes all of `bytes`. After an error they are those that were not written.
  result<> write(std::string_view& bytes, file_offset offset = {}) const noexcept {
    while (!bytes.empty()) {
      const result<std::size_t> count = write_some(bytes, offset);
      if (!count) return count.error();
      if (*count == 0) return std::errc::io_error;  // a device that takes nothing would be asked for ever
      bytes.remove_prefix(*count);
      if (offset) *offset += *count;
    }
    return {};
  }

  result<> close() noexcept { return os::close(std::move(descriptor)); }

  os::descriptor descriptor;
  fs::file_status at_first;  // when it was opened

 private:
  /// One read of at most `most` bytes, onto the end of `text`.
  result<std::size_t> read_onto(std::string& text, std::size_t most, file_offset offset) const {
    const std::size_t filled = text.size();
    result<std::size_t> count = 0U;
    const auto fill = [&](char* data, std::size_t /*size*/) {
      count = read_some({data + filled, most}, offset);
      return filled + count.value_or(0U);
    };
#ifdef __cpp_lib_string_resize_and_overwrite
    text.resize_and_overwrite(filled + most, fill);
#else
    text.resize(filled + most);
    text.resize(fill(text.data(), text.size()));
#endif
    return count;
  }

  result<std::size_t> write_some(std::string_view bytes, file_offset offset) const noexcept {
    if (offset) return os::write_at(native(), *offset, bytes);
    return os::pipes_tell_of_room && at_first.type == fs::file_type::fifo
               ? os::write_quietly(native(), bytes)
               : os::write_blocking(native(), bytes);
  }
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
