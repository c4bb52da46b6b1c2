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
    splitter.row([&](size_t, Cell cell) {
      row.cells.emplace_back(source.text.data() + cell.offset, size_t{cell.size});
    });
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

int64_t known_names(const SampleRow& row, const DelimitedHints& hints) {
  std::set<std::string> found;
  for (const std::string_view cell : row.cells) {
    if (!is_number(cell) && hints.known_keys.contains(name_key(cell))) found.insert(name_key(cell));
  }
  return std::ssize(found);
}

bool is_value(std::string_view cell) {
  return is_number(cell) || parse_boolean(cell) || parse_date(cell, true) ||
         parse_date(cell, false);
}

// For a first row without known names.
bool looks_like_header(const Source& source, std::span<const SampleRow> rows) {
  const SampleRow& first = rows.front();
  for (size_t c = 0; c < first.cells.size() && rows.size() > 1; ++c) {
    const auto values = std::ranges::count_if(rows.subspan(1), [&](const SampleRow& row) {
      return c < row.cells.size() && is_value(row.cells[c]);
    });
    const std::string_view name = first.cells[c];
    if (2 * values >= std::ssize(rows) && !is_value(name) && !is_missing_value(name)) return true;
  }
  if (rows.size() == 1 || std::ranges::any_of(first.cells, is_value)) return false;

  // All is text. A name does not come again as a cell, but an id or a class does.
  const std::string_view rest(source.text.data() + rows[1].begin - 1,
                              source.text.size() - rows[1].begin + 1);
  const auto stands_alone = [&](size_t at) {
    return std::strchr(",;|\t \"\r\n", rest[at]) != nullptr;
  };
  for (const std::string_view cell : first.cells) {
    for (size_t at = 1; !cell.empty() && (at = rest.find(cell, at)) != std::string_view::npos;
         ++at) {
      if (stands_alone(at - 1) && stands_alone(at + cell.size())) return false;
    }
  }
  fail("{}: {} may be a column's name or a value; say which with --header or --no-header",
       source.where(first.begin), excerpt(first.cells[0]));
}

}  // namespace

DelimitedLayout find_layout(Source& source, const DelimitedHints& hints) {
  source.separator = ',';
  const Sample sample = best_sample(source, hints.separator);
  const std::vector<SampleRow>& rows = sample.rows;
  require(!rows.empty(), "{} is empty: it has no rows", source.name);

  // Titles come before a row of known names, and otherwise do not have the table's shape.
  constexpr int64_t kMostTitles = 12;
  const auto last_title = rows.begin() + std::min(std::ssize(rows) - 1, kMostTitles);
  auto first = std::find_if(rows.begin(), last_title + 1,
                            [&](const SampleRow& row) { return known_names(row, hints) >= 2; });
  if (first == last_title + 1) {
    first = std::find_if(rows.begin(), last_title, [&](const SampleRow& row) {
      const bool odd =
          row.cells.size() != sample.width || (row.filled() == 1 && !row.cells[0].empty());
      return sample.width == 1 || !odd || is_number(row.cells[0]) || known_names(row, hints) > 0;
    });
  }
  DelimitedLayout layout = {sample.separator, first->begin};
  for (auto title = rows.begin(); title != first; ++title) {
    layout.notes.push_back(fmt::format("{} is taken for a title: {}", source.where(title->begin),
                                       excerpt(title->cells[0])));
  }
  layout.header = known_names(*first, hints) > 0 ||
                  (hints.header ? *hints.header : looks_like_header(source, {first, rows.end()}));
  layout.width = layout.header ? first->cells.size() : sample.width;
  return layout;
}

}  // namespace flashgat
