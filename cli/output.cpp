#include "output.h"

#include "io/lines.h"
#include "terminal.h"

namespace flashgat::cli {

void Output::write(std::string_view text) {
  stop_if_interrupted();
  if (file_) return file_->write(text);
  print_text(text);
}

void Output::lines(int64_t count, const std::function<void(int64_t, std::string&)>& append) {
  const auto with_break = [&](int64_t i, std::string& text) {
    append(i, text);
    text += '\n';
  };
  write_lines(count, 1, with_break, [&](std::string_view text) { write(text); });
}

}  // namespace flashgat::cli
