#include "terminal.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "core/check.h"

namespace flashgat::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

std::atomic<bool> interrupted = false;

}  // namespace

void print_result(std::string_view text) { print_text(std::string(text) + '\n'); }

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

void print_note(std::string_view text) { std::fputs(fmt::format("{}\n", text).c_str(), stderr); }

void ProgressBar::show(double fraction, std::string_view label) {
  constexpr int kCells = 24;
  constexpr std::chrono::milliseconds kRedraw(100);
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < kRedraw) return;
  drawn_ = now;
  if (isatty(STDERR_FILENO) == 0) return;

  fraction = std::clamp(fraction, 0.0, 1.0);
  const double spent = std::chrono::duration<double>(now - start_).count();
  const std::string left =
      fraction > 0 ? fmt::format(", {:.0f} s left", spent / fraction - spent) : "";
  const std::string done(static_cast<size_t>(fraction * kCells), '#');
  std::fputs(fmt::format("{}[{:.<{}}] {}{}", kEraseLine, done, kCells, label, left).c_str(),
             stderr);
  visible_ = true;
}

void ProgressBar::clear() {
  if (visible_) std::fputs(kEraseLine, stderr);
  visible_ = false;
}

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

bool was_interrupted() { return interrupted; }

void stop_if_interrupted() {
  if (interrupted) throw Interrupted();
}

}  // namespace flashgat::cli
