#include <map>

#include "core/text.h"
#include "io/cells.h"
#include "io/delimited.h"
#include "io/row_splitter.h"

namespace flashgat {
namespace {

struct SampleRow {
  size_t begin;
  std::vector<std::string_view> cells;

  int64_t filled() const {
    return std::ranges::count_if(cells, [](auto cell) { return !cell.empty(); });
  }
  bool has_number() const { return std::ranges::any_of(cells, is_number); }
};

// The first rows as one separator cuts them.
struct Sample {
  char separator;
  std::vector<SampleRow> rows;
  size_t width = 0;      // the commonest
  double agreement = 0;  // the share of rows that have it
};

Sample take_sample(Source& source, char separator) {
  constexpr size_t kRows = 200;
  constexpr size_t kBytes = 1 << 18;
  constexpr size_t kLeastRows = 4;
  Sample sample = {separator};
  std::map<size_t, int> widths;
  RowSplitter splitter(source, separator, 0, source.text.size(), false);
  while (!splitter.done() &&
         sample.rows.size() < (splitter.position() < kBytes ? kRows : kLeastRows)) {
    if (splitter.at_comment()) {
      splitter.skip_line();
      continue;
    }
    SampleRow row = {splitter.position()};
    splitter.row([&](size_t, Cell cell) { row.cells.push_back(source.view(cell)); });
    if (row.filled() == 0) continue;
    ++widths[row.cells.size()];
    sample.rows.push_back(std::move(row));
  }
  for (const auto& [width, count] : widths) {
    const double share = count / static_cast<double>(sample.rows.size());
    if (share >= sample.agreement)
      std::tie(sample.width, sample.agreement) = std::pair(width, share);
  }
  return sample;
}

// Of separators that cut the rows about equally evenly, the one that is rarest within cells.
Sample best_sample(Source& source, char given) {
  Sample best = take_sample(source, given != 0 ? given : ',');
  if (given != 0) return best;
  double to_beat = 0.3;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    Sample sample = take_sample(source, separator);
    // A header must be cut too, which tells a list of tags such as a|b from the separator.
    const size_t lead = std::min<size_t>(sample.rows.size(), 12);
    const auto uncut = std::count_if(
        sample.rows.begin(), sample.rows.begin() + std::ssize(std::span(sample.rows).first(lead)),
        [&](const SampleRow& row) { return row.cells.size() == 1; });
    const double merit = sample.agreement - 0.01 * static_cast<double>(uncut);
    if (sample.width < 2 || merit <= to_beat || (separator == ' ' && to_beat > 0.3)) continue;
    to_beat = merit;
    best = std::move(sample);
  }
  return best;
}

bool is_value(std::string_view cell) {
  return is_number(cell) || parse_boolean(cell) || parse_date(cell, true) ||
         parse_date(cell, false);
}

// Tells a header from data. A name does not come again as a cell, but an id or a class does.
class HeaderSigns {
 public:
  HeaderSigns(const Source& source, std::span<const SampleRow> rows, const DelimitedHints& hints)
      : source_(source), rows_(rows), hints_(hints) {}

  int64_t known_names(const SampleRow& row) const {
    std::set<std::string> found;
    for (const std::string_view cell : row.cells) {
      const std::string key = name_key(cell);
      if (!is_number(cell) && hints_.known_keys.contains(key) && !recurs(row, cell))
        found.insert(key);
    }
    return std::ssize(found);
  }

  /// Whether it has text above a column of numbers, booleans or dates.
  bool heads_values(const SampleRow& row) const {
    const auto below = rows_.subspan(&row - rows_.data() + 1);
    for (size_t c = 0; c < row.cells.size(); ++c) {
      const std::string_view name = row.cells[c];
      if (is_value(name) || is_missing_value(name)) continue;
      const auto values = std::ranges::count_if(below, [&](const SampleRow& other) {
        return c < other.cells.size() && is_value(other.cells[c]);
      });
      if (2 * values > std::ssize(below) && !recurs(row, name)) return true;
    }
    return false;
  }

  bool is_header(const SampleRow& row) const {
    const int64_t known = known_names(row);
    if (known >= 2 || (known == 1 && heads_values(row))) return true;
    if (hints_.header) return *hints_.header;
    if (heads_values(row)) return true;
    if (std::ranges::any_of(row.cells,
                            [&](auto cell) { return is_value(cell) || recurs(row, cell); }))
      return false;
    if (known == 1 || &row == &rows_.back()) return known == 1;
    if (std::ranges::any_of(row.cells, [&](auto cell) { return recurs_in_file(row, cell); }))
      return false;
    fail("{}: {} may be a column's name or a value; say which with --header or --no-header",
         source_.where(row.begin), excerpt(row.cells[0]));
  }

 private:
  bool recurs(const SampleRow& row, std::string_view cell) const {
    return !cell.empty() && std::ranges::any_of(rows_, [&](const SampleRow& other) {
      return other.begin > row.begin && other.cells != row.cells &&
             std::ranges::count(other.cells, cell) > 0;
    });
  }

  bool recurs_in_file(const SampleRow& row, std::string_view cell) const {
    const std::string_view text(source_.text.data(), source_.text.size());
    const auto ends_cell = [&](size_t at) {
      return std::strchr(",;|\t \"\r\n", text[at]) != nullptr;
    };
    for (size_t at = (&row + 1)->begin;
         !cell.empty() && (at = text.find(cell, at)) != std::string_view::npos; ++at) {
      if (ends_cell(at - 1) && ends_cell(at + cell.size())) return true;
    }
    return false;
  }

  const Source& source_;
  std::span<const SampleRow> rows_;
  const DelimitedHints& hints_;
};

}  // namespace

DelimitedLayout find_layout(Source& source, const DelimitedHints& hints) {
  source.separator = ',';
  const Sample sample = best_sample(source, hints.separator);
  const std::vector<SampleRow>& rows = sample.rows;
  require(!rows.empty(), "{} is empty: it has no rows", source.name);

  // Titles come before a row of names, and otherwise do not have the table's shape.
  constexpr int64_t kMostTitles = 12;
  const HeaderSigns signs(source, rows, hints);
  const auto last_title = rows.begin() + std::min(std::ssize(rows) - 1, kMostTitles);
  auto first = std::find_if(rows.begin(), last_title + 1,
                            [&](const SampleRow& row) { return signs.known_names(row) >= 2; });
  if (first == last_title + 1 || (first != rows.begin() && hints.header == false)) {
    first = std::find_if(rows.begin(), last_title, [&](const SampleRow& row) {
      if (sample.width == 1 || is_number(row.cells[0]) || signs.known_names(row) > 0) return true;
      const SampleRow& next = *(&row + 1);
      return row.cells.size() == sample.width && (row.filled() > 1 || row.cells[0].empty()) &&
             !(signs.heads_values(row) && !next.has_number() && signs.heads_values(next));
    });
  }
  DelimitedLayout layout = {sample.separator, first->begin};
  for (auto title = rows.begin(); title != first; ++title) {
    layout.notes.push_back(fmt::format("{} is taken for a title: {}", source.where(title->begin),
                                       excerpt(title->cells[0])));
  }
  layout.header = signs.is_header(*first);
  layout.width = layout.header ? first->cells.size() : sample.width;
  return layout;
}

}  // namespace flashgat
