#pragma once

// Files, their streams and their watchers.

#include <string>
#include <string_view>
#include <utility>

#include <rondo/fs.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

namespace fs = rondo::fs;

inline promise<> use_files(scene& s, rondo::scope& life) {
  const rondo::loop_ref loop = life;
  const std::string path = s.new_path();
  const std::string_view bytes = some_bytes(s).substr(0, 5000);
  co_await fs::write_file(loop, path, bytes);
  s.make_mischief();
  const fs::file file = co_await fs::open(loop, path, fs::open_mode::append);
  promise<> writing = fs::write(loop, file, "!");
  promise<> closing = fs::close(loop, file);
  s.make_mischief();
  co_await rondo::all(std::move(writing), std::move(closing));
  const std::string found = co_await fs::read_file(loop, path);
  s.check_playing();
  s.check(found == std::string{bytes} + '!', "a file has the wrong bytes");
  co_await fs::remove_all(loop, path);
}

inline void files(scene& s) { s.await(use_files(s, s.life())); }

// Each operation waits for its turn behind the one before, which may be cancelled.
inline void file_callbacks(scene& s) {
  const std::string_view bytes = some_bytes(s).substr(0, 5000);
  const fs::file file = fs::open_sync(s.new_path(), fs::open_mode::update).value();
  const auto expect_success = [&s] {
    s.add_goal();
    return s.cue([&s](const result<>& outcome) { outcome ? s.reach_goal() : s.fail(outcome.error()); });
  };
  const auto check = [&s, bytes](const std::string& found) {
    s.check_if_calm(found == bytes, "a read overtook a write");
  };
  allow_cancel(s, fs::write(s.life(), file, bytes, expect_success()));
  allow_cancel(s, fs::read_at(s.life(), file, 0, bytes.size(), expect_value<std::string>(s, check)));
  allow_cancel(s, fs::close(s.life(), file, expect_success()));
}

inline void file_streams(scene& s) {
  const std::string& path = s.keep(s.new_path());
  const std::string_view bytes = some_bytes(s);
  const watched_stream out{s, fs::open_write_stream(s.life(), path).value()};
  pour(s, out, bytes,
       [&s, &path, bytes] { expect_bytes(s, {s, fs::open_read_stream(s.life(), path).value()}, bytes); });
}

inline void file_watchers(scene& s) {
  const std::string folder = s.new_path();
  fs::make_directory_sync(folder).value();
  const fs::watcher watcher = fs::watch(s.life(), folder).value();
  s.on<event::change>(watcher, s.watch(watcher), [watcher](const event::change& change) {
    if (change.name == "last") watcher.close();
  });
  for (const char* name : {"/first", "/last"}) fs::write_file_sync(folder + name, "x").value();
}

}  // namespace stress
