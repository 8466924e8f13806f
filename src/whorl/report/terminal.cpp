#include "whorl/report/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "whorl/report/html.hpp"

namespace whorl::report {
namespace {
constexpr const char* erase_line = "\r\033[K";

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(std::min(seconds, 1e9)));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool is_a_person_watching() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}
}  // namespace

std::string progress_line(const Progress& progress, double rate, std::size_t width) {
  const bool has_end = progress.total > 0;
  const double share = has_end ? std::min(progress.done / progress.total, 1.0) : 0;
  const auto count = [](double units) { return grouped(static_cast<std::size_t>(units)); };
  std::string text = fmt::format("{:.0f}%", 100 * share);
  if (!progress.unit.empty()) {
    text = fmt::format(
        "{}{} {}", count(progress.done),
        has_end ? fmt::format("/{}", count(std::max(progress.total, progress.done))) : "",
        progress.unit);
    if (rate > 0)
      text += rate >= 0.1 ? fmt::format(", {}/s", rounded(rate, 3))
                          : fmt::format(", {} each", duration_text(1 / rate));
  }
  if (rate > 0 && has_end) {
    text += fmt::format(", {}{} left", progress.may_end_sooner ? "at most " : "",
                        duration_text((1 - share) * progress.total / rate));
  }
  const std::size_t used = progress.phase.size() + text.size() + 5;
  if (!has_end || width < used + 6) return fmt::format("{}: {}", progress.phase, text);
  const std::size_t cells = std::min<std::size_t>(width - used, 20);
  const std::string filled(static_cast<std::size_t>(share * static_cast<double>(cells)), '#');
  return fmt::format("{} [{:-<{}}] {}", progress.phase, filled, cells, text);
}

Terminal::Terminal(bool quiet) : quiet_(quiet), interactive_(is_a_person_watching()) {}

void Terminal::progress(const Progress& progress) {
  using namespace std::chrono_literals;
  if (quiet_) return;
  const auto now = Clock::now();
  if (progress.phase != phase_ || progress.done < done_at_start_) {
    phase_ = progress.phase;
    phase_start_ = now;
    done_at_start_ = progress.done;
  }
  const double seconds = std::chrono::duration<double>(now - phase_start_).count();
  if (now - last_shown_ < (interactive_ ? 100ms : 10s) || seconds < 0.05) return;
  last_shown_ = now;
  const double rate = (progress.done - done_at_start_) / seconds;
  if (!interactive_) return status(progress_line(progress, rate, 0));
  // A line that wrapped couldn't be erased.
  const std::size_t width = terminal_width();
  std::fputs((erase_line + progress_line(progress, rate, width).substr(0, width - 1)).c_str(),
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
}  // namespace whorl::report
