#pragma once

// For a `main` that writes its results into the docs.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// Takes `flag` out of the command line, and returns its path from the top of the tree. Empty if it is
/// absent.
std::filesystem::path take_path(std::vector<std::string>& command_line, std::string_view flag);

void write_file(const std::filesystem::path& file, std::string_view text);

/// The page that `--table=` names, if there is one.
class results_page {
 public:
  /// Takes the flag out of the command line. A wrong page fails now, and not after the run.
  explicit results_page(std::vector<std::string>& command_line);

  /// Prints `table`, and puts it between the page's markers.
  void publish(std::string_view table) const;

 private:
  std::filesystem::path file_;
};

}  // namespace bench
