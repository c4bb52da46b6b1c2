#include "io/lines.h"

#include <vector>

#include "core/parallel.h"

namespace flashgat {

void write_lines(int64_t count, int64_t lines_each,
                 const std::function<void(int64_t, std::string&)>& append,
                 const std::function<void(std::string_view)>& write) {
  constexpr int64_t kLinesOfATask = 1 << 13;
  const int64_t step = 1 + kLinesOfATask / std::max<int64_t>(lines_each, 1);
  std::vector<std::string> texts(4 * static_cast<size_t>(threads()));
  for (int64_t first = 0; first < count; first += step * std::ssize(texts)) {
    const auto tasks =
        static_cast<int>(std::min(std::ssize(texts), (count - first + step - 1) / step));
    parallel_for(tasks, [&](int task) {
      std::string text = std::move(texts[task]);  // away from the other threads' cache line
      text.clear();
      const int64_t begin = first + task * step;
      for (int64_t i = begin; i < std::min(begin + step, count); ++i) append(i, text);
      texts[task] = std::move(text);
    });
    for (int task = 0; task < tasks; ++task) write(texts[task]);
  }
}

}  // namespace flashgat
