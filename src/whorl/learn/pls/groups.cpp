#include "whorl/learn/pls/groups.hpp"

#include <fmt/format.h>

#include <charconv>

#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
using Counts = std::map<std::string, std::size_t>;
constexpr std::size_t most_labels = 16 * GroupedScan::max_groups;
/// Numbers sort by their value, and before words.
using Key = std::pair<double, std::string>;

Key key_of(std::string_view label) {
  label = trimmed(label);
  std::string digits(label);
  std::ranges::replace(digits, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(number))
    return {INFINITY, ascii_lower(label)};
  // Long ids may differ in digits that a double lacks.
  return {number, std::abs(number) < 1e15 ? "" : digits};
}

bool is_missing(std::string_view label, const Options& options) {
  static constexpr std::string_view usual[] = {"",     "NA",   "N/A", "n/a", "#N/A", "<NA>",
                                               "null", "NULL", "nan", "NaN", "\\N"};
  const Key key = key_of(label);
  return std::ranges::count(usual, trimmed(label)) > 0 ||
         std::ranges::count(options.missing_values, key.first) > 0 ||
         std::ranges::count(options.missing_labels, key, key_of) > 0;
}

/// The groups that the options name, or else all.
std::vector<Key> choose(const Study& study,
                        const std::map<Key, std::vector<std::string>>& spellings) {
  std::vector<Key> keys;
  std::vector<std::string> known;
  for (const auto& [key, labels] : spellings) {
    known.push_back(shown(labels.front()));
    if (study.options.groups.empty() && !is_missing(labels.front(), study.options))
      keys.push_back(key);
  }
  for (const std::string& label : study.options.groups) {
    if (!spellings.contains(key_of(label)) || trimmed(label).empty()) {
      study.refuse("",
                   fmt::format("there is no group {}, only {}", shown(label), in_a_list(known)));
    }
    if (std::ranges::count(keys, key_of(label)) == 0) keys.push_back(key_of(label));
  }
  return keys;
}

/// It stops counting at a number of labels that is surely too many.
Counts count_labels(Context& context, RowScan& table) {
  std::vector<Counts> by_thread(context.threads().count());
  const auto visit = [&](const RowRun& run) {
    if (run.labels.empty()) throw UsageError("groups need a label for each row");
    Counts& counts = by_thread[run.thread];
    for (const std::string& label : run.labels) {
      if (counts.size() <= most_labels) ++counts[label];
    }
  };
  table.scan(context, visit, [&](double done) { context.report({"finding groups", "", done, 1}); });
  Counts all;
  for (const Counts& counts : context.cluster().concatenate(by_thread)) {
    for (const auto& [label, count] : counts) all[label] += count;
  }
  return all;
}
}  // namespace

GroupedScan::GroupedScan(Study& study, RowScan& table) : table_(table) {
  const Counts counts = count_labels(study.context, table);
  std::map<Key, std::vector<std::string>> spellings;
  std::size_t unlabelled = 0;
  for (const auto& [label, count] : counts) {
    spellings[key_of(label)].push_back(label);
    unlabelled += count;
  }
  const bool is_counted_out = counts.size() > most_labels;
  const std::vector<Key> keys = is_counted_out ? std::vector<Key>() : choose(study, spellings);
  if (keys.size() < 2 || keys.size() > max_groups) {
    study.refuse("", fmt::format("there must be from 2 to {} groups, and it has {}", max_groups,
                                 is_counted_out ? "more" : std::to_string(keys.size())));
  }
  for (const Key& key : keys) {
    std::vector<std::string>& labels = spellings.at(key);
    const auto commonest = std::ranges::max_element(
        labels, {}, [&](const std::string& label) { return counts.at(label); });
    groups_.emplace_back(trimmed(*commonest));
    for (std::string& label : labels) {
      numbers_[label] = static_cast<double>(groups_.size() - 1);
      unlabelled -= counts.at(label);
      label = shown(label);
    }
    if (labels.size() > 1)
      study.context.observer().note(fmt::format("took {} for one group", in_a_list(labels)));
  }
  if (unlabelled > 0 && study.options.groups.empty()) {
    study.warn("", fmt::format("no group is given for {}, so only the fit to all rows has them",
                               counted(unlabelled, "row")));
  }
}

bool GroupedScan::scan(Context& context, const Visit& visit, const Pause& pause) {
  std::vector<std::vector<double>> scratch(context.threads().count());
  const auto widen = [&](const RowRun& run) {
    std::vector<double>& values = scratch[run.thread];
    values.clear();
    for (std::size_t row = 0; row < run.values.rows(); ++row) {
      values.insert(values.end(), run.values.row(row).begin(), run.values.row(row).end());
      const auto found = numbers_.find(run.labels[row]);
      values.push_back(found == numbers_.end() ? NAN : found->second);
    }
    visit(
        {run.first, {values.data(), run.values.rows(), run.values.columns() + 1}, {}, run.thread});
  };
  return table_.scan(context, widen, pause);
}
}  // namespace whorl::pls
