#include "io/cells.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/csv.h"
#include "io/delimited.h"

namespace flashgat {
namespace {

TEST(Cells, NumbersInEachLocale) {
  for (const char* text :
       {"-1234.5", "-1,234.5", "−1 234.5", "-1'234.50", "-$1,234.5", "-1.2345e3"}) {
    EXPECT_EQ(parse_decimal(text, '.'), -1234.5) << text;
  }
  for (const char* text : {"1234,5", "+1.234,5", "1\u00A0234,5 €", "1,2345E+03", "1234,5%"}) {
    EXPECT_EQ(parse_decimal(text, ','), 1234.5) << text;
  }
  for (const char* text :
       {"", "-", "$", "1,2,3", "12,34.5", "1.2.3", "--1", "1-2", "0x10", "5 km"}) {
    EXPECT_FALSE(is_number(text)) << text;
  }
  EXPECT_EQ(std::tuple(decimal_mark_of("0.123"), decimal_mark_of("1,23"), decimal_mark_of("1.234")),
            std::tuple('.', ',', 0));
}

TEST(Cells, DatesInEachSpelling) {
  constexpr double kThirdOfMarch = 19785;  // 2024
  for (const char* text : {"2024-03-03", "2024/3/3", "03.03.24", "3/3/2024", "03-Mar-24",
                           "March 3rd, 2024", "Sun, 3 Mar 2024"}) {
    EXPECT_EQ(parse_date(text, false), kThirdOfMarch) << text;
  }
  for (const char* text : {"2024-03-03T18:00:00Z", "2024-03-03 20:00+02:00", "3/3/2024 6:00 PM"}) {
    EXPECT_EQ(parse_date(text, true), kThirdOfMarch + 0.75) << text;
  }
  EXPECT_EQ(parse_date("04/03/2024", true), parse_date("03/04/2024", false));
  for (const char* text : {"2023-02-29", "1.2.10", "555-123-4567", "12:30:00", "10 Downing St 4"}) {
    EXPECT_FALSE(parse_date(text, true)) << text;
  }
}

RC_GTEST_PROP(Delimited, ReadsBackAnyCellsThatWereWritten, ()) {
  const auto cell = rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab,;\"\n|é")));
  const auto rows = *rc::gen::container<std::vector<std::pair<std::string, std::string>>>(
      rc::gen::pair(cell, cell));
  std::string text = "id,name,label\n";
  for (const auto& [first, second] : rows)
    text += "x," + csv_cell(first) + "," + csv_cell(second) + "\r\n";
  const Table table = parse_delimited({"t", {text.begin(), text.end()}}, {',', 0, true, 3});
  RC_ASSERT(table.rows() == std::ssize(rows));
  for (int64_t row = 0; row < table.rows(); ++row) {
    RC_ASSERT(std::pair(std::string(table.columns[1][row]), std::string(table.columns[2][row])) ==
              rows[row]);
  }
}

}  // namespace
}  // namespace flashgat
