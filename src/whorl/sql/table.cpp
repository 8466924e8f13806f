#include "whorl/sql/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/core/range.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/expression/functions.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t morsel_rows = 64 * batch_rows;

class BatchCursor final : public Cursor {
 public:
  explicit BatchCursor(std::function<Batch()> next) : next_(std::move(next)) {}

  std::size_t next() override {
    first_ += rows_;
    if (first_ == batch_.rows) batch_ = next_(), first_ = 0;
    return rows_ = std::min(batch_rows, batch_.rows - first_);
  }
  Vector column(std::size_t at, const Picks* rows) override {
    const Vector cells = batch_.columns[at].slice(first_, rows_);
    return rows != nullptr ? cells.take(*rows) : cells;
  }

 private:
  std::function<Batch()> next_;
  Batch batch_;
  std::size_t first_ = 0;
  std::size_t rows_ = 0;
};

/// Any run of its rows can be made at will.
class MadeTable final : public Table {
 public:
  using Make = std::function<Batch(Range)>;
  MadeTable(std::size_t count, Make make) : count_(count), make_(std::move(make)) {
    // The number of morsels must stay small enough to list.
    morsel_rows_ = std::max(morsel_rows, divide_up(count, 1 << 16));
    morsels = divide_up(count, morsel_rows_);
    rows = static_cast<double>(count);
  }

  [[nodiscard]] std::unique_ptr<Cursor> open(std::size_t morsel,
                                             std::span<const std::size_t> wanted) const override {
    const std::size_t end = std::min(count_, (morsel + 1) * morsel_rows_);
    return cursor_over([this, end, first = morsel * morsel_rows_,
                        slots = std::vector(wanted.begin(), wanted.end())]() mutable {
      const std::size_t next = std::min(end, first + batch_rows);
      return make_({std::exchange(first, next), next}).arranged(slots);
    });
  }

 private:
  std::size_t count_;
  std::size_t morsel_rows_;
  Make make_;
};

class Concatenation final : public Table {
 public:
  explicit Concatenation(std::vector<TablePointer> parts) : parts_(std::move(parts)) {
    fields = parts_.front()->fields;
    for (const TablePointer& part : parts_) {
      firsts_.push_back(std::exchange(morsels, morsels + part->morsels));
      rows += part->rows;
      places_.push_back(match_fields(*part));
    }
    if (std::ranges::count(fields, "filename", &Field::name) == 0)
      fields.push_back({"filename", Kind::text, "", true});
  }

  [[nodiscard]] std::unique_ptr<Cursor> open(std::size_t morsel,
                                             std::span<const std::size_t> wanted) const override {
    const std::size_t part = part_of(morsel);
    auto cursor = std::make_unique<Casting>();
    std::vector<std::size_t> places;
    for (const std::size_t field : wanted) {
      if (fields[field].is_extra) {
        cursor->slots.push_back(0);
        cursor->values.push_back(located({text_constant(parts_[part]->name)}, {})[0]);
        continue;
      }
      cursor->slots.push_back(places.size());
      places.push_back(places_[part][field]);
      cursor->values.push_back(
          cast(column({0, parts_[part]->fields[places.back()].type}), fields[field].type));
    }
    cursor->inner = parts_[part]->open(morsel - firsts_[part], places);
    return cursor;
  }

  [[nodiscard]] std::optional<Vector> bounds(std::size_t morsel, std::size_t field) const override {
    if (fields[field].is_extra) return std::nullopt;
    const std::size_t part = part_of(morsel);
    const auto found = parts_[part]->bounds(morsel - firsts_[part], places_[part][field]);
    return found && found->type == fields[field].type ? found : std::nullopt;
  }

 private:
  struct Casting final : Cursor {
    std::size_t next() override { return count = inner->next(); }
    Vector column(std::size_t at, const Picks* picked) override {
      if (values[at]->is_constant()) return evaluate(*values[at], {count}, picked);
      const Vector cells = inner->column(slots[at], picked);
      return evaluate(*values[at], {cells.size, {cells}});
    }
    std::shared_ptr<const Coding> coded(std::size_t at, const Picks* picked) override {
      return values[at]->is_column() ? inner->coded(slots[at], picked) : nullptr;
    }
    std::unique_ptr<Cursor> inner;
    std::size_t count = 0;
    std::vector<std::size_t> slots;
    std::vector<Expr> values;  // Of the inner column in that slot, or a constant.
  };

  [[nodiscard]] std::size_t part_of(std::size_t morsel) const {
    return std::ranges::upper_bound(firsts_, morsel) - firsts_.begin() - 1;
  }

  std::vector<std::size_t> match_fields(const Table& part) {
    const std::string& first = parts_.front()->name;
    if (part.fields.size() != fields.size()) {
      throw InputError(fmt::format("{} has {} columns, and {} has {}", part.name,
                                   part.fields.size(), first, fields.size()));
    }
    std::vector<std::size_t> places;
    for (Field& field : fields) {
      auto own = part.fields.begin() + std::ssize(places);
      if (own->name != field.name) own = std::ranges::find(part.fields, field.name, &Field::name);
      if (own == part.fields.end())
        throw InputError(
            fmt::format(R"({} lacks the column "{}" of {})", part.name, field.name, first));
      places.push_back(own - part.fields.begin());
      if (field.unsupported.empty()) field.unsupported = own->unsupported;
      const bool has_text = field.type.kind == Kind::text || own->type.kind == Kind::text;
      const auto both = has_text ? Type(Kind::text) : common_type(field.type, own->type);
      if (!both) {
        throw InputError(fmt::format(R"(the column "{}" is {} in {}, and {} in {})", field.name,
                                     own->type.name(), part.name, field.type.name(), first));
      }
      field.type = *both;
    }
    return places;
  }

  std::vector<TablePointer> parts_;
  std::vector<std::size_t> firsts_;
  std::vector<std::vector<std::size_t>> places_;
};
}  // namespace

std::unique_ptr<Cursor> cursor_over(std::function<Batch()> next) {
  return std::make_unique<BatchCursor>(std::move(next));
}

TablePointer table_of(std::string name, std::vector<Field> fields, Batch rows) {
  const std::size_t count = rows.rows;
  auto table = std::make_shared<MadeTable>(
      count, [all = std::move(rows)](Range run) { return all.slice(run.begin, run.size()); });
  table->name = std::move(name);
  table->fields = std::move(fields);
  return table;
}

TablePointer series_table(Type type, Word first, Word last, Word step) {
  if (step == 0) throw InputError("step size cannot equal zero");
  const Wide count = (step > 0 ? last < first : last > first) ? 0 : (Wide{last} - first) / step + 1;
  if (count > Wide{1} << 50) throw InputError("a series may have at most 2^50 rows");
  auto table = std::make_shared<MadeTable>(static_cast<std::size_t>(count), [=](Range run) {
    const Vector cells(type, run.size());
    for (std::size_t at = 0; at < run.size(); ++at)
      cells.cells<Word>()[at] = static_cast<Word>(first + (run.begin + at) * step);
    return Batch{run.size(), {cells}};
  });
  table->name = "generate_series";
  table->fields = {{table->name, type}};
  return table;
}

TablePointer concatenate(std::string name, std::vector<TablePointer> parts) {
  auto table = std::make_shared<Concatenation>(std::move(parts));
  table->name = std::move(name);
  return table;
}
}  // namespace whorl::sql
