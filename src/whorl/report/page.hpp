#pragma once
#include <utility>
#include <vector>

#include "whorl/report/html.hpp"

namespace whorl::report {
/// A report: one file, which loads nothing.
class Page {
 public:
  using Figures = std::vector<std::pair<std::string, std::string>>;

  /// `figures` are names and values for the top of the page.
  Page(std::string title, const Figures& figures);

  /// A card stands beside the next one if there is room, unless it is wide.
  [[nodiscard]] static Html card(const Html& heading, std::string_view caption, const Html& content,
                                 bool is_wide = false);
  [[nodiscard]] std::size_t bytes() const { return body_.markup.size(); }
  void add_section(std::string_view heading, std::string_view caption, const Html& cards);

  /// A literal, since it is not escaped. A page that has none forbids all scripts.
  void set_script(const char* script) { script_ = script; }

  /// The whole file, ending with the command that made it.
  [[nodiscard]] std::string finish(std::string_view command) const;

 private:
  std::string title_;
  Html body_;
  const char* script_ = nullptr;
};
}  // namespace whorl::report
