#include "benchmarks/harness/page.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "benchmarks/harness/table.hpp"

namespace bench {
namespace {

using std::filesystem::path;

std::string read_file(const path& file) {
  std::ostringstream text;
  if (!(text << std::ifstream{file}.rdbuf())) throw std::runtime_error{"Cannot read " + file.string()};
  return text.str();
}

}  // namespace

path take_path(std::vector<std::string>& command_line, std::string_view flag) {
  const char* const top = std::getenv("BUILD_WORKSPACE_DIRECTORY");  // NOLINT(concurrency-mt-unsafe)
  path found;
  std::erase_if(command_line, [&](const std::string& argument) {
    if (!argument.starts_with(flag)) return false;
    found = path{top != nullptr ? top : "."} / argument.substr(flag.size());
    return true;
  });
  return found;
}

void write_file(const path& file, std::string_view text) {
  if (!(std::ofstream{file} << text << std::flush)) throw std::runtime_error{"Cannot write " + file.string()};
}

results_page::results_page(std::vector<std::string>& command_line)
    : file_{take_path(command_line, "--table=")} {
#ifndef __OPTIMIZE__
  std::cerr << "This build is not optimized, so its figures mean nothing. Pass -c opt.\n";
#endif
  if (!file_.empty()) with_table(read_file(file_), {});
}

void results_page::publish(std::string_view table) const {
  std::cout << table << std::flush;
  if (!file_.empty()) write_file(file_, with_table(read_file(file_), table));
}

}  // namespace bench
