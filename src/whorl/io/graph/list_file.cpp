#include "whorl/io/graph/list_file.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "whorl/io/read/selection.hpp"

namespace whorl::io {
namespace {
using Words = std::initializer_list<std::string_view>;

/// The column with the first of the `words` that any has, whatever its case and punctuation.
std::optional<std::size_t> find_any(std::span<const std::string> names, Words words) {
  for (const std::string_view word : words) {
    for (std::size_t column = 0; column < names.size(); ++column) {
      std::string plain = ascii_lower(names[column]);
      std::erase_if(plain, [](char letter) { return std::strchr(" _-.:", letter) != nullptr; });
      if (plain == word) return column;
    }
  }
  return std::nullopt;
}

std::vector<std::size_t> usual_columns(std::span<const std::string> names, std::size_t ids) {
  if (ids == 1) {
    const auto vertex = find_any(
        names, {"vertex", "id", "node", "vertexid", "nodeid", "name", "vertices", "ids", "nodes"});
    return vertex ? std::vector{*vertex} : std::vector<std::size_t>();
  }
  const auto source =
      find_any(names, {"source", "src", "from", "sourceid", "srcid", "fromid", "fromnodeid",
                       "fromnode", "sourcenode", "startid", "origin"});
  const auto target =
      find_any(names, {"target", "dst", "to", "dest", "destination", "targetid", "dstid", "toid",
                       "tonodeid", "tonode", "targetnode", "endid"});
  if (source && target) return {*source, *target};
  return {};
}

/// These could also be the ids of an edge, so they don't make a line a header.
std::vector<std::size_t> short_columns(std::span<const std::string> names) {
  const auto source = find_any(names, {"u", "node1", "vertex1", "id1", "nodea", "i"});
  const auto target = find_any(names, {"v", "node2", "vertex2", "id2", "nodeb", "j"});
  return source && target ? std::vector{*source, *target} : std::vector<std::size_t>();
}

bool names_edges(const std::string& name) {
  return find_any({&name, 1}, {"id", "key", "index", "edgeid", "osmid"}).has_value();
}

bool labels_rows(const std::string& name) {
  return name.empty() || name.starts_with("__index_level_") || name == "Unnamed: 0";
}

ListColumns named_columns(std::span<const std::string> names, std::size_t width,
                          const ListRequest& request) {
  const std::size_t given = request.options.columns.size();
  if (given < 2 || given > 3)
    throw UsageError("--columns takes the source, the target and perhaps the weight");
  Schema schema{.named = !names.empty()};
  for (std::size_t column = 0; column < width; ++column)
    schema.columns.push_back({names.empty() ? default_name(column) : names[column]});
  const std::vector<std::size_t> picked = select_columns(schema, request).features;
  return {{picked[0], picked[1]},
          given == 3 && request.wants_values ? std::optional(picked[2]) : std::nullopt};
}
}  // namespace

bool has_usual_names(std::span<const std::string> names, const ListRequest& request) {
  const std::vector<std::string>& asked = request.options.columns;
  return !usual_columns(names, request.ids).empty() ||
         (!asked.empty() && std::ranges::count(names, asked.front()) > 0);
}

ListColumns choose_columns(std::span<const std::string> names, std::size_t width,
                           const ListRequest& request) {
  if (!request.options.columns.empty()) return named_columns(names, width, request);
  ListColumns columns{usual_columns(names, request.ids)};
  if (columns.ids.empty() && request.ids == 2) columns.ids = short_columns(names);
  const bool are_usual = !columns.ids.empty();
  const auto weight = find_any(names, {"weight", "weights"});
  std::vector<std::size_t> rest;
  for (std::size_t column = 0; column < width; ++column) {
    if (std::ranges::count(columns.ids, column) > 0 || column == weight) continue;
    if (!names.empty() && labels_rows(names[column])) continue;
    (columns.ids.size() < request.ids ? columns.ids : rest).push_back(column);
  }
  if (columns.ids.size() < request.ids) {
    throw InputError(fmt::format("it has {}, and an edge needs two ids{}", counted(width, "column"),
                                 request.advice("--delimiter names what stands between them")));
  }
  const std::size_t others = rest.size();
  if (!names.empty()) std::erase_if(rest, [&](std::size_t at) { return names_edges(names[at]); });
  if (const auto length = find_any(names, {"length", "cost", "distance"}))
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
    std::stable_partition(rest.begin(), rest.end(), [&](std::size_t at) { return at == length; });
  if (request.wants_values) columns.value = weight || rest.empty() ? weight : rest.front();
  const bool is_plain = (are_usual || others == 0) && (!columns.value || weight || others == 1);
  if (!names.empty() && !is_plain) {
    std::vector<std::string> used;
    for (const std::size_t column : columns.ids) used.push_back(shown(names[column]));
    if (columns.value) used.push_back(shown(names[*columns.value]));
    request.note("used the columns " + in_a_list(used) + request.advice("--columns picks others"));
  }
  return columns;
}

void refuse_choices(const ListRequest& request, bool has_text_ids) {
  if (!request.options.columns.empty())
    throw InputError("this format has no columns to choose from; leave out --columns");
  if (request.has_text_ids == true && !has_text_ids)
    throw InputError("its ids can only be numbers; leave out --text-ids");
}

void ListRows::add_value(double value, std::string_view text, const Request& request) {
  if (!(value >= 0)) {
    throw InputError(fmt::format(
        "the weight {} is {}{}", shown(text), value < 0 ? "negative" : "missing or not a number",
        request.advice("--columns with two names leaves the weights out")));
  }
  values.push_back(value);
}

graph::Id parse_id(std::string_view text, char decimal) {
  const auto refuse = [&](std::string_view fault) {
    return InputError(fmt::format("the id {} {}", shown(text), fault));
  };
  const auto leading_digits = [](std::string_view& rest) {
    const std::size_t count = std::min(rest.find_first_not_of("0123456789"), rest.size());
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  };
  if (text.empty()) throw InputError("an id is missing");
  std::string_view rest = text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
  std::string digits(leading_digits(rest));
  std::ptrdiff_t zeros = 0;
  if (rest.starts_with(decimal)) {
    rest.remove_prefix(1);
    const std::string_view fraction = leading_digits(rest);
    digits += fraction;
    zeros -= std::ssize(fraction);
  }
  if (rest.size() > 1 && (rest[0] == 'e' || rest[0] == 'E')) {
    std::int16_t exponent = 0;
    const char* const start = rest.data() + (rest[1] == '+' ? 2 : 1);
    const auto [stop, error] = std::from_chars(start, rest.data() + rest.size(), exponent);
    if (error == std::errc{}) rest.remove_prefix(stop - rest.data());
    zeros += exponent;
  }
  if (digits.empty() || !rest.empty())
    throw refuse("is not a number; --text-ids reads ids as text");
  if (text.starts_with('-')) throw refuse("is negative; --text-ids reads ids as text");
  const bool was_a_float = text.find_first_not_of("+0123456789") != std::string_view::npos;
  // A spreadsheet shows long numbers as 1.23457E+14, and their last digits are gone.
  if (zeros > 0 && digits.size() > 3) throw refuse("seems to have been rounded");
  for (; zeros < 0 && digits.size() > 1 && digits.back() == '0'; ++zeros) digits.pop_back();
  if (zeros < 0 && digits != "0") throw refuse("is not a whole number");
  digits.append(std::clamp<std::ptrdiff_t>(zeros, 0, 20), '0');
  graph::Id id = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), id).ec != std::errc{})
    throw refuse("is above the limit of 2^63 - 1; --text-ids reads ids as text");
  if (was_a_float && id > graph::Id{1} << 53) throw refuse("seems to have been rounded");
  return id;
}
}  // namespace whorl::io
