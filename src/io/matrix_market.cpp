#include "io/matrix_market.h"

#include "core/text.h"
#include "io/delimited.h"
#include "io/row_splitter.h"

namespace flashgat {

bool is_matrix_market(const Source& source) {
  constexpr std::string_view kBanner = "%%matrixmarket";
  return lower_case({source.text.data(), std::min(source.text.size(), kBanner.size())}) == kBanner;
}

MatrixMarket parse_matrix_market(Source source) {
  RowSplitter splitter(source, ' ', 0, source.text.size(), false);
  const auto words = [&] {
    std::vector<std::string> found;
    splitter.row([&](size_t, Cell cell) { found.push_back(lower_case(source.view(cell))); });
    return found;
  };
  const std::vector<std::string> banner = words();
  require(banner.size() == 5 && banner[2] == "coordinate" && banner[3] != "complex" &&
              (banner[4] == "general" || banner[4] == "symmetric"),
          "{}: only real, integer and pattern matrices in coordinate form can be read, general or "
          "symmetric",
          source.where(0));
  while (!splitter.done() && std::strchr("%\r\n", source.text[splitter.position()]) != nullptr)
    splitter.skip_line();
  require(!splitter.done(), "{} ends before the matrix's size", source.name);

  const std::string size_line = source.where(splitter.position());
  std::vector<int64_t> sizes;
  for (const std::string& word : words()) sizes.push_back(parse_number<int64_t>(word).value_or(-1));
  require(sizes.size() == 3 && std::ranges::min(sizes) >= 0,
          "{}: expected the numbers of rows, columns and entries", size_line);
  const DelimitedLayout layout = {' ', splitter.position(), false,
                                  banner[3] == "pattern" ? 2U : 3U};
  MatrixMarket matrix = {sizes[0], sizes[1], banner[4] == "symmetric",
                         parse_delimited(std::move(source), layout)};
  require(matrix.entries.rows() == sizes[2], "{} promises {} entries, but there are {}", size_line,
          sizes[2], matrix.entries.rows());
  constexpr int64_t kMostUnlisted = 10'000'000;
  require(std::max(sizes[0], sizes[1]) <= kMostUnlisted + 2 * sizes[2],
          "{}: over {} of its rows or columns would be empty", size_line, kMostUnlisted);
  for (size_t c = 0; c < layout.width; ++c)
    matrix.entries.columns[c].name = std::array{"row", "column", "weight"}[c];
  matrix.entries.has_header = true;
  return matrix;
}

}  // namespace flashgat
