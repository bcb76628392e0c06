// The kernel's own copy, on the calling thread.

#include <fcntl.h>
#include <unistd.h>

#include "benchmarks/io/fs/huge_file.hpp"

namespace bench::huge_file {
namespace {

struct no_loop {
  static void run() {}
};

void copy(const pass& over) {
  const int from = ::open(over.from.c_str(), O_RDONLY | O_CLOEXEC);
  const int to = ::open(over.to.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  while (::copy_file_range(from, nullptr, to, nullptr, source().size(), 0) > 0) continue;
  ::close(to);
  ::close(from);
}

void run(trial& trial) {
  no_loop none;
  pass over;
  over.time(trial, [&] { copy(over); }, none);
}

const contender entered{no_library, {{copied, run}}};

}  // namespace
}  // namespace bench::huge_file
