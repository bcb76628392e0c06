// Links, permissions, FIFOs and devices, as POSIX has them.

#include <csignal>
#include <filesystem>
#include <string>
#include <thread>

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rondo/fs.hpp>

#include "tests/io/fs/helpers.hpp"
#include "tests/support/errors.hpp"

namespace {

namespace fs = rondo::fs;
namespace stdfs = std::filesystem;
using fs::open_mode;
using rondo::result;
using std::errc;
using support::content_of;
using support::error_of;
using support::message_of;
using support::put;
using support::random_bytes;

/// While it lives the process has no more rights than any user.
class unprivileged {
 public:
  unprivileged() : possible_(user_ != 0 || ::seteuid(nobody) == 0) {}
  unprivileged(const unprivileged&) = delete;
  unprivileged& operator=(const unprivileged&) = delete;
  ~unprivileged() { EXPECT_EQ(::seteuid(user_), 0); }
  explicit operator bool() const { return possible_; }

 private:
  static constexpr uid_t nobody = 65534;
  uid_t user_ = ::geteuid();
  bool possible_;
};

struct PosixFiles : support::files_test {
  PosixFiles() { ::umask(022); }

  static unsigned permissions_of(const std::string& name) {
    return static_cast<unsigned>(stdfs::status(name).permissions());
  }
};

#if RONDO_OS_LINUX
TEST_F(PosixFiles, AFileThatClaimsToBeEmptyIsReadAndCopied) {
  ASSERT_TRUE(fs::copy_file_sync("/proc/self/status", path));
  for (const std::string& status : {fs::read_file_sync("/proc/self/status").value(), content_of(path)})
    EXPECT_TRUE(status.starts_with("Name:") && status.ends_with('\n')) << status;
}
#endif

TEST_F(PosixFiles, APipeIsWrittenAndReadToItsEnd) {
  const std::string bytes = random_bytes(300'000);
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const std::jthread writer{[&] { EXPECT_TRUE(fs::write_file_sync(path, bytes)); }};
  EXPECT_TRUE(fs::read_file_sync(path).value() == bytes);
}

TEST_F(PosixFiles, APipeWhoseReaderHasGoneIsAnErrorAndNoSignal) {
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const std::jthread reader{[&] { EXPECT_EQ(fs::read_sync(open(open_mode::read), 1).value(), "x"); }};
  EXPECT_EQ(error_of(fs::write_file_sync(path, std::string(2U << 20U, 'x'))), errc::broken_pipe);
}

TEST_F(PosixFiles, WhatIsForbiddenIsAnError) {
  stdfs::create_directories(other + "/inner");
  stdfs::permissions(other, stdfs::perms::none);
  if (const unprivileged as_a_user{}) {
    EXPECT_EQ(error_of(fs::read_file_sync(other + "/inner")), errc::permission_denied);
    EXPECT_EQ(error_of(fs::exists_sync(other + "/inner")), errc::permission_denied);
    EXPECT_EQ(error_of(fs::remove_all_sync(other)), errc::permission_denied);
  }
  stdfs::permissions(other, stdfs::perms::all);
}

TEST_F(PosixFiles, WritingKeepsLinksAndPermissionsAndHeedsItsOptions) {
  stdfs::create_symlink("file", other);
  ASSERT_TRUE(fs::write_file_sync(other, "through a dangling link", {.permissions = 0640}));
  stdfs::create_hard_link(path, folder / "twin");
  ASSERT_TRUE(fs::write_file_sync(other, "one") && fs::append_file_sync(other, " two"));
  EXPECT_EQ(content_of(folder / "twin"), "one two");
  EXPECT_EQ(permissions_of(path), 0640U);
  EXPECT_EQ(error_of(fs::write_file_sync(path, "no", {.exclusive = true})), errc::file_exists);
  EXPECT_EQ(error_of(fs::append_file_sync(path, "no", {.exclusive = true})), errc::file_exists);
  EXPECT_EQ(error_of(fs::copy_file_sync("/dev/null", path, {.exclusive = true})), errc::file_exists);
  EXPECT_EQ(content_of(path), "one two");

  ASSERT_TRUE(fs::replace_file_sync(other, "new"));
  EXPECT_EQ(content_of(path) + ", " + content_of(folder / "twin"), "new, one two");
  EXPECT_EQ(permissions_of(path), 0640U);
  EXPECT_TRUE(stdfs::is_symlink(other));
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_EQ(error_of(fs::replace_file_sync(folder / "pipe", "")), errc::invalid_argument);
  EXPECT_EQ(names(), "file other pipe twin");
}

TEST_F(PosixFiles, ACopyGetsThePermissionsAndNeverHarmsItsSource) {
  ASSERT_TRUE(fs::write_file_sync(path, "text", {.permissions = 0750}) && fs::copy_file_sync(path, other));
  EXPECT_EQ(permissions_of(other), 0750U);
  stdfs::create_hard_link(path, folder / "hard");
  stdfs::create_symlink(path, folder / "soft");
  for (const std::string& same : {path, folder / "hard", folder / "soft"})
    EXPECT_EQ(message_of(fs::copy_file_sync(path, same)),
              "copy '" + path + "': both paths name the same file (to '" + same + "')");
  EXPECT_EQ(error_of(fs::copy_file_sync(folder.path(), path)), errc::is_a_directory);
  EXPECT_EQ(content_of(path), "text");
}

TEST_F(PosixFiles, NamesAreLinkedExaminedRenamedAndRemoved) {
  put(path, "12345");
  const timespec times[] = {{1, 2}, {3, 4}};
  ASSERT_EQ(::utimensat(AT_FDCWD, path.c_str(), times, 0), 0);
  const std::string soft = folder / "soft";
  ASSERT_TRUE(fs::link_sync(path, other) && fs::symlink_sync("./file", soft));
  const fs::file_status found = fs::stat_sync(soft).value();
  EXPECT_TRUE(found.is_file() && found.size == 5 && found.links == 2 && found.permissions == 0644);
  EXPECT_TRUE(found.user == ::geteuid() && found.is_same_file(fs::stat_sync(other).value()));
  EXPECT_EQ(found.accessed.time_since_epoch().count(), 1'000'000'002);
  EXPECT_EQ(found.modified.time_since_epoch().count(), 3'000'000'004);
  EXPECT_EQ(fs::lstat_sync(soft).value().type, fs::file_type::symlink);
  EXPECT_EQ(fs::stat_sync("/dev/null").value().type, fs::file_type::character_device);
  EXPECT_EQ(fs::read_link_sync(soft).value(), "./file");
  EXPECT_EQ(fs::real_path_sync(soft).value(), stdfs::canonical(path).string());
  EXPECT_TRUE(fs::exists_sync(soft).value());
  EXPECT_FALSE(fs::exists_sync(path + "/below").value());

  ASSERT_TRUE(fs::rename_sync(path, folder / "moved"));
  EXPECT_FALSE(fs::exists_sync(soft).value());
  EXPECT_TRUE(fs::remove_sync(soft) && fs::remove_sync(other));
  EXPECT_FALSE(fs::remove_sync(folder.path()));
  EXPECT_EQ(names(), "moved");
}

TEST_F(PosixFiles, RemoveAllTakesATreeOfAnyShapeAndFollowsNoLink) {
  stdfs::create_directory(other);
  put(other + "/precious", "kept");
  stdfs::create_directories(path + "/wide");
  stdfs::create_directory_symlink(other, path + "/link");
  stdfs::create_directory_symlink(other, folder / "link");
  for (int index = 0; index < 400; ++index)
    put(path + "/wide/" + std::string(200, 'x') + std::to_string(index), "");
  for (int depth = 0; depth < 30; ++depth) {  // until its paths are longer than the system takes
    stdfs::create_directory(folder / "top");
    stdfs::rename(path, folder / "top/" + std::string(200, 'd'));
    stdfs::rename(folder / "top", path);
  }
  for (const std::string& refused :
       {other + "/.", path + "/" + std::string(200, 'd') + "/../", std::string{}})
    EXPECT_EQ(error_of(fs::remove_all_sync(refused)), errc::invalid_argument);
  EXPECT_TRUE(fs::remove_all_sync(folder / "link/") && fs::remove_all_sync(path) &&
              fs::remove_all_sync(path));
  EXPECT_EQ(names() + ": " + content_of(other + "/precious"), "other: kept");
}

// A limit on the size of files makes the kernel itself write short and then fail, as a full disk does.
TEST_F(PosixFiles, WithNoRoomHalfWayTheOldFileIsWholeAndNoNewOneIsLeft) {
  const std::string bytes = random_bytes(20'000);
  put(path, "old");
  put(folder / "large", bytes);
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{10'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &tight), 0);
  const result<> outcomes[] = {fs::write_file_sync(path, bytes), fs::replace_file_sync(path, bytes),
                               fs::write_file_sync(other, bytes),
                               fs::copy_file_sync(folder / "large", other)};
  ::setrlimit(RLIMIT_FSIZE, &before);
  (void)std::signal(SIGXFSZ, handler);
  for (const result<>& each : outcomes) EXPECT_EQ(error_of(each), errc::file_too_large);
  EXPECT_EQ(names() + ": " + content_of(path), "file large: old");
}

TEST_F(PosixFiles, AFullDeviceIsAnError) {
  EXPECT_EQ(message_of(fs::write_file_sync("/dev/full", "x")), "write '/dev/full': No space left on device");
}

TEST_F(PosixFiles, DirectoriesGetTheirPermissionsAndListLinksAsLinks) {
  ASSERT_TRUE(fs::make_directories_sync(other + "/a", {.permissions = 0700}));
  EXPECT_EQ(permissions_of(other + "/a"), 0700U);
  EXPECT_EQ(permissions_of(fs::make_temporary_directory_sync(other + "/new-").value()), 0700U);
  stdfs::create_symlink(other, path);
  EXPECT_EQ(fs::list_directory_sync(folder.path()).value().front().type, fs::file_type::symlink);
}

}  // namespace
