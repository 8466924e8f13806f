#include "whorl/learn/pls/groups.hpp"

#include <fmt/format.h>

#include <charconv>

#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
using Counts = std::map<std::string, std::size_t>;
/// Numbers sort by their value, and before words.
using Key = std::pair<double, std::string>;

/// Nothing for a missing label.
std::optional<Key> key_of(std::string_view label, const Options& options) {
  static constexpr std::string_view missing[] = {"",     "NA",   "N/A",  "n/a", "#N/A",
                                                 "<NA>", "null", "NULL", "\\N"};
  label = trimmed(label);
  if (std::ranges::count(missing, label) > 0) return std::nullopt;
  if (std::ranges::count(options.missing_labels, ascii_lower(label), ascii_lower) > 0)
    return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(label.begin(), label.end(), number);
  if (error != std::errc{} || end != label.end()) return Key{INFINITY, ascii_lower(label)};
  if (std::isnan(number) || std::ranges::count(options.missing_values, number) > 0)
    return std::nullopt;
  // Long ids may differ in digits that a double lacks.
  return Key{number, std::abs(number) < 1e15 ? "" : label};
}

/// It stops counting at a number of labels that is surely too many.
Counts count_labels(Context& context, RowScan& table) {
  constexpr std::size_t most = 16 * GroupedScan::max_groups;
  std::vector<Counts> by_thread(context.threads().count());
  const auto visit = [&](const RowRun& run) {
    if (run.labels.empty()) throw UsageError("groups need a label for each row");
    Counts& counts = by_thread[run.thread];
    for (const std::string& label : run.labels) {
      if (counts.size() <= most) ++counts[label];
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
    const auto key = key_of(label, study.options);
    if (key) spellings[*key].push_back(label);
    unlabelled += key ? 0 : count;
  }
  if (spellings.size() < 2 || spellings.size() > max_groups || counts.size() > 16 * max_groups) {
    study.refuse(
        "",
        fmt::format("the column of groups must have from 2 to {} different values, and has {}",
                    max_groups, spellings.size() < 2 ? std::to_string(spellings.size()) : "more"));
  }
  for (auto& [key, labels] : spellings) {
    const auto commonest = std::ranges::max_element(
        labels, {}, [&](const std::string& label) { return counts.at(label); });
    groups_.emplace_back(trimmed(*commonest));
    for (std::string& label : labels) {
      numbers_[label] = static_cast<double>(groups_.size() - 1);
      label = shown(label);
    }
    if (labels.size() > 1)
      study.context.observer().note(fmt::format("took {} for one group", in_a_list(labels)));
  }
  if (unlabelled > 0)
    study.warn("", fmt::format("no group is given for {}, so only the fit to all rows has them",
                               counted(unlabelled, "row")));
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
