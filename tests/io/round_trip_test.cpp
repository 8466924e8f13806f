#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "io/fixture.hpp"
#include "whorl/core/error.hpp"
#include "whorl/io/table_writer.hpp"

namespace whorl::test {
namespace {
using testing::HasSubstr;

const Names extensions = {"csv", "TSV", "csv.gz", "txt.zst", "parquet", "arrow", "npy"};

struct Table {
  Names names;
  Names ids;  // Left out of .npy files.
  std::vector<double> values;

  [[nodiscard]] Rows rows() const {
    Rows result;
    for (auto row = values.begin(); row != values.end(); row += std::ssize(names)) {
      result.emplace_back(row, row + std::ssize(names));
    }
    return result;
  }
};

class RoundTrip : public TableTest {
 protected:
  void write_columns(Context& where, const std::string& name,
                     const std::vector<io::Column>& columns) {
    OutputFile file(where.cluster(), path(name));
    io::write_table(where, file, columns);
    OutputFile::commit(where.cluster(), {&file});
  }

  void write(Context& where, const std::string& name, const Table& table) {
    const Range own = even_share(table.ids.size(), where.cluster().rank(), where.cluster().size());
    const MatrixView<const double> all(table.values.data(), table.ids.size(), table.names.size());
    std::vector<io::Column> columns = {{table.names, all.slice(own.begin, own.size())}};
    if (!name.ends_with("npy")) {
      columns.push_back({{"id"}, std::span(table.ids).subspan(own.begin, own.size())});
    }
    write_columns(where, name, columns);
  }

  bool reads_back(const std::string& name, const Table& table) {
    const bool is_bare = name.ends_with("npy");
    // A table of one row whose id is full of separators could be read in two ways.
    const char delimiter = name.find("csv") == std::string::npos ? '\t' : ',';
    const auto found =
        io::read_table(context, path(name), {.id = is_bare ? "" : "id", .delimiter = delimiter});
    const Range own = even_share(table.ids.size(), world().rank(), world().size());
    const bool same_rows = all_rows(found) == table.rows();
    const bool same_labels =
        is_bare || (joined(found.ids) == table.ids && found.names == table.names);
    return world().allreduce(int{same_rows && same_labels && found.view().rows() == own.size()},
                             Min{}) == 1;
  }
};

Table arbitrary_table() {
  const auto letter = rc::gen::elementOf(std::string(",\t\"\r\n ;#07ae."));
  const auto any_double = rc::gen::map(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()),
                                       [](auto bits) { return std::bit_cast<double>(bits); });
  const auto number =
      rc::gen::oneOf(rc::gen::suchThat(any_double, [](double x) { return std::isfinite(x); }),
                     rc::gen::cast<double>(rc::gen::inRange(-1000, 1000)));
  Table table{.names = {"x", "a, \"b\"", "ü"}};
  table.names.resize(*rc::gen::inRange<std::size_t>(1, 4));
  table.ids =
      *rc::gen::nonEmpty(rc::gen::container<Names>(rc::gen::container<std::string>(letter)));
  table.values =
      *rc::gen::container<std::vector<double>>(table.ids.size() * table.names.size(), number);
  return table;
}

TEST_F(RoundTrip, KeepsEveryValueAndId) {
  EXPECT_TRUE(rc::check([&] {
    const Table table = arbitrary_table();
    const std::string name = std::string("t.").append(*rc::gen::elementOf(extensions));
    write(context, name, table);
    RC_ASSERT(reads_back(name, table));
  }));
}

TEST_F(RoundTrip, BytesDoNotDependOnThreadsOrRanks) {
  Table table{.names = {"a", "b", "c", "d", "e", "f", "g"}};
  for (int row = 0; row < 70'000; ++row) {
    table.ids.push_back(std::to_string(row));
    for (int column = 0; column < 7; ++column) table.values.push_back(row % 1000 + column / 4.0);
  }
  Cluster alone;
  Context serial(alone, {.threads = 1});
  for (const std::string& extension : extensions) {
    write(context, "shared." + extension, table);
    if (world().is_root()) write(serial, "serial." + extension, table);
    EXPECT_TRUE(load("shared." + extension) == load("serial." + extension)) << extension;
    EXPECT_TRUE(reads_back("shared." + extension, table)) << extension;
  }
}

TEST_F(RoundTrip, CutFilesAreCalledTruncated) {
  const Table table{{"x"}, {"a", "b", "c"}, {1, 2, 3}};
  for (const std::string name : {"t.csv.gz", "t.tsv.zst", "t.parquet", "t.arrow", "t.npy"}) {
    write(context, name, table);
    const std::string bytes = load(name);
    for (const std::size_t kept : {std::size_t{9}, bytes.size() / 2, bytes.size() - 1}) {
      save(bytes.substr(0, kept), name);
      EXPECT_THAT(error_of([&] { reads_back(name, table); }), HasSubstr("truncated")) << name;
    }
  }
}

TEST_F(RoundTrip, TextIsQuotedOnlyWhereItMustBe) {
  // The last rank has all the rows.
  const std::size_t rows = world().rank() + 1 == world().size() ? 3 : 0;
  const Names ids = {"a,b", "say \"x\"", " 007"};
  const std::vector<std::int32_t> small = {0, -1, 2};
  const std::vector<std::int64_t> large = {9'007'199'254'740'993, 0, 1};
  const std::vector<double> reals = {0.1, 3, 1e-300};
  const std::vector<io::Column> columns = {{{"id"}, std::span(ids).first(rows)},
                                           {{"s"}, std::span(small).first(rows)},
                                           {{"l"}, std::span(large).first(rows)},
                                           {{"r"}, std::span(reals).first(rows)}};
  write_columns(context, "t.csv", columns);
  EXPECT_EQ(
      load("t.csv"),
      "id,s,l,r\n\"a,b\",0,9007199254740993,0.1\n\"say \"\"x\"\"\",-1,0,3\n 007,2,1,1e-300\n");
  write_columns(context, "t.tsv", columns);
  EXPECT_THAT(load("t.tsv"), testing::StartsWith("id\ts\tl\tr\na,b\t0\t"));
  EXPECT_THROW(write_columns(context, "t.npy", columns), UsageError);
}

TEST_F(RoundTrip, ATableWithoutRowsHasItsHeader) {
  write(context, "t.csv", {.names = {"x"}});
  EXPECT_EQ(load("t.csv"), "x,id\n");
  for (const std::string& extension : extensions) {
    write(context, "t." + extension, {.names = {"x"}});
    EXPECT_THAT(error_of([&] { reads_back("t." + extension, {}); }), HasSubstr("no rows"));
  }
}

TEST(TablePath, NeedsAKnownExtensionOrADevice) {
  for (const std::string path : {"", "-", "/dev/null", "/dev/stdout", "a.Csv.GZ", "a.feather"}) {
    EXPECT_NO_THROW(io::check_table_path(path, true)) << path;
  }
  for (const std::string path : {"a", "a.xlsx", "a.gz", "a.parquet.gz", "a.npy"}) {
    EXPECT_THROW(io::check_table_path(path, true), UsageError) << path;
  }
}
}  // namespace
}  // namespace whorl::test
