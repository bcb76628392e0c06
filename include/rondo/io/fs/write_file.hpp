#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/async/styles.hpp>
#include <rondo/base/chrono.hpp>
#include <rondo/io/fs/blocking_file.hpp>
#include <rondo/os/path.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

/// A file that is to get new content. It is opened with the old content still in it.
class output_file {
 public:
  explicit output_file(std::string path) noexcept : path_(std::move(path)) {}
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  /// Removes a file that `open` created, unless it is to be kept.
  ~output_file() {
    if (created_) (void)os::unlink(path_);
  }

  result<blocking_file> open(fs::create_options options) noexcept {
    if (!options.exclusive) {
      result<blocking_file> existing = blocking_file::open(path_, O_WRONLY);
      if (existing || existing.error() != std::errc::no_such_file_or_directory) return existing;
    }
    result<os::descriptor> made = os::open(path_, O_WRONLY | O_CREAT | O_EXCL, options.permissions);
    created_ = made.has_value();
    if (made || options.exclusive || made.error() != std::errc::file_exists)
      return blocking_file::adopt(std::move(made));
    // Someone else was quicker, or it is a link to a file that is yet to be.
    return blocking_file::open(path_, O_WRONLY | O_CREAT, options);
  }

  void keep() noexcept { created_ = false; }

 private:
  std::string path_;
  bool created_ = false;
};

/// Writes the part that needs new room first, so that a full disk is met before any old byte is lost.
inline result<> overwrite(const blocking_file& file, std::string_view bytes) noexcept {
  if (!file.at_first.is_file()) return file.write(bytes);
  const std::uint64_t old_size = file.at_first.size;
  const auto overlap = static_cast<std::size_t>(std::min<std::uint64_t>(old_size, bytes.size()));
  std::string_view head = bytes.substr(0, overlap);
  std::string_view tail = bytes.substr(overlap);
  // Files in /proc claim to be empty, and some take no offset.
  result<> written = file.write(tail, overlap != 0 ? file_offset{overlap} : file_offset{});
  if (written) written = file.write(head);
  if (written) return old_size > bytes.size() ? os::truncate(file.native(), bytes.size()) : result<>{};
  const std::size_t replaced = overlap - head.size();
  (void)os::truncate(file.native(), replaced != 0 ? replaced : old_size);  // never a mixture of old and new
  return written;
}

inline result<> copy_content(const blocking_file& from, const blocking_file& to) {
  // The kernel stops short for many reasons: /proc, a pipe, two file systems. Plain transfers finish the
  // work, or meet the real error again.
  while (os::copy_some(from.native(), to.native()).value_or(0U) != 0) continue;
  std::string buffer(std::size_t{128} << 10U, '\0');
  for (;;) {
    const result<std::size_t> count = from.read_some(buffer);
    if (!count) return count.error();
    if (*count == 0) return {};
    std::string_view bytes{buffer.data(), *count};
    if (result<> written = to.write(bytes); !written) return written;
  }
}

inline result<> copy_file(const std::string& from, const std::string& to, bool exclusive) {
  const result<blocking_file> source = blocking_file::open(from, O_RDONLY);
  if (!source) return source.error();
  if (source->at_first.is_directory()) return std::errc::is_a_directory;
  output_file output{to};
  result<blocking_file> copy = output.open({exclusive, source->at_first.permissions & 0777U});
  if (!copy) return copy.error();
  if (copy->at_first.is_same_file(source->at_first))
    return error{std::errc::invalid_argument}.because("both paths name the same file");
  result<> done = copy->at_first.size != 0 ? os::truncate(copy->native(), 0) : result<>{};
  if (done) done = copy_content(*source, *copy);
  if (done) done = copy->close();
  if (done) output.keep();
  return done;
}

/// Fills `draft`, makes it like the file that it is to replace, if any, and puts it on the disk.
inline result<> prepare_draft(blocking_file& draft, std::string_view bytes, const std::string& old_path,
                              const result<fs::file_status>& old) noexcept {
  result<> done = draft.write(bytes);
  if (done && old) done = os::copy_access(draft.native(), old_path, *old);
  if (done) done = os::sync(draft.native());
  return done ? draft.close() : done;
}

inline result<> replace_file(const std::string& named, std::string_view bytes, unsigned permissions) {
  const result<fs::file_status> old = os::status(named, os::links::follow);
  if (!old && old.error() != std::errc::no_such_file_or_directory) return old.error();
  if (old && !old->is_file()) return error{std::errc::invalid_argument}.because("it is not a regular file");
  const result<std::string> path = old ? os::real_path(named) : named;
  if (!path) return path.error();
  const split_path parts{*path};
  const result<os::descriptor> folder = os::open_directory_to_sync(parts.directory());
  if (!folder) return folder.error();

  for (auto number = std::chrono::steady_clock::now().time_since_epoch().count();; ++number) {
    const std::string draft_path = std::string{parts.before} + ".rondo-" + std::to_string(number);
    output_file output{draft_path};
    result<blocking_file> draft = output.open({.exclusive = true, .permissions = old ? 0600U : permissions});
    if (!draft && draft.error() == std::errc::file_exists) continue;
    result<> done = draft ? prepare_draft(*draft, bytes, *path, old) : draft.error();
    if (done) done = os::rename(draft_path, *path);
    if (!done) return done;
    output.keep();
    return os::sync_directory(folder->native());
  }
}

}  // namespace detail

namespace fs {

/// Gives a file new content in place, creating it if need be. If there is no room for the file to grow it
/// keeps its old content, and one that this call created is removed.
inline result<> write_file_sync(const path_name& path, std::string_view bytes, create_options options = {}) {
  detail::output_file output{path.text()};
  result<detail::blocking_file> file = output.open(options);
  if (!file) return file.error().during("open", path.text());
  if (result<> written = detail::overwrite(*file, bytes); !written)
    return detail::with_path(written, "write", path);
  if (result<> closed = file->close(); !closed) return detail::with_path(closed, "close", path);
  output.keep();
  return {};
}
inline constexpr styles_with_options<write_file_sync> write_file;

/// Adds to the end of a file, creating it if need be. An error may leave the first of the bytes there.
inline result<> append_file_sync(const path_name& path, std::string_view bytes, create_options options = {}) {
  result<detail::blocking_file> file =
      detail::blocking_file::open(path.text(), O_WRONLY | O_CREAT | O_APPEND, options);
  if (!file) return file.error().during("open", path.text());
  if (result<> written = file->write(bytes); !written) return detail::with_path(written, "write", path);
  return detail::with_path(file->close(), "close", path);
}
inline constexpr styles_with_options<append_file_sync> append_file;

struct replace_options {
  unsigned permissions = 0666;  // if there is no old file to take them from; less the umask
};

/// Writes a new file beside the old, puts it on the disk, and renames it. Whatever happens, a power cut too,
/// the path has all of the old content or all of the new.
inline result<> replace_file_sync(const path_name& path, std::string_view bytes,
                                  replace_options options = {}) {
  return detail::with_path(detail::replace_file(path.text(), bytes, options.permissions), "replace", path);
}
inline constexpr styles_with_options<replace_file_sync> replace_file;

struct copy_options {
  bool exclusive = false;  // fail with `std::errc::file_exists` if the new path is taken
};

/// A new file gets the permissions of `from`, less the umask, and is removed if the copy fails.
inline result<> copy_file_sync(const path_name& from, const path_name& to, copy_options options = {}) {
  return detail::with_path(detail::copy_file(from.text(), to.text(), options.exclusive), "copy", from, to);
}
inline constexpr styles_with_options<copy_file_sync> copy_file;

}  // namespace fs
}  // namespace rondo::inline RONDO_ABI
