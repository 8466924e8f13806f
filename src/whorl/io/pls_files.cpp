#include "whorl/io/pls_files.hpp"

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

void prepare_pls_reading(const pls::Spec& spec, const std::vector<std::string>& missing_codes,
                         ReadOptions& table, pls::Options& options) {
  table.columns = spec.columns();
  table.keep_missing = true;
  table.drop_missing = false;
  table.check_names = [spec](std::span<const std::string> names) {
    std::ignore = spec.find_columns(names);
  };
  for (const std::string& code : missing_codes) {
    if (const auto number = parse_number(code, {}); !number || std::isinf(*number)) {
      table.missing_words.emplace_back(trimmed(code));
    } else if (!std::isnan(*number)) {
      options.missing_values.push_back(*number);
    }
  }
  options.missing_labels = table.missing_words;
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
