#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/check.h"
#include "io/csv.h"
#include "io/table.h"

namespace flashgat {

/// Cuts delimited text into rows of cells, with quotes as RFC 4180 has them. Spaces around a cell
/// are dropped. The separator ' ' stands for any run of spaces and tabs.
class RowSplitter {
 public:
  /// The range must end with a line break. Doubled quotes are undone in place if `edits`.
  RowSplitter(Source& source, char separator, size_t begin, size_t end, bool edits)
      : source_(source),
        text_(source.text.data()),
        at_(begin),
        end_(end),
        separator_(separator),
        tab_(separator == ' ' ? '\t' : separator),
        edits_(edits) {}

  bool done() const { return at_ >= end_; }
  size_t position() const { return at_; }

  /// Whether a comment such as "# Nodes: 7" comes next. An id such as #tag is none.
  bool at_comment() const {
    return (text_[at_] == '#' || text_[at_] == '%') &&
           std::strchr(" \t\r\n#%-=", text_[at_ + 1]) != nullptr;
  }
  void skip_line() {
    while (text_[at_++] != '\n') {
    }
  }

  /// Calls emit(index, cell) for each cell of the next row, and returns their number.
  template <class Emit>
  size_t row(const Emit& emit) {
    skip_blanks();
    for (size_t count = 0;; ++at_, skip_blanks()) {
      const std::optional<Cell> quoted = text_[at_] == '"' ? take_quoted() : std::nullopt;
      emit(count++, quoted ? *quoted : take_plain());
      if (separator_ == ' ') {
        skip_blanks();
        if (text_[at_] != '\n') --at_;
      }
      if (text_[at_] == '\n') {
        ++at_;
        return count;
      }
    }
  }

 private:
  bool is_blank(char c) const { return c == ' ' || c == '\r' || (c == '\t' && separator_ != '\t'); }
  bool ends_cell(char c) const { return c == separator_ || c == '\n' || c == tab_; }
  void skip_blanks() {
    while (is_blank(text_[at_])) ++at_;
  }

  Cell cell(size_t begin, size_t end) const {
    if (end - begin > Cell::kLongest) [[unlikely]] {
      fail("{}: a cell is longer than the limit of 16 MB", source_.where(begin));
    }
    if (text_[begin] == '\'' && starts_formula({text_ + begin, end - begin})) ++begin;
    return {begin, end - begin};
  }

  Cell take_plain() {
    const size_t begin = at_;
    size_t end = begin;
    while (!ends_cell(text_[end])) ++end;
    at_ = end;
    while (end > begin && is_blank(text_[end - 1])) --end;
    return cell(begin, end);
  }

  // Empty if text follows the closing quote, as in: "Bud" Smith.
  std::optional<Cell> take_quoted() {
    const size_t begin = at_ + 1;
    size_t close = begin;
    bool doubled = false;
    for (;; close += 2, doubled = true) {
      close = std::find(text_ + close, text_ + end_, '"') - text_;
      if (close == end_ && !edits_) return {};
      if (close == end_) fail("{}: a quote is opened and never closed", source_.where(at_));
      if (text_[close + 1] != '"') break;
    }
    size_t after = close + 1;
    while (!ends_cell(text_[after]) && is_blank(text_[after])) ++after;
    if (!ends_cell(text_[after])) return {};
    at_ = after;
    if (!doubled || !edits_) return cell(begin, close);
    size_t end = begin;
    for (size_t from = begin; from < close; from += text_[from] == '"' ? 2 : 1)
      text_[end++] = text_[from];
    std::fill(text_ + end, text_ + close, ' ');  // so that no line is counted twice
    return cell(begin, end);
  }

  const Source& source_;
  char* text_;
  size_t at_;
  size_t end_;
  char separator_;
  char tab_;
  bool edits_;
};

}  // namespace flashgat
