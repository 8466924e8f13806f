#include "io/fixture.hpp"

namespace whorl::test {
namespace {
using testing::HasSubstr;
using testing::Not;
using Text = TableTest;

struct Spelling {
  std::string text;
  std::string note = {};
};

const Rows clean = {{1.5, 2, -3}, {40, 0.25, 600}};

TEST_F(Text, SpellingsOfOneTableWithAHeader) {
  const Spelling spellings[] = {
      {"a,b,c\n1.5,2,-3\n40,0.25,600\n"},
      {"a\tb\tc\n1.5\t2\t-3\n40\t.25\t6e2"},
      {"a|b|c\r1.5|+2|-3\r40|0.25|600\r"},
      {"\xef\xbb\xbf\"a\",\"b\",\"c\"\r\n\"1.5\",\"2\",\"-3\"\r\n\"\",\"\",\"\"\r\n40,0.25,600"},
      {"a, \"b\" , c\n 1.5, \"2\" , \u22123\n40\u00a0, 0.25, 600 \n"},
      {"\n\na,b,c\n\n1.5,2,-3\n,,\n  \n,\n40,0.25,600\n\n"},
      {"a,b,c\r\r\n1.5,2,-3\r\r\n40,0.25,600\r\r\n"},
      {"sep=;\na;b;c\n1.5;2;-3\n40;0.25;600\n"},
      {"# a b c\n1.5e+00 2.0e+00 -3.0e+00\n4.0e+01 2.5e-01 6.0e+02\n"},
      {"    a     b    c\n  1.5     2   -3\n   40  0.25  600\n"},
      {"a,b,c\n1.5,2,-3,\n40,0.25,600,\n"},
      {"a,b,c,\n1.5,2,-3,\n40,0.25,600\n", "neither a name nor values"},
      {",a,,b,c\n,1.5,,2,-3\n,40,,0.25,600\n", "skipped 2 columns"},
      {"a;b;c\n1,5;2;-3\n40;0,25;600\n", "decimal marks"},
      {"a,b,c\n\"1,5\",2,-3\n40,\"0,25\",600\n", "decimal marks"},
      {"Trial, day two\na,b,c\n1.5,2,-3\n40,0.25,600\n", "1 title line"},
      {"Trial, day two, room one\na,b,c\n1.5,2,-3\n40,0.25,600\n", "1 title line"},
      {"Trial,,\nYear,2031,\n,,\na,b,c\n1.5,2,-3\n40,0.25,600\n", "2 title lines"},
      {"# one two three\n# run 7\na b c\n1.5 2 -3\n40 0.25 600\n", "2 title lines"},
      {"A title; with, marks\n\na\tb\tc\n1.5\t2\t-3\n40\t0.25\t600\n", "1 title line"},
      {",a,b,c\n0,1.5,2,-3\n1,40,0.25,600\n", "index"},
      {",Unnamed: 0,a,b,c\n0,7,1.5,2,-3\n1,8,40,0.25,600\n", "index"},
      {"\"a\" \"b\" \"c\"\n\"5\" 1.5 2 -3\n\"9\" 40 0.25 600\n", "index"},
      {"a\tb\tc\n1\t1.5\t2\t-3\n2\t40\t0.25\t600\n", "index"}};
  for (const auto& [text, note] : spellings) {
    SCOPED_TRACE(text);
    const auto table = read(text);
    EXPECT_EQ(table.names, (Names{"a", "b", "c"}));
    EXPECT_EQ(all_rows(table), clean);
    const std::string heard = notes();
    EXPECT_THAT(heard, HasSubstr(note));
    EXPECT_EQ(heard.empty(), note.empty()) << heard;
  }
}

TEST_F(Text, QuestionsBelowAHeaderThatIsCertainAreSkipped) {
  const std::string text = "a,b,c\n\"Why, a?\",1. Is b?,c?\n{x},{y},{z}\n1.5,2,-3\n40,0.25,600\n";
  EXPECT_EQ(all_rows(read(text, {.columns = {"a", "b", "c"}})), clean);
  EXPECT_THAT(notes(), HasSubstr("skipped 2 rows of words"));
  EXPECT_EQ(all_rows(read(text, {.header = true})), clean);
}

TEST_F(Text, AnIndexLeavesItsNumberToAColumnOfThatName) {
  const auto table = read(",c0,c1\n0,5,6\n1,7,8\n", {.columns = {"c0"}, .id = "unnamed_c0"});
  EXPECT_EQ(all_rows(table), (Rows{{5}, {7}}));
  EXPECT_EQ(joined(table.ids), (Names{"0", "1"}));
}

TEST_F(Text, SeparatorsInsideQuotesSeparateNothing) {
  for (const std::string id : {"a\t7\tb", "a;7;b", "a|77|b"}) {
    const auto table = read("x,id\n1,\"" + id + "\"\n", {.id = "id"});
    EXPECT_EQ(joined(table.ids), Names{id});
    EXPECT_EQ(all_rows(table), Rows{{1}});
  }
}

TEST_F(Text, ARowOfTotalsIsPointedOut) {
  read("x,y\n1,0.1\n2,0.2\n4,0\n7,0.3\n");
  EXPECT_THAT(notes(), HasSubstr("the last row is the sum of the others"));
  read("x,y\n1,0.1\n2,0.2\n4,0\n7,0.4\n");
  EXPECT_EQ(notes(), "");
}

TEST_F(Text, YearsAsNames) {
  const auto indexed = read(",2019,2020\n0,1.5,10\n1,2.5,20\n");
  EXPECT_EQ(indexed.names, (Names{"2019", "2020"}));
  EXPECT_EQ(all_rows(indexed), (Rows{{1.5, 10}, {2.5, 20}}));
  read("country,2019,2020\nPeru,1.5,10\nChad,2.5,20\n", {.id = "c0"});
  EXPECT_THAT(notes(), HasSubstr("--header yes"));
}

TEST_F(Text, EveryLevelOfAnIndexIsLeftOut) {
  EXPECT_EQ(all_rows(read(",,a,b\n1,1,1.5,10\n1,2,2.5,20\n")), (Rows{{1.5, 10}, {2.5, 20}}));
}

TEST_F(Text, SpellingsWithoutAHeader) {
  for (const std::string text : {"1.5,2,-3\n40,0.25,600", "1,5;2;-3\n40;0,25;600\n",
                                 "Trial\n1.5 2 -3\n40 0.25 600\n", "A, b\n1.5,2,-3\n40,0.25,600"}) {
    const auto table = read(text);
    EXPECT_FALSE(table.named) << text;
    EXPECT_EQ(table.names, (Names{"c0", "c1", "c2"})) << text;
    EXPECT_EQ(all_rows(table), clean) << text;
  }
}

TEST_F(Text, NumbersAsNames) {
  EXPECT_EQ(all_rows(read("0,1,2\n1.5,2,-3\n40,0.25,600\n")), clean);
  EXPECT_THAT(notes(), HasSubstr("--header no"));
  EXPECT_EQ(all_rows(read(",0,1,2\n0,1.5,2,-3\n1,40,0.25,600\n")), clean);
  EXPECT_EQ(all_rows(read("0,1\n5,6\n", {.header = false})), (Rows{{0, 1}, {5, 6}}));
  EXPECT_EQ(read("400,402\n5,6\n", {.header = true}).names, (Names{"400", "402"}));
  EXPECT_EQ(read("town,2030,2031\nOslo,5,6\n", {.id = "town"}).names, (Names{"2030", "2031"}));
  EXPECT_EQ(all_rows(read("ann,0,1\nbob,5,6\n", {.id = "c0"})), (Rows{{0, 1}, {5, 6}}));
}

TEST_F(Text, OneColumn) {
  EXPECT_EQ(all_rows(read("0\n1.5\n")), (Rows{{0}, {1.5}}));
  EXPECT_EQ(read("body mass\n1\n2\n").names, Names{"body mass"});
  EXPECT_EQ(all_rows(read("Trial\n\nx\n1\n2\n")), (Rows{{1}, {2}}));
  EXPECT_EQ(all_rows(read("x\n1,5\n2,25\n", {.decimal = ','})), (Rows{{1.5}, {2.25}}));
  EXPECT_THAT(read_error("x\n1,5\n2,25\n"), HasSubstr("--decimal"));
  EXPECT_THAT(read_error("x\n1\n\"\"\n2\n"), HasSubstr("line 3, column 'x': the cell is empty"));
}

TEST_F(Text, ThousandsAreNotGuessed) {
  for (const std::string text :
       {"a;b\n1.234;5\n", "a;b\n1,234;5\n", "a\tb\n1,234\t5\n", "a,b\n\"1,234.5\",5\n"}) {
    EXPECT_THAT(read_error(text), HasSubstr("--decimal")) << text;
  }
  EXPECT_EQ(all_rows(read("a;b\n1.234;5,5\n", {.decimal = ','})), (Rows{{1234, 5.5}}));
  EXPECT_EQ(all_rows(read("a;b\n1.234;5,000\n", {.decimal = '.'})), (Rows{{1.234, 5000}}));
  EXPECT_EQ(all_rows(read("a;b\n1,234;5,5\n")), (Rows{{1.234, 5.5}}));
  EXPECT_THAT(read_error("a;b\n12.34;5\n", {.decimal = ','}), HasSubstr("'12.34'"));
  EXPECT_EQ(all_rows(read("a\tb\n1.234\t5\n")), (Rows{{1.234, 5}}));
  EXPECT_THAT(notes(), HasSubstr("read '1.234' as a fraction"));
}

TEST_F(Text, FaultsHaveAPlaceAndACause) {
  const std::pair<std::string, std::string> faults[] = {
      {"", "t.csv: no rows"},
      {"a,b\n", "t.csv: no rows"},
      {"a,b\n1,2\n\n3,x\n", "t.csv: line 4, column 'b': 'x' is not a number; --columns"},
      {"a,b\r1,2\r3,\r", "line 3, column 'b': the cell is empty; --drop-missing"},
      {"a,b\n1,NaN\n", "line 2, column 'b': 'NaN' is a missing value"},
      {"a,b\n1,1e999\n", "line 2, column 'b': '1e999' is infinite"},
      {"a,b,c\n1,2,3\n4,5", "line 3: 2 fields, not 3; the file may be truncated"},
      {"a,b\n1,2\n3,4,5\n6,7\n", "line 3: 3 fields, not 2"},
      {"a,b\n1,x\n3\n", "line 2, column 'b'"},
      {"a,b\n1,2\n3,\"4\n5,6\n", "line 3: a quote opens and never closes"},
      {"a,b\n1,2\n\xe5,4\n", "line 3: this is not UTF-8 text; name the encoding"},
      {std::string("\xff\xfex\0\n\0", 6), "--encoding utf-16"},
      {"PK\3\4...", "Excel"},
      // A broken first row is neither a title nor a header.
      {"a,b,c\n1,2\n", "line 2: 2 fields, not 3"},
      {"a,b,c\n1\n", "line 2: 1 field, not 3"},
      {"a,b\n7,8,9\n4,5,6\n", "line 2: 3 fields, not 2"},
      {"a,b\nx,y\n1,2\n", "line 2, column 'a'"},
      {"1,2\n3,4,5\n6,7,8\n", "line 1: 2 fields, not 3"},
      {"1,,\n3,4,5\n6,7,8\n", "line 1, column 'c1'"},
      {"1,2,\n3,,5\nx,y,z\n6,7,8\n", "line 1, column 'c2'"},
      {"NA,NA\n3,4\n", "line 1, column 'c0'"},
      {"5 g\n3\n4\n", "line 1, column 'c0'"},
      {"x,2\n3,4\n5,6\n", "line 1 could be a header or data"}};
  for (const auto& [text, message] : faults) EXPECT_THAT(read_error(text), HasSubstr(message));
  for (const std::string first : {"ann,,", "\"Li, Ann\",1,"}) {
    EXPECT_THAT(read_error(first + "\nbob,1,2\ncy,3,4\n", {.id = "c0"}), HasSubstr("line 1,"));
  }
}

TEST_F(Text, AColumnThatFillsLateIsNotDropped) {
  std::string text = "a,,b\n";
  for (int row = 0; row < 2000; ++row) text += "1,,2\n";
  EXPECT_THAT(read_error(text + "1,5,2\n"), HasSubstr("line 2002: '5' is in column 2"));
}

TEST_F(Text, IdsWeightsAndChosenColumns) {
  const auto table =
      read("Name,w,x,remark,y\n007,1,2,fine,3\nNA,0.1,5,,6\n1e5,7,,,9\n\"a,\"\"\n\",1,true,,0\n",
           {.columns = {"y", " X"}, .id = "name", .weights = "w", .drop_missing = true});
  EXPECT_EQ(table.names, (Names{"y", "x"}));
  EXPECT_EQ(all_rows(table), (Rows{{3, 2}, {6, 5}, {0, 1}}));
  EXPECT_EQ(joined(table.ids), (Names{"007", "NA", "a,\"\n"}));
  EXPECT_EQ(joined(table.weights), (std::vector{1.0, 0.1, 1.0}));
  EXPECT_TRUE(std::holds_alternative<Matrix<float>>(table.values));
  EXPECT_THAT(notes(), HasSubstr("left out 1 row"));
}

TEST_F(Text, OptionsThatDoNotFit) {
  EXPECT_THAT(read_error("a,b\n1,2\n", {.columns = {"z"}}),
              HasSubstr("'z'; the file has 'a', 'b'"));
  EXPECT_THAT(read_error("a,a\n1,2\n", {.id = "a"}), HasSubstr("both column 1 and column 2"));
  EXPECT_THAT(read_error("a,b\n1,2\n", {.columns = {"a", "a"}}), HasSubstr("twice"));
  EXPECT_THAT(read_error("a\n1\n", {.id = "a"}), HasSubstr("no column is left"));
  EXPECT_THAT(read_error("a,b\n1,\n", {.drop_missing = true}), HasSubstr("no rows are left"));
  EXPECT_THAT(read_error("a,b\n,x\n1,2\n", {.drop_missing = true}), HasSubstr("'x'"));
  EXPECT_THAT(read_error("a\n1\n", {.encoding = "none-such"}), HasSubstr("is unknown"));
  EXPECT_THAT(read_error("a\n1\n", {.delimiter = '"'}), HasSubstr("--delimiter"));
  EXPECT_EQ(read("a,A\n1,2\n", {.columns = {"A"}}).names, Names{"A"});
  EXPECT_EQ(read("\xe5:b\n1:2\n", {.delimiter = ':', .encoding = "latin1"}).names,
            (Names{"å", "b"}));
}

TEST_F(Text, CompanionFiles) {
  const auto named = read("a,b,c\n0,0,0\n");
  const auto unnamed = read("0,0,0\n");
  const auto like = [&](const io::NumericTable& data, const std::string& text) {
    return all_rows(io::read_table_like(context, save(text, "init.csv"), data));
  };
  EXPECT_EQ(like(named, "c,tag,a,b\n-3,x,1.5,2\n600,y,40,0.25\n"), clean);
  EXPECT_THAT(notes(), HasSubstr("ignored 'tag'"));
  EXPECT_EQ(like(named, "1.5,2,-3\n40,0.25,600\n"), clean);
  EXPECT_EQ(like(unnamed, "z,y,x\n1.5,2,-3\n40,0.25,600\n"), clean);
  EXPECT_EQ(like(read("7,8,9\n0,0,0\n", {.header = true}), "7,8,9\n1.5,2,-3\n40,0.25,600\n"),
            clean);
  EXPECT_THAT(error_of([&] { like(named, "a,b,d\n1,2,3\n"); }), HasSubstr("named 'c'"));
  EXPECT_THAT(error_of([&] { like(named, "1,2\n"); }), HasSubstr("2 columns, but the data has 3"));
  EXPECT_THAT(error_of([&] { like(named, "a,b,c\n1,,3\n"); }),
              testing::AllOf(HasSubstr("init.csv: line 2"), Not(HasSubstr("--"))));
}
}  // namespace
}  // namespace whorl::test
