#include "whorl/io/read/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "whorl/core/error.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
using Places = std::vector<std::size_t>;
constexpr std::size_t most_listed = 8;

std::vector<std::string> names_at(const Schema& schema, const Places& places) {
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const std::size_t place : places) names.push_back(schema.columns[place].name);
  return names;
}

std::string listed(const Schema& schema, const Places& places) {
  std::string text;
  for (std::size_t index = 0; index < std::min(most_listed, places.size()); ++index) {
    text += (index > 0 ? ", " : "") + shown(schema.columns[places[index]].name);
  }
  return places.size() > most_listed
             ? fmt::format("{} and {} more", text, places.size() - most_listed)
             : text;
}

template <class Keep>
Places places_where(const Schema& schema, const Keep& keep) {
  Places places;
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    if (keep(schema.columns[place], place)) places.push_back(place);
  }
  return places;
}

Places data_columns(const Schema& schema, const Selection& taken = {}) {
  return places_where(schema, [&](const FileColumn& column, std::size_t place) {
    return column.role == FileColumn::Role::data && place != taken.id && place != taken.weights &&
           std::ranges::count(taken.labels, place) == 0;
  });
}

class NameIndex {
 public:
  explicit NameIndex(const Schema& schema) : schema_(schema) {
    for (std::size_t place = 0; place < schema.columns.size(); ++place) {
      const FileColumn& column = schema.columns[place];
      if (column.role == FileColumn::Role::spare) continue;
      all_.push_back(place);
      columns_[loosely(column.name)].push_back(place);
      if (!column.list.empty()) lists_[loosely(column.list)].push_back(place);
    }
  }

  [[nodiscard]] bool has(const std::string& name) const { return columns_.contains(loosely(name)); }

  [[nodiscard]] std::size_t find(const std::string& name) const {
    if (!has(name)) {
      const auto names = names_at(schema_, all_);
      throw InputError(fmt::format(
          "no column is named {}; the file has {}{}{}", shown(name),
          schema_.named ? "" : "no header, so its columns are ", listed(schema_, all_),
          names.size() > most_listed ? "; the nearest is " + shown(nearest_name(name, names))
                                     : ""));
    }
    const Places& close = columns_.at(loosely(name));
    Places exact = close;
    std::erase_if(exact, [&](std::size_t place) { return schema_.columns[place].name != name; });
    const Places& found = exact.empty() ? close : exact;
    if (found.size() > 1) {
      throw InputError(fmt::format("the name {} fits both column {} and column {}; rename one",
                                   shown(name), found[0] + 1, found[1] + 1));
    }
    return found.front();
  }

  /// One column, or all the items of a list.
  [[nodiscard]] Places find_all(const std::string& name) const {
    const auto list = lists_.find(loosely(name));
    return list == lists_.end() || has(name) ? Places{find(name)} : list->second;
  }

 private:
  static std::string loosely(std::string_view name) { return ascii_lower(trimmed(name)); }

  const Schema& schema_;
  Places all_;
  std::map<std::string, Places> columns_;
  std::map<std::string, Places> lists_;
};

std::optional<std::string> repeated_name(std::vector<std::string> names) {
  std::ranges::sort(names);
  const auto repeat = std::ranges::adjacent_find(names);
  return repeat == names.end() ? std::nullopt : std::optional(*repeat);
}

Places features_as_asked(const Schema& schema, const NameIndex& index, const Selection& taken,
                         const Request& request) {
  const auto& columns = request.options.columns;
  Places features = columns.empty() ? data_columns(schema, taken) : Places();
  for (const std::string& name : columns) {
    const Places found = index.find_all(name);
    features.insert(features.end(), found.begin(), found.end());
  }
  if (features.empty()) throw InputError("no column is left to use as a feature");
  if (const auto name = repeated_name(names_at(schema, features))) {
    if (!columns.empty())
      throw UsageError(fmt::format("--columns asks for {} twice", shown(*name)));
    request.note(fmt::format("several columns are named {}; all are used", shown(*name)));
  }
  return features;
}

Places match_by_name(const Schema& schema, const NameIndex& index, const Features& like,
                     Places others, const Request& request) {
  Places features;
  std::map<std::size_t, std::string> expected;
  for (const std::string& name : like.names) {
    features.push_back(index.find(name));
    const auto [taken, is_new] = expected.emplace(features.back(), name);
    if (!is_new) {
      throw InputError(fmt::format("one column, {}, can't stand for both the features {} and {}",
                                   shown(schema.columns[taken->first].name), shown(taken->second),
                                   shown(name)));
    }
  }
  for (const std::string& name : request.expected_extras) {
    if (index.has(name)) expected.emplace(index.find(name), name);
  }
  std::erase_if(others, [&](std::size_t place) { return expected.contains(place); });
  if (!others.empty()) {
    request.note(fmt::format("ignored {}, not among the features", listed(schema, others)));
  }
  return features;
}

// pandas calls the columns of a bare array 0, 1, 2 …, which are no names to match by.
bool is_numbered(const std::vector<std::string>& names) {
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] != std::to_string(index)) return false;
  }
  return true;
}

Places features_like(const Features& like, const Schema& schema, const NameIndex& index,
                     const Selection& taken, const Request& request) {
  const bool are_listed = !request.options.columns.empty();
  Places all =
      are_listed ? features_as_asked(schema, index, taken, request) : data_columns(schema, taken);
  if (names_at(schema, all) == like.names) return all;
  const auto is_present = [&](const std::string& name) { return index.has(name); };
  const bool table_has_names = schema.named && !is_numbered(names_at(schema, all));
  const bool like_has_names = like.named && !is_numbered(like.names);
  const bool by_name = are_listed
                           ? std::ranges::is_permutation(names_at(schema, all), like.names)
                           : (table_has_names && like_has_names) ||
                                 (schema.named && std::ranges::all_of(like.names, is_present));
  if (by_name) return match_by_name(schema, index, like, all, request);
  if (all.size() != like.names.size()) {
    throw InputError(fmt::format("it has {}, but the {} has {}{}", counted(all.size(), "column"),
                                 request.is_companion ? "data" : "model",
                                 counted(like.names.size(), "feature"),
                                 request.advice("--columns picks those that stand for them")));
  }
  if (!are_listed && !request.is_companion && table_has_names != like_has_names) {
    request.note(fmt::format("matched the columns by position, as {} has no names for them",
                             like_has_names ? "this table" : "the model"));
  }
  return all;
}

/// Those with usual names keep them. The others get, in order, the columns that are left.
Places guess_roles(const Schema& schema, Places left, const Selection& taken,
                   std::span<const Request::Role> roles) {
  const auto has_name = [&](const Request::Role& role) {
    return [&](std::size_t place) { return is_usual_name(schema.columns[place].name, role); };
  };
  std::vector<std::optional<std::size_t>> named(roles.size());
  for (std::size_t role = 0; role < roles.size(); ++role) {
    const auto found = std::ranges::find_if(left, has_name(roles[role]));
    if (found == left.end()) continue;
    named[role] = *found;
    left.erase(found);
  }
  const auto wanted =
      static_cast<std::size_t>(std::ranges::count(named, std::optional<std::size_t>()));
  const Request::Role time{.usual_names = {"timestamp", "time", "date", "datetime", "ts"}};
  const Request::Role number{.usual_names = {"id", "index", "row", "unnamed:0"}};
  std::erase_if(left, has_name(time));
  if (left.size() > wanted)
    std::erase_if(left, [&](std::size_t place) { return place == taken.id; });
  if (left.size() > wanted) std::erase_if(left, has_name(number));
  Places places;
  for (auto next = left.begin(); const auto& place : named) {
    if (!place && next == left.end()) break;
    places.push_back(place ? *place : *next++);
  }
  return places;
}

Places columns_for_roles(const Schema& schema, const NameIndex& index, const Selection& taken,
                         const Request& request) {
  const std::vector<Request::Role>& roles = request.roles;
  const std::size_t least = roles.size() - (roles.back().is_optional ? 1 : 0);
  std::vector<std::string> nouns;
  for (const Request::Role& role : roles) nouns.push_back(role.noun);
  if (!request.options.columns.empty()) {
    const Places asked = features_as_asked(schema, index, taken, request);
    if (asked.size() < least || asked.size() > roles.size())
      throw UsageError("--columns takes " + in_a_list(nouns));
    return asked;
  }
  const Places all = data_columns(schema);
  const Places places = guess_roles(schema, all, taken, roles);
  if (places.size() < least) {
    throw InputError(fmt::format(
        "it has {}, and needs {}{}", listed(schema, all), in_a_list(nouns),
        request.advice(schema.columns.size() == 1 ? "--delimiter names what stands between them"
                                                  : "--columns picks them")));
  }
  nouns.resize(places.size());
  if (places.size() < roles.size() || !std::equal(places.begin(), places.end(), all.begin()))
    request.note(fmt::format("took {} for {}{}", listed(schema, places), in_a_list(nouns),
                             request.advice("--columns picks others")));
  return places;
}
}  // namespace

bool is_usual_name(std::string_view name, const Request::Role& role) {
  const auto plain = [](std::string_view text) {
    std::string letters = ascii_lower(text);
    std::erase_if(letters, [](char letter) {
      return std::string_view(" _-.").find(letter) != std::string_view::npos;
    });
    return letters;
  };
  return std::ranges::count(role.usual_names, plain(name), plain) > 0;
}

std::vector<std::size_t> Selection::textual() const {
  std::vector<std::size_t> places = labels;
  if (id) places.push_back(*id);
  return places;
}

std::vector<std::size_t> Selection::numeric() const {
  std::vector<std::size_t> places = features;
  if (weights) places.push_back(*weights);
  return places;
}

Selection select_columns(const Schema& schema, const Request& request) {
  const ReadOptions& options = request.options;
  if (options.check_names) {
    options.check_names(names_at(
        schema, places_where(schema, [](const FileColumn&, std::size_t) { return true; })));
  }
  const NameIndex index(schema);
  Selection selection;
  if (!options.id.empty()) selection.id = index.find(options.id);
  if (options.may_label_rows && !selection.id && schema.columns.size() > 1 &&
      (schema.columns[0].is_text ||
       is_usual_name(schema.columns[0].name, {.usual_names = {"name", "id"}}) ||
       schema.columns[0].role == FileColumn::Role::index))
    selection.id = 0;
  if (!options.tag.empty()) {
    selection.labels = {index.find(options.tag)};
    selection.id = selection.id.value_or(selection.labels[0]);
  }
  if (!options.weights.empty()) selection.weights = index.find(options.weights);
  if (!request.roles.empty()) {
    const Places places = columns_for_roles(schema, index, selection, request);
    for (std::size_t role = 0; role < places.size(); ++role)
      (request.roles[role].is_text ? selection.labels : selection.features).push_back(places[role]);
    return selection;
  }
  selection.features = options.like
                           ? features_like(*options.like, schema, index, selection, request)
                           : features_as_asked(schema, index, selection, request);
  return selection;
}

std::string default_name(std::size_t column) { return fmt::format("c{}", column); }

void check_column_count(std::size_t columns) {
  if (columns > max_columns) {
    throw InputError(fmt::format("it has more than {} columns, which is the limit", max_columns));
  }
}
}  // namespace whorl::io
