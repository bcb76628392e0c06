#include <chrono>
#include <string>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/shell.hpp"

namespace bench::compile {
namespace {

constexpr row one_timer{.id = "compile/one_timer",
                        .title = "Compile a one-timer program, `-O2`",
                        .measured_in = unit::seconds,
                        .target = times(2, "Asio")};

contender enter(std::string_view name, const std::string& program) {
  const std::string command =
      COMPILER " -std=c++23 -O2 -Iinclude -c -o /dev/null benchmarks/compile/" + program;
  const auto seconds_to_compile = [command] {
    const auto start = std::chrono::steady_clock::now();
    check(output_of(smoke() ? command + " -E" : command).has_value(), "the program compiles");
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  };
  return {name, {{one_timer, [=](trial& trial) { trial.report(seconds_to_compile); }}}};
}

const contender rondo = enter(subject, "one_timer_rondo.cpp");
const contender libuv = enter("libuv", "one_timer_libuv.cpp");
const contender asio = enter("Asio", "one_timer_asio.cpp");
const contender libev = enter("libev", "one_timer_libev.cpp");

}  // namespace
}  // namespace bench::compile
