#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace whorl::cli {
namespace {
constexpr const char* erase_line = "\r\033[K";
}  // namespace

Terminal::Terminal(bool quiet) : quiet_(quiet), interactive_(isatty(STDERR_FILENO) != 0) {}

void Terminal::progress(std::string_view phase, std::uint64_t done, std::uint64_t total) {
  using namespace std::chrono_literals;
  const auto now = Clock::now();
  if (quiet_ || total == 0 || now - last_shown_ < (interactive_ ? 100ms : 10s)) return;
  last_shown_ = now;
  if (!interactive_) {
    status(fmt::format("{}: {} of at most {}", phase, done, total));
    return;
  }
  constexpr std::uint64_t width = 24;
  const std::string filled(done * width / total, '#');
  std::fputs(
      fmt::format("{}{} [{:<{}}] {}/{}", erase_line, phase, filled, width, done, total).c_str(),
      stderr);
  bar_shown_ = true;
}

void Terminal::note(std::string_view message) { print_line("note: ", message); }

void Terminal::warning(std::string_view message) { print_line("warning: ", message); }

void Terminal::status(std::string_view message) {
  if (!quiet_) print_line("", message);
}

void Terminal::clear_bar() {
  if (bar_shown_) std::fputs(erase_line, stderr);
  bar_shown_ = false;
}

void Terminal::print_line(std::string_view kind, std::string_view message) {
  clear_bar();
  std::fputs(fmt::format("whorl: {}{}\n", kind, message).c_str(), stderr);
}
}  // namespace whorl::cli
