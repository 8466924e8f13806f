#include "whorl/io/pls_files.hpp"

#include <fmt/format.h>

#include <sstream>

#include "whorl/io/read/reading.hpp"
#include "whorl/io/text/decoding.hpp"
#include "whorl/io/text/numbers.hpp"

namespace whorl::io {
pls::Spec read_pls_spec(Cluster& cluster, const std::string& path) {
  std::string text;
  cluster.together([&] {
    if (!cluster.is_root()) return;
    try {
      text.resize(pls::Spec::max_bytes + 1);
      text.resize(InputFile(path).read(0, text));
      if (text.size() <= pls::Spec::max_bytes && !is_utf8(text))
        throw InputError("it is not UTF-8 text; save it as UTF-8");
    } catch (const InputError& error) {
      throw InputError(name_of(path) + ": " + error.what());
    }
  });
  cluster.broadcast(text);
  return pls::Spec(text, name_of(path));
}

PlsInput::PlsInput(const pls::Spec& spec, const std::vector<std::string>& missing_codes,
                   ReadOptions reading, pls::Options& options)
    : spec_(spec), reading_(std::move(reading)), has_codes_(!missing_codes.empty()) {
  reading_.columns = spec.columns();
  reading_.keep_missing = true;
  reading_.drop_missing = false;
  reading_.advice_on_text =
      "if it stands for a missing answer in a text file, name it with --missing-value";
  reading_.check_names = [spec, seen = names_](std::span<const std::string> names) {
    std::ignore = spec.find_columns(names);
    seen->assign(names.begin(), names.end());
  };
  for (const std::string& codes : missing_codes) {
    if (codes.find(',') != std::string::npos && parse_number(codes, {.decimal = ','})) {
      throw UsageError(
          fmt::format("the missing value {} could be one code or two; write a fraction with a "
                      "point, and give two codes one by one",
                      shown(codes)));
    }
    std::istringstream list(codes);
    for (std::string code; std::getline(list, code, ',');) {
      if (const auto number = parse_number(code, {}); !number || std::isinf(*number)) {
        reading_.missing_words.emplace_back(trimmed(code));
      } else if (!std::isnan(*number)) {
        options.missing_values.push_back(*number);
      }
    }
  }
  options.missing_labels = reading_.missing_words;
}

std::vector<std::size_t> PlsInput::find_columns(std::span<const std::string> names) const {
  if (names_->empty()) reading_.check_names(names);
  return spec_.find_columns(names);
}

void PlsInput::review(Observer& observer, pls::Result& result) const {
  const pls::Sample& all = result.samples.front();
  // A matrix may have a column of labels besides.
  if (const std::size_t rows = all.rows + all.dropped_rows;
      rows == names_->size() || rows + 1 == names_->size()) {
    observer.warning(result.warnings.emplace_back(
        fmt::format("the table is square, and was read as {} cases; if it holds covariances or "
                    "correlations, the result is wrong: pass "
                    "--covariance, or in Python call fit_covariance",
                    rows)));
  }
  if (has_codes_ && all.missing_cells == 0)
    observer.note("no indicator has any of the missing values");
}

Matrix<double> pick_covariances(const pls::Spec& spec, std::span<const std::string> names,
                                MatrixView<const double> matrix) {
  const std::vector<std::size_t> places = spec.find_columns(names);
  Matrix<double> picked(places.size(), places.size());
  for (std::size_t row = 0; row < places.size(); ++row) {
    for (std::size_t column = 0; column < places.size(); ++column)
      picked.row(row)[column] = matrix.row(places[row])[places[column]];
  }
  return picked;
}

PlsTable::PlsTable(std::span<const pls::Estimate> estimates, const pls::Options& options) {
  using pls::Estimate;
  const auto add = [&]<class Cell>(std::vector<std::vector<Cell>>& store, bool is_wanted,
                                   const char* name, Cell Estimate::* member) {
    if (!is_wanted) return;
    std::vector<Cell>& cells = store.emplace_back();
    for (const Estimate& estimate : estimates) cells.push_back(estimate.*member);
    columns_.push_back({{name}, std::span<const Cell>(cells)});
  };
  const bool resamples = options.bootstrap > 0;
  const bool permutes = options.by_group && options.permutations > 0;
  add(texts_, true, "kind", &Estimate::kind);
  add(texts_, true, "lhs", &Estimate::lhs);
  add(texts_, true, "rhs", &Estimate::rhs);
  add(numbers_, true, "estimate", &Estimate::value);
  add(numbers_, resamples, "se", &Estimate::se);
  add(numbers_, resamples, "t", &Estimate::t);
  add(numbers_, resamples || permutes, "p", &Estimate::p);
  add(numbers_, resamples, "ci_low", &Estimate::ci_low);
  add(numbers_, resamples, "ci_high", &Estimate::ci_high);
  add(numbers_, permutes, "null_low", &Estimate::null_low);
  add(numbers_, permutes, "null_high", &Estimate::null_high);
  add(texts_, options.by_group, "group", &Estimate::group);
}
}  // namespace whorl::io
