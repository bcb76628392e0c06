#pragma once

#include <rondo/os/change_record.hpp>
#include <rondo/os/system.hpp>

#if RONDO_OS_LINUX
#include <rondo/os/posix/inotify.hpp>
#elif RONDO_OS_WINDOWS
#include <rondo/os/windows/directory_feed.hpp>
#else
#include <rondo/os/posix/scanning_feed.hpp>
#endif

// A `change_feed` brings news of changes in directories.
//
//   open()                A new feed.
//   native()              A descriptor that is readable when there may be news.
//   add(directory, only)  The number of a watch on the entry `only` at least, or with none on all.
//   remove(number)        Ends it, however often it was added.
//   read(found)           Calls `found` with each `change_record`, whose name lasts until the next read.
namespace rondo::inline RONDO_ABI::os {

#if RONDO_OS_LINUX
using change_feed = inotify_feed;
#elif RONDO_OS_WINDOWS
using change_feed = directory_feed;
#else
using change_feed = scanning_feed;
#endif

}  // namespace rondo::inline RONDO_ABI::os
