#include "whorl/report/sheet.hpp"

#include <algorithm>
#include <span>

#include "whorl/core/words.hpp"
#include "whorl/report/page.hpp"

namespace whorl::report {
namespace {
constexpr std::size_t longest_cell = 80;

std::string rest_of(std::size_t rows, std::size_t shown) {
  return rows > shown ? fmt::format("{} more rows are in the result table.", grouped(rows - shown))
                      : "";
}

/// A name must not steer the terminal.
std::string printable(std::string_view text) {
  std::string plain = shortened(text, longest_cell);
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return plain;
}
}  // namespace

Html Sheet::as_card(std::size_t most_rows) const {
  Html lines = html("<tr>");
  const auto align = [&](std::size_t column) {
    return Html{column < labels ? R"( class="name")" : ""};
  };
  for (std::size_t column = 0; column < header.size(); ++column) {
    lines += html("<th{}>{}</th>", align(column), shortened(header[column], longest_cell));
  }
  for (const Row& row : std::span(rows).first(std::min(most_rows, rows.size()))) {
    lines += html("</tr>\n<tr>");
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string text = shortened(row[column].text, longest_cell);
      lines += html("<td{}>{}</td>", align(column),
                    row[column].is_marked ? html("<mark>{}</mark>", text) : html("{}", text));
    }
  }
  return Page::card(html("{}", title), marks.empty() ? caption : caption + " Marked: " + marks,
                    html(R"(<div class="sheet"><table>{}</tr></table></div><p>{}</p>)", lines,
                         rest_of(rows.size(), most_rows)),
                    /*is_wide=*/header.size() > 5);
}

std::string Sheet::as_text(std::size_t most_rows) const {
  std::vector<Row> lines(1);
  for (const std::string& name : header) lines.front().push_back({name});
  lines.insert(lines.end(), rows.begin(),
               rows.begin() + static_cast<std::ptrdiff_t>(std::min(most_rows, rows.size())));
  std::vector<std::size_t> widths(header.size());
  bool has_marks = false;
  for (Row& line : lines) {
    for (std::size_t column = 0; column < line.size(); ++column) {
      line[column].text = printable(line[column].text);
      widths[column] = std::max(widths[column], characters_in(line[column].text));
      has_marks |= line[column].is_marked;
    }
  }
  std::string text = title + "\n";
  for (const Row& line : lines) {
    text += ' ';
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::string& cell = line[column].text;
      const std::string padding(widths[column] - characters_in(cell), ' ');
      text += fmt::format(" {}{}", column < labels ? cell + padding : padding + cell,
                          line[column].is_marked ? '!' : ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  if (rows.size() > most_rows) text += fmt::format("  {}\n", rest_of(rows.size(), most_rows));
  if (has_marks) text += fmt::format("  ! {}\n", marks);
  return text;
}
}  // namespace whorl::report
