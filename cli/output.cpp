#include "output.h"

#include <vector>

#include "core/parallel.h"
#include "terminal.h"

namespace flashgat::cli {

void Output::line(std::string_view text) {
  if (!file_) return print_result(text);
  file_->write(text);
  file_->write("\n");
}

void Output::lines(int64_t count, const std::function<void(int64_t, std::string&)>& append) {
  constexpr int64_t kLinesOfATask = 2048;
  std::vector<std::string> texts(threads());
  for (int64_t first = 0; first < count; first += kLinesOfATask * std::ssize(texts)) {
    stop_if_interrupted();
    const auto tasks = static_cast<int>(
        std::min(std::ssize(texts), (count - first + kLinesOfATask - 1) / kLinesOfATask));
    parallel_for(tasks, [&](int task) {
      std::string text = std::move(texts[task]);  // away from the other threads' cache line
      text.clear();
      const int64_t begin = first + task * kLinesOfATask;
      for (int64_t i = begin; i < std::min(begin + kLinesOfATask, count); ++i) {
        if (i > begin) text += '\n';
        append(i, text);
      }
      texts[task] = std::move(text);
    });
    for (int task = 0; task < tasks; ++task) line(texts[task]);
  }
}

}  // namespace flashgat::cli
