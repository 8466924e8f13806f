// Files of many chunks, shared among threads and ranks.
#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "io/fixture.hpp"

namespace whorl::test {
namespace {
using testing::HasSubstr;

class Shares : public TableTest {
 protected:
  static constexpr std::size_t rows = 30'001;

  // Each row takes `lines` lines, and its id looks like more rows when it takes several.
  static std::string numbered_rows(std::size_t lines, std::string_view line_break) {
    std::string text = fmt::format("id,n,half{}", line_break);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string id = id_of(row, lines, line_break);
      text += fmt::format("{0}{1}{0},{2},{2}.5{3}", lines > 1 ? "\"" : "", id, row, line_break);
    }
    return text;
  }

  static std::string id_of(std::size_t row, std::size_t lines, std::string_view line_break) {
    std::string id = fmt::format("r{}", row);
    for (std::size_t line = 1; line < lines; ++line) id += fmt::format("{}x,1,2", line_break);
    return id;
  }

  static void expect_own_share(const io::NumericTable& table, std::size_t lines,
                               std::string_view line_break) {
    const Range share = even_share(rows, world().rank(), world().size());
    Names ids;
    std::vector<float> values;
    for (std::size_t row = share.begin; row < share.end; ++row) {
      ids.push_back(id_of(row, lines, line_break));
      values.insert(values.end(), {static_cast<float>(row), static_cast<float>(row) + 0.5F});
    }
    EXPECT_EQ(table.total_rows, rows);
    EXPECT_TRUE(listed(table.ids) == ids);
    EXPECT_TRUE(std::ranges::equal(std::get<Matrix<float>>(table.values).values(), values));
  }
};

TEST_F(Shares, AreEvenAndInOrder) {
  for (const std::size_t lines : {1, 6}) {
    for (const std::string_view line_break : {"\n", "\r\n", "\r"}) {
      expect_own_share(read(numbered_rows(lines, line_break), {.id = "id"}), lines, line_break);
    }
  }
}

TEST_F(Shares, ComeFromAPipeToo) {
  std::jthread feeder;
  if (world().is_root()) {
    mkfifo(path("pipe").c_str(), 0600);
    feeder = std::jthread([&] { std::ofstream(path("pipe")) << numbered_rows(2, "\n"); });
  }
  expect_own_share(io::read_table(context, path("pipe"), {.id = "id"}), 2, "\n");
}

TEST_F(Shares, ReportTheEarliestFault) {
  for (const std::size_t lines : {1, 3}) {
    std::string text = numbered_rows(lines, "\r\n") + "\"never closed";
    const auto error = [&] { return read_error(text, {.id = "id"}); };
    EXPECT_THAT(error(), HasSubstr(fmt::format("line {}: a quote", rows * lines + 2)));
    for (const std::size_t row : {29'000, 16'000, 15'990, 9'000}) {
      text.insert(text.find(fmt::format(",{}.5", row)) + 1, 1, '~');
      EXPECT_THAT(error(), HasSubstr(fmt::format("line {}, column 'half'", (row + 1) * lines + 1)));
    }
  }
}

TEST_F(Shares, GrowAndWidenWithoutLosingARow) {
  // The first rows are long, so the file has many more rows than they suggest.
  Rows expected(100, {7});
  std::string text;
  for (std::size_t row = 0; row < 100; ++row) text += std::string(1000, ' ') + "7\n";
  for (std::size_t row = 0; row < 200'000; ++row) {
    expected.push_back({row == 190'000 ? 0.1 : static_cast<double>(row)});
    text += fmt::format("{}\n", expected.back()[0]);
  }
  EXPECT_TRUE(all_rows(read(text)) == expected);
}

TEST_F(Shares, OfAVeryWideTable) {
  constexpr std::size_t columns = 40'000;
  std::string text;
  Rows expected(2);
  for (std::size_t column = 0; column < columns; ++column) {
    text += fmt::format("gene{}{}", column, column + 1 < columns ? ',' : '\n');
    expected[0].push_back(static_cast<double>(column) + 0.25);
    expected[1].push_back(-static_cast<double>(column));
  }
  for (const auto& row : expected) text += fmt::format("{}\n", fmt::join(row, ","));
  const auto table = read(text);
  EXPECT_EQ(table.names.back(), "gene39999");
  EXPECT_TRUE(all_rows(table) == expected);
}
}  // namespace
}  // namespace whorl::test
