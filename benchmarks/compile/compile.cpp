#include <chrono>
#include <string>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/shell.hpp"

namespace bench::compile {
namespace {

constexpr row one_timer{.id = "compile/one_timer",
                        .title = "Compile a one-timer program, `-O2`",
                        .measured_in = unit::seconds,
                        .target = times(2, "Asio"),
                        .allowance = std::chrono::seconds{30}};
constexpr row with_chrono{.id = "compile/with_chrono",
                          .title = "… that includes `<chrono>` too",
                          .measured_in = one_timer.measured_in,
                          .target = {.peer = one_timer.target.peer},
                          .base = &one_timer};

attempt compiling(const std::string& arguments) {
  const std::string command =
      COMPILER " -std=c++23 -O2 -Iinclude -c -o /dev/null benchmarks/compile/" + arguments;
  const auto seconds_to_compile = [command] {
    const auto start = std::chrono::steady_clock::now();
    check(output_of(smoke() ? command + " -E" : command).has_value(), "the program compiles");
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  };
  return [=](trial& trial) { trial.report(seconds_to_compile); };
}

const contender rondo{subject,
                      {{one_timer, compiling("one_timer_rondo.cpp")},
                       {with_chrono, compiling("one_timer_rondo.cpp -include chrono")}}};
const contender libuv{"libuv", {{one_timer, compiling("one_timer_libuv.cpp")}}};
const contender asio{"Asio", {{one_timer, compiling("one_timer_asio.cpp")}}};
const contender libev{"libev", {{one_timer, compiling("one_timer_libev.cpp")}}};

}  // namespace
}  // namespace bench::compile
