#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "whorl/learn/pls/statements.hpp"

/// A spec, checked and numbered. Its *variables* are the data's columns, then the products of
/// scores, then the scores of the lower-order constructs.
namespace whorl::pls {
using Indices = std::vector<std::size_t>;

struct Construct {
  enum class Kind : std::uint8_t { measured, higher_order, product };
  std::string name;
  std::size_t line = 0;
  Kind kind = Kind::measured;
  bool is_mode_b = false;
  Indices items;               ///< Its variables.
  std::size_t first_item = 0;  ///< Among the items of all constructs.
  Indices parts;               ///< The lower-order constructs, or the factors.
  Indices columns;             ///< Those that its score is a sum of.
  Indices predictors;
  std::optional<std::size_t> whole;  ///< The higher-order construct that it is a part of.

  [[nodiscard]] bool is_product() const { return kind == Kind::product; }
  /// Whether measures of reliability apply.
  [[nodiscard]] bool is_scale() const { return !is_mode_b && items.size() > 1; }
};

/// One run of the procedure.
struct Stage {
  Indices constructs;
  std::vector<Indices> predictors;  ///< By construct.
  std::vector<Indices> outcomes;
  bool has_products = false;
};

struct Model {
  static constexpr std::size_t max_items = 2048;
  static constexpr std::size_t max_constructs = 256;
  static constexpr std::size_t max_chains = 5000;

  std::string source;
  std::vector<std::string> columns;
  Indices column_lines;
  std::vector<std::string> variables;
  std::vector<Construct> constructs;
  std::size_t items = 0;
  Indices products;
  std::vector<Stage> stages;  ///< The last has the paths of the spec.
  Indices order;              ///< Of the last stage's constructs, predictors first.
  /// Each way from one construct through others to an outcome, unless there are too many.
  std::vector<Indices> chains;
  bool has_too_many_chains = false;

  /// All but the products, which come last.
  [[nodiscard]] std::span<const Construct> with_scores() const {
    return std::span(constructs).first(constructs.size() - products.size());
  }
  [[nodiscard]] bool is_part_of(const Construct& part, const Construct& other) const {
    return part.whole && &constructs[*part.whole] == &other;
  }
};

/// Throws InputError.
[[nodiscard]] Model make_model(const std::vector<Statement>& statements);
}  // namespace whorl::pls
