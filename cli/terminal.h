// Standard output for results, standard error for notes and progress, and Ctrl-C.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace flashgat::cli {

/// Each writes the text and a line break.
void print_result(std::string_view text);
void print_note(std::string_view text);
/// A result, as it is.
void print_text(std::string_view text);

/// A bar that redraws one line of a terminal, and shows nothing anywhere else.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double fraction, std::string_view label);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
  bool visible_ = false;
};

struct Interrupted {};

/// From here on the first Ctrl-C waits for stop_if_interrupted, so that temporary files are
/// removed. A second one ends the process at once.
void catch_interrupts();
bool was_interrupted();
void stop_if_interrupted();

}  // namespace flashgat::cli
