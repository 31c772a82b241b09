#include <gtest/gtest.h>

#include "model/input/text.h"

namespace parallax::model {
namespace {

Study read(const std::string& text, const Naming& naming = {}) {
  return parse_timings(text, "file", naming);
}

std::string refusal(const std::string& text) {
  try {
    read(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string utf16(std::string_view text, bool little_end) {
  std::string bytes = little_end ? "\xFF\xFE" : "\xFE\xFF";
  for (const char letter : text)
    bytes += little_end ? std::string{letter, '\0'} : std::string{'\0', letter};
  return bytes;
}

TEST(Csv, ReadsTheSameHoweverItWasSaved) {
  const std::string clean = "n,p,seconds\n1000,4,1.25\n2000,4,1250.5\n";
  for (const std::string& text : std::vector<std::string>{
           clean, "\xEF\xBB\xBFn,p,seconds\r\n1000,4,1.25\r\n2000,4,1250.5\r\n\r\n",
           "n,p,seconds\r1000,4,1.25\r2000,4,1250.5",
           utf16("n\tp\tseconds\r\n1000\t4\t1,25\r\n2000\t4\t1250,5\r\n", true),
           utf16(clean, false), "sep=;\nN;P;Seconds\n1.000;4;1,25\n2.000;4;1.250,5\n",
           "n;p;seconds\n1\u00a0000;4;1,25\n2 000;4;1\u202f250,5\n",
           "n;p;seconds\n1'000;4;1.25\n2'000;4;1'250.5\n",
           "\"n\",\"p\",\"seconds\"\n\"1,000\",\"4\",\"1.25\"\n\"2,000\",\"4\",\"1,250.50\"\n",
           "n,p,seconds\n1000,4,\"1,25\"\n2000,4,\"1250,5\"\n",
           "Time in seconds by n and p,,\n,,\n" + clean + ",,\nTotal,,9\n",
           ",Wall time (ms),note,Ranks,Size\n,1250,\"a,\n\"\"b\"\"\",4,1E+03\n,1250500,,4.0,2e3\n",
           "n,p,time\nrows,ranks,[ms]\n1000,4,1250\n2000,4,1250500\n",
           "# n p seconds\n  1000  4\t1.25\n  2000  4  1250.5\n",
           " n , p , time \n1000 , 4 , 1.25 s\nn,p,time\n2000, 4, 1250500ms\n4000,4,\n"}) {
    SCOPED_TRACE(text);
    const Study study = read(text);
    EXPECT_EQ(study.points, (std::vector<Point>{{1000, 4}, {2000, 4}}));
    EXPECT_EQ(study.whole, (Repeats{{1.25}, {1250.5}}));
  }
}

TEST(Csv, TakesAnAmbiguousNumberAsTheOthersShow) {
  EXPECT_EQ(read("n\tp\tseconds\n1\t1\t1,250\n2\t1\t0,5\n").whole[0][0], 1.25);
  EXPECT_EQ(read("n\tp\tseconds\n1\t1\t1,250\n2\t1\t0.5\n").whole[0][0], 1250);
  EXPECT_EQ(read("n;p;seconds\n1;1;1,250\n").whole[0][0], 1.25);
  EXPECT_EQ(read("n;p;seconds\n1.000;1;1.250\n2.000;1;2,5\n").points[0][0], 1000);
}

TEST(Csv, WarnsOfARegionThatLacksAPoint) {
  const std::string text = "n,p,region,seconds\n1,4,a,1\n1,4,b,1\n2,4,b,2\n";
  EXPECT_TRUE(read(text).warnings.at(0).text.starts_with("The region a at n=2, p=4 has no"));
  EXPECT_TRUE(read(text + "2,4,a,8\n").warnings.empty());
}

TEST(Input, NamesTheLineAndTheCauseOfAFault) {
  const std::string start = "PARAMETER p\nPOINTS 1 2\nREGION a\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "nor a CSV with a header"},
           {"1000,4,1.5\n", "nor a CSV with a header"},
           {"n,p,seconds\n", "no timings"},
           {"n,p\n1,2\n", "file:1: no time is"},
           {"n,workers,seconds\n1,2,3\n", "no column 'p'"},
           {"n,p,seconds\n1,2,3\n1,2,slow\n", "file:3: 'seconds' is 'slow', not a number"},
           {"n,p,seconds\n1,2,\uff13\n", "not a number"},
           {"n,p,seconds\n1,2,nan\n", "not a number"},
           {"n,p,seconds\n1,2,-3\n", "which no run takes"},
           {"n,p,seconds\n1,2.5,3\n", "not a whole number"},
           {"n,p,seconds\n0,2,3\n", "not a number above 0"},
           {"n,p,seconds\n1,2,3,5\n", "decimal commas"},
           {"n,p,seconds\n1,2,\"1,250\"\n", "may mean 1250 or 1.25"},
           {std::string("PK\3\4\0", 5), "Save a spreadsheet as CSV"},
           {start + "DATA 1\n", "1 DATA line for 2 points"},
           {start + "DATA 1\nDATA 1\nDATA 1\n", "file:6: there are more DATA lines"},
           {start + "DATA 1,5\n", "decimal points"},
           {"PARAMETER p n\nPOINTS (1 2) (3)\n", "1 value, but there are 2 parameters"}}) {
    EXPECT_NE(refusal(text).find(cause), std::string::npos) << refusal(text);
  }
}

TEST(Input, TakesTheUnitOrACountFromTheMetricsName) {
  EXPECT_EQ(read("PARAMETER p\nPOINTS 2\nMETRIC time (min)\nDATA 3\n").whole, (Repeats{{180}}));
  EXPECT_EQ(read("n,p,bytes\n1,2,3\n", {.metric = "bytes"}).metric, "bytes");
  EXPECT_EQ(read("n,p,solver\n1,2,3\n", {.metric = "solver"}).metric, "");
}

TEST(ExtraP, FindsTheWholeAmongRegions) {
  const auto whole = [](const std::string& first, const std::string& second, int time) {
    return read(
               "# timings\nPARAMETER p\nPOINTS (2)\nMETRIC visits\nREGION a\nDATA 9\nMETRIC time\n"
               "REGION " +
               first + "\nDATA 5\nREGION " + second + "\nDATA " + std::to_string(time))
        .whole[0][0];
  };
  EXPECT_EQ(whole("a", "b", 3), 8);
  EXPECT_EQ(whole("main()", "b", 3), 5);
  EXPECT_EQ(whole("a", "a->b", 3), 5);
  EXPECT_EQ(whole("a", "  b", 3), 5);
  EXPECT_EQ(whole("main", "main->b", 7), 12);
}

TEST(ExtraP, TakesRolesFromNamesOrFromTheUser) {
  const std::string text = "PARAMETER procs x\nPOINTS (2 10)(4 10)\nDATA 1 2\nDATA 3\n";
  EXPECT_EQ(read(text).processes, 0U);
  EXPECT_EQ(read(text).size, std::nullopt);
  EXPECT_EQ(read(text, {.size = "x"}).size, 1U);
  EXPECT_THROW(read(text, {.size = "y"}), UsageError);
}

}  // namespace
}  // namespace parallax::model
