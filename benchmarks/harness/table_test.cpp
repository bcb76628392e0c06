#include "benchmarks/harness/table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <gmock/gmock.h>

#include "benchmarks/harness/chart.hpp"

namespace bench {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string table_of(const goal& target, std::vector<figure> figures) {
  const row workload{.id = "id", .title = "Title", .target = target};
  std::string table = markdown_table({{&workload, std::move(figures)}});
  const auto both_spaces = [](char left, char right) { return left == ' ' && right == ' '; };
  table.erase(std::unique(table.begin(), table.end(), both_spaces), table.end());
  return table;
}

TEST(Table, JudgesAgainstTheBestPeer) {
  EXPECT_THAT(table_of(times_best(2), {{subject, 10}, {"slow", 90}, {"fast", 20}}),
              EndsWith("| 2× fast | 2× best | yes |\n"));
  EXPECT_THAT(table_of(times_best(2), {{subject, 10}, {"slow", 90}, {"fast", 19}}),
              EndsWith("| 1.9× fast | 2× best | **no** |\n"));
}

TEST(Table, ShowsALossEvenWhereTheTargetIsMet) {
  EXPECT_THAT(table_of(times(3, "slow"), {{subject, 10}, {"slow", 40}, {"fast", 5}}),
              EndsWith("| 4× slow, 0.5× fast | 3× slow | yes |\n"));
}

TEST(Table, DoesNotTakeTheFloorForAPeer) {
  EXPECT_THAT(table_of(times_best(1), {{subject, 10}, {"peer", 10}, {no_library, 5}}),
              EndsWith("| 1× peer, 0.5× No library | 1× best | yes |\n"));
}

TEST(Table, SaysWhenAMissIsAtItsLimit) {
  const auto beside_floor = [](const goal& target, double floor) {
    return table_of(target, {{subject, 104}, {"peer", 100}, {no_library, floor}});
  };
  EXPECT_THAT(beside_floor(times_best(1), 100), EndsWith("| at its limit |\n"));
  EXPECT_THAT(beside_floor(times_best(1), 99), EndsWith("| **no** |\n"));
  EXPECT_THAT(beside_floor(times_best(2), 51), EndsWith("| at its limit |\n"));
  EXPECT_THAT(beside_floor(times_best(2), 50), EndsWith("| **no** |\n"));
  EXPECT_THAT(beside_floor(at_most(10), 11), EndsWith("| at its limit |\n"));
}

TEST(Table, GivesNoVerdictWithoutBothSides) {
  EXPECT_THAT(table_of(times(3, "absent"), {{subject, 1}, {"other", 9}}), EndsWith("| 3× absent | |\n"));
  EXPECT_THAT(table_of(times_best(2), {{"other", 9}}), EndsWith("| 2× best | |\n"));
}

TEST(Table, JudgesALimitWithoutPeers) {
  EXPECT_THAT(table_of(at_most(0), {{subject, 0}}), EndsWith("| at most 0 | yes |\n"));
  EXPECT_THAT(table_of(at_most(96), {{subject, 97}}), EndsWith("| at most 96 | **no** |\n"));
}

TEST(Table, PutsCpuTimeBesideWallTime) {
  EXPECT_THAT(table_of({}, {{subject, 1234567.8, 12.34}}), HasSubstr("| 1,234,568 (12.3) |"));
}

TEST(Table, ReplacesOnlyWhatIsBetweenTheMarkers) {
  EXPECT_EQ(with_table("a\n<!-- results -->\nold\n<!-- end of results -->\nb", "new\n"),
            "a\n<!-- results -->\n\nnew\n\n<!-- end of results -->\nb");
  EXPECT_THROW(with_table("<!-- end of results -->\n<!-- results -->\n", "new\n"), std::runtime_error);
}

TEST(Chart, DrawsEachRowThatHasARatioTargetAgainstItsBestPeer) {
  const row named{.id = "a", .title = "`fixed<N>` & co", .target = times(3, "slow")};
  const row limited{.id = "b", .title = "Limited", .target = at_most(1)};
  const std::vector<figure> figures{{subject, 10}, {"slow", 40}, {"fast", 5}};
  const std::string chart = svg_chart({{&named, figures}, {&limited, figures}});
  EXPECT_THAT(chart, HasSubstr(">fixed&lt;N> &amp; co<"));
  EXPECT_THAT(chart, HasSubstr("<title>0.5× fast</title>"));
  EXPECT_THAT(chart, testing::Not(HasSubstr("Limited")));
}

}  // namespace
}  // namespace bench
