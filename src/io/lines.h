#pragma once

#include <functional>
#include <string>

namespace flashgat {

/// Gives `write` the text of `count` items in their order, a few at a time, while threads share the
/// formatting. append(i, text) adds item i, which has about `lines_each` lines.
void write_lines(int64_t count, int64_t lines_each,
                 const std::function<void(int64_t, std::string&)>& append,
                 const std::function<void(std::string_view)>& write);

}  // namespace flashgat
