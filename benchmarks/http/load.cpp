#include "benchmarks/http/load.hpp"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <optional>
#include <sstream>
#include <vector>

#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "benchmarks/harness/shell.hpp"
#include "benchmarks/io/net/clients.hpp"

namespace bench::hello {
namespace {

// Debian's nginx is not on a user's PATH, and tools/bazel unpacks one if there is none.
constexpr const char* with_path = R"(PATH="$PATH:/usr/sbin:$PWD/.cache/nginx/usr/sbin"; )";

bool has_program(const std::string& name) {
  const bool found = output_of(with_path + ("command -v " + name)).has_value();
  if (!found) std::fprintf(stderr, "Some HTTP figures are left out: `%s` is not on PATH.\n", name.c_str());
  return found;
}

std::vector<std::size_t> allowed_cpus() {
  cpu_set_t allowed{};
  check(::sched_getaffinity(0, sizeof allowed, &allowed) == 0, "a thread's CPUs can be read");
  std::vector<std::size_t> found;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed)) found.push_back(cpu);
  return found;
}

/// A free port. It stays bound, so that the system gives it to nobody else, but a server may listen on it.
class reserved_port {
 public:
  reserved_port() {
    const int on = 1;
    socklen_t size = sizeof address_;
    check(::setsockopt(holder_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
              ::bind(holder_, native(), size) == 0 && ::getsockname(holder_, native(), &size) == 0,
          "a port is free");
  }
  reserved_port(const reserved_port&) = delete;
  reserved_port& operator=(const reserved_port&) = delete;
  ~reserved_port() { ::close(holder_); }

  [[nodiscard]] int number() const { return ntohs(address_.sin_port); }

  [[nodiscard]] bool is_served() {
    const int probe = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool connected = ::connect(probe, native(), sizeof address_) == 0;
    ::close(probe);
    return connected;
  }

 private:
  sockaddr* native() { return reinterpret_cast<sockaddr*>(&address_); }

  int holder_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_ = sockets::loopback();
};

/// Destroying it kills the process, and removes its folder.
class server_process {
 public:
  server_process(const server& serve, int port, std::size_t cpu) {
    check(::mkdtemp(folder_.data()) != nullptr, "a folder can be made");
    pid_ = ::fork();
    check(pid_ >= 0, "a process can be made");
    if (pid_ != 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    ::sched_setaffinity(0, sizeof one, &one);
    [&]() noexcept { serve(port, folder_); }();
    ::_exit(1);
  }
  server_process(const server_process&) = delete;
  server_process& operator=(const server_process&) = delete;
  ~server_process() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
    std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] double cpu_nanoseconds() const {
    clockid_t clock{};
    timespec used{};
    check(::clock_getcpuclockid(pid_, &clock) == 0 && ::clock_gettime(clock, &used) == 0,
          "a process's CPU time can be read");
    return std::chrono::duration<double, std::nano>{std::chrono::seconds{used.tv_sec} +
                                                    std::chrono::nanoseconds{used.tv_nsec}}
        .count();
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "rondo-http-XXXXXX";
  pid_t pid_;
};

struct tally {
  double requests = 0;
  double microseconds = 0;
};

/// wrk counts in whole seconds, so a shorter run is interrupted. Until it listens for that, it ignores it.
tally run_wrk(int port, std::size_t cpu, std::size_t pipelined, double seconds) {
  std::ostringstream command;
  command << "{ trap '' INT; taskset -c " << cpu << " wrk -t1 -c100 -d2s -s benchmarks/http/hello.lua "
          << "http://127.0.0.1:" << port << "/ -- " << pipelined << " & sleep " << seconds
          << "; kill -INT $!; wait $!; } | tail -1";
  std::istringstream told{output_of(command.str()).value_or("")};
  tally counted;
  int errors = 0;
  check(told >> counted.requests >> counted.microseconds >> errors && counted.requests > 0 && errors == 0,
        "wrk gets answers, and no error");
  return counted;
}

}  // namespace

attempt under_load(server serve) {
  static const bool has_wrk = has_program("wrk");
  if (!has_wrk) return {};

  return [serve](trial& trial) {
    const std::vector<std::size_t> cpus = allowed_cpus();
    reserved_port port;
    const server_process running{serve, port.number(), cpus.front()};
    for (int waits = 0; !port.is_served(); ::usleep(2000)) check(++waits < 5000, "the server starts");
    if (!smoke()) run_wrk(port.number(), cpus.back(), trial.size(), 0.3);
    trial.report_with_cpu([&] {
      const double before = running.cpu_nanoseconds();
      const tally counted = run_wrk(port.number(), cpus.back(), trial.size(), smoke() ? 0.05 : 0.3);
      return timing{.wall = 1e3 * counted.microseconds / counted.requests,
                    .cpu = (running.cpu_nanoseconds() - before) / counted.requests};
    });
  };
}

attempt program_under_load(const std::string& program, const std::string& script) {
  if (!has_program(program)) return {};
  const std::string whole = R"(cd "${BUILD_WORKSPACE_DIRECTORY:-.}"; )" + (with_path + script);
  return under_load([whole](int port, const std::string& folder) {
    ::execl("/bin/sh", "sh", "-c", whole.c_str(), "sh", std::to_string(port).c_str(), folder.c_str(),
            nullptr);
  });
}

}  // namespace bench::hello
