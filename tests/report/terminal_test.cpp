#include "whorl/report/terminal.hpp"

#include <gtest/gtest.h>

namespace whorl::report {
namespace {
TEST(ProgressLine, GivesTheRateAndTheTimeLeft) {
  const Progress iterations{"iterating", "iterations", 75, 300, true};
  EXPECT_EQ(progress_line(iterations, 2.5, 200),
            "iterating [#####---------------] 75/300 iterations, 2.5/s, at most 1 min 30 s left");
  EXPECT_EQ(progress_line(iterations, 0.01, 0),
            "iterating: 75/300 iterations, 1 min 40 s each, at most 6 h 15 min left");
  EXPECT_EQ(progress_line({"reading", "rows", 5000, 0}, 12345, 80),
            "reading: 5,000 rows, 12,345/s");
  EXPECT_EQ(progress_line({"labelling", "", 0.5, 1}, 0.1, 0), "labelling: 50%, 5 s left");
}

TEST(ProgressLine, ShortensItsBarToFit) {
  for (std::size_t width = 50; width < 90; ++width) {
    EXPECT_LT(progress_line({"reading", "rows", 10, 8}, 2, width).size(), width);
  }
}
}  // namespace
}  // namespace whorl::report
