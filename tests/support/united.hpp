#pragma once

// For the programs that tools/unite makes of several test files.

#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include <gmock/gmock.h>

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"  // g++ takes an included file for a header
#endif

namespace support {

/// Runs the tests of the file that TEST_FILE names, so that each file still has a process to itself.
inline int run_one_file(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  const char* const file = std::getenv("TEST_FILE");
  if (file == nullptr) return RUN_ALL_TESTS();

  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  std::string others;
  bool found = false;
  for (int nth = 0; nth < all.total_test_suite_count(); ++nth) {
    const testing::TestSuite& suite = *all.GetTestSuite(nth);
    for (int index = 0; index < suite.total_test_count(); ++index) {
      const testing::TestInfo& test = *suite.GetTestInfo(index);
      const std::string_view home = test.file();
      if (home.ends_with(file))
        found = true;
      else if (home.ends_with("_test.cpp"))  // one in a header has no run of its own
        others += std::string{':'} + suite.name() + '.' + test.name();
    }
  }
  if (!found) return std::cerr << "This program has no test from " << file << '\n', EXIT_FAILURE;

  const std::string asked = GTEST_FLAG_GET(filter);
  GTEST_FLAG_SET(filter, asked + (asked.find('-') == std::string::npos ? "-" : "") + others);
  return RUN_ALL_TESTS();
}

}  // namespace support
