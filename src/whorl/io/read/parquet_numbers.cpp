#include "whorl/io/read/parquet_numbers.hpp"

#include <atomic>
#include <numeric>

#include "whorl/core/scratch_file.hpp"
#include "whorl/io/query/tables.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/expression/functions.hpp"

namespace whorl::io {
namespace {
/// A task fills whole cache lines of each row.
constexpr std::size_t columns_in_a_task = 16;

struct Loader {
  /// False at a value that is not finite, or that a Real doesn't hold.
  template <class Real>
  bool fill(std::size_t group, Range columns, Matrix<Real>& matrix) const {
    const auto cursor = source->open(group, fields.subspan(columns.begin, columns.size()));
    for (std::size_t first = firsts[group], count = 0;
         first < rows.end && (count = cursor->next()) > 0; first += count) {
      const Range kept{std::max(first, rows.begin),
                       std::clamp(first + count, rows.begin, rows.end)};
      if (kept.size() == 0) continue;
      std::vector<sql::Vector> held;
      std::array<const double*, columns_in_a_task> values{};
      for (std::size_t at = 0; at < columns.size(); ++at) {
        const sql::Vector& own = held.emplace_back(
            evaluate(*casts[columns.begin + at], {count, {cursor->column(at, nullptr)}}));
        values[at] = own.cells<double>() + (kept.begin - first);
        const std::span cells(values[at], kept.size());
        const auto is_held = [](double value) { return static_cast<Real>(value) == value; };
        if (own.nulls || !all_finite(cells) ||
            (sizeof(Real) < sizeof(double) && !std::ranges::all_of(cells, is_held)))
          return false;
      }
      for (std::size_t row = 0; row < kept.size(); ++row) {
        Real* const target = &matrix.row(kept.begin - rows.begin + row)[columns.begin];
        for (std::size_t at = 0; at < columns.size(); ++at)
          target[at] = static_cast<Real>(values[at][row]);
      }
    }
    return true;
  }

  template <class Real>
  bool load(const Context& context, NumericTable& table) const {
    if (rows.size() * fields.size() * sizeof(Real) > context.memory().free_bytes() / 2)
      return false;
    Matrix<Real> matrix(rows.size(), fields.size(), context.memory());
    const std::size_t blocks = divide_up(fields.size(), columns_in_a_task);
    std::atomic<bool> is_sound = true;
    context.threads().for_each(source->morsels * blocks, [&](std::size_t task, std::size_t) {
      const std::size_t group = task % source->morsels;
      if (!is_sound || firsts[group] >= rows.end || firsts[group + 1] <= rows.begin ||
          context.is_asked_to_stop())
        return;
      context.report({"reading", "parts", static_cast<double>(task),
                      static_cast<double>(source->morsels * blocks)});
      const std::size_t first = task / source->morsels * columns_in_a_task;
      if (!fill(group, {first, std::min(fields.size(), first + columns_in_a_task)}, matrix))
        is_sound = false;
    });
    if (is_sound) table.values = std::move(matrix);
    return is_sound;
  }

  sql::TablePointer source;
  std::span<const std::size_t> fields;
  Range rows;
  std::vector<std::size_t> firsts;
  sql::Exprs casts;
};
}  // namespace

bool load_parquet_numbers(const Context& context, const InputFile& file,
                          std::span<const std::size_t> group_rows,
                          std::span<const std::size_t> fields, Range rows,
                          NumericTable& table) try {
  Loader loader{parquet_table({"", path_of_descriptor(file.descriptor())}), fields, rows, {0}};
  std::partial_sum(group_rows.begin(), group_rows.end(), std::back_inserter(loader.firsts));
  for (const std::size_t field : fields) {
    const sql::Type type = loader.source->fields[field].type;
    if (!type.is_exact() && !type.is_float()) return false;
    loader.casts.push_back(sql::cast(sql::column({0, type}), sql::Kind::double_precision));
  }
  return loader.load<float>(context, table) || loader.load<double>(context, table);
} catch (const InputError&) {
  return false;  // The ordinary reading tells which row is at fault.
}
}  // namespace whorl::io
