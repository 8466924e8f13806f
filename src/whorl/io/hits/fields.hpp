#pragma once
#include <variant>

#include "whorl/io/hits/searched.hpp"
#include "whorl/io/table_writer.hpp"

/// The columns that BLAST+ has for a hit.
namespace whorl::io {
struct HitRow {
  const Searched& searched;
  std::size_t query;
  const search::Hit& hit;
  std::size_t covered;  ///< Letters of the query, by all of this subject's hits.

  /// Both sides with their gaps, along the query. The hit must have its blocks.
  [[nodiscard]] std::array<std::string, 2> aligned() const;
};

void for_each_row(const Searched& searched, const search::QueryHits& found,
                  const std::function<void(const HitRow&)>& visit);

struct HitField {
  using Whole = std::int64_t (*)(const HitRow&);
  using Text = std::string (*)(const HitRow&);
  struct Real {
    double (*value)(const HitRow&);
    std::string (*text)(double);
  };

  std::string_view name;
  std::string_view heading;  ///< In format 7.
  std::variant<Whole, Real, Text> get;
  bool needs_blocks = false;
};

/// From names between spaces, where "std" or none at all stands for the usual twelve. Throws
/// UsageError.
[[nodiscard]] std::vector<HitField> hit_fields(std::string_view names);

/// Hits as typed columns, with their numbers unrounded.
class HitTable {
 public:
  explicit HitTable(std::vector<HitField> fields);

  void add(const HitRow& row);
  void clear();
  /// Collective. Every rank gets the root's rows.
  void share(Cluster& cluster);
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// They last until the table changes.
  [[nodiscard]] std::vector<Column> columns() const;

 private:
  std::vector<HitField> fields_;
  std::vector<
      std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>>>
      cells_;
  std::size_t rows_ = 0;
};
}  // namespace whorl::io
