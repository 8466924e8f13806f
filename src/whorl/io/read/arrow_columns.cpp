#include "whorl/io/read/arrow_columns.hpp"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "whorl/io/arrow_status.hpp"

namespace whorl::io {
namespace {
using arrow::Type;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the file's batch owns all of these.
const arrow::DataType& stored(const arrow::DataType& type) {
  if (type.id() != Type::EXTENSION) return type;
  return *static_cast<const arrow::ExtensionType&>(type).storage_type();
}

const arrow::Array& stored(const arrow::Array& array) {
  if (array.type_id() != Type::EXTENSION) return array;
  return *static_cast<const arrow::ExtensionArray&>(array).storage();
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

const arrow::DataType& decoded(const arrow::DataType& type) {
  if (type.id() != Type::DICTIONARY) return stored(type);
  return *static_cast<const arrow::DictionaryType&>(type).value_type();
}

bool holds_numbers(const arrow::DataType& type) {
  const Type::type id = decoded(type).id();
  return arrow::is_numeric(id) || arrow::is_decimal(id) || id == Type::BOOL || id == Type::NA;
}

bool holds_number_lists(const arrow::DataType& type) {
  return arrow::is_list(stored(type).id()) && holds_numbers(*stored(type).field(0)->type());
}

template <class Visit>
auto visit_lists(const arrow::Array& array, const Visit& visit) {
  if (array.type_id() == Type::LIST) return visit(static_cast<const arrow::ListArray&>(array));
  if (array.type_id() == Type::LARGE_LIST) {
    return visit(static_cast<const arrow::LargeListArray&>(array));
  }
  return visit(static_cast<const arrow::FixedSizeListArray&>(array));
}

// Where a row's list is among the items of all.
Range list_at(const arrow::Array& array, std::size_t row) {
  return visit_lists(array, [&](const auto& lists) {
    const auto index = static_cast<std::int64_t>(row);
    const auto first = static_cast<std::size_t>(lists.value_offset(index));
    return Range{first, first + static_cast<std::size_t>(lists.value_length(index))};
  });
}

bool is_null(const arrow::Array& array, std::size_t row) {
  return array.IsNull(static_cast<std::int64_t>(row));
}

std::size_t first_list_length(const RecordBatches& next) {
  while (const auto batch = next()) {
    const arrow::Array& lists = stored(*batch->column(0));
    for (std::size_t row = 0; std::cmp_less(row, lists.length()); ++row) {
      if (!is_null(lists, row) && list_at(lists, row).size() > 0) return list_at(lists, row).size();
    }
  }
  return 0;
}

std::set<std::string> pandas_index_names(const arrow::Schema& fields) {
  std::set<std::string> names;
  if (!fields.metadata()) return names;
  const auto pandas =
      nlohmann::json::parse(fields.metadata()->Get("pandas").ValueOr(""), nullptr, false);
  if (!pandas.contains("index_columns")) return names;
  for (const auto& index : pandas["index_columns"]) {
    if (index.is_string()) names.insert(index.get<std::string>());
  }
  return names;
}

std::shared_ptr<arrow::Array> cast(const arrow::Array& array, Range rows,
                                   const std::shared_ptr<arrow::DataType>& type) {
  const auto part =
      array.Slice(static_cast<std::int64_t>(rows.begin), static_cast<std::int64_t>(rows.size()));
  return checked(arrow::compute::Cast(*part, type, arrow::compute::CastOptions::Unsafe()),
                 "a column can't be converted");
}

template <class Number>
void copy_as(const arrow::Array& array, Range rows, double* values, std::size_t stride) {
  const Number* numbers = array.data()->GetValues<Number>(1) + rows.begin;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    values[row * stride] = static_cast<double>(numbers[row]);
  }
  if (array.null_count() == 0) return;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (is_null(array, rows.begin + row)) values[row * stride] = missing;
  }
}

// Stores `rows` of `array` as doubles, `stride` apart, with NaN for null.
void copy_numbers(const arrow::Array& array, Range rows, double* values, std::size_t stride) {
  static const std::map<Type::type, decltype(&copy_numbers)> direct = {
      {Type::FLOAT, copy_as<float>},        {Type::DOUBLE, copy_as<double>},
      {Type::INT8, copy_as<std::int8_t>},   {Type::UINT8, copy_as<std::uint8_t>},
      {Type::INT16, copy_as<std::int16_t>}, {Type::UINT16, copy_as<std::uint16_t>},
      {Type::INT32, copy_as<std::int32_t>}, {Type::UINT32, copy_as<std::uint32_t>},
      {Type::INT64, copy_as<std::int64_t>}, {Type::UINT64, copy_as<std::uint64_t>}};
  if (const auto copy = direct.find(array.type_id()); copy != direct.end()) {
    return copy->second(array, rows, values, stride);
  }
  const Range all{0, rows.size()};
  // Only by way of its digits does a decimal become the nearest double.
  const auto doubles = arrow::is_decimal(decoded(*array.type()).id())
                           ? cast(*cast(array, rows, arrow::utf8()), all, arrow::float64())
                           : cast(array, rows, arrow::float64());
  copy_as<double>(*doubles, all, values, stride);
}
}  // namespace

ArrowColumns::ArrowColumns(std::shared_ptr<arrow::Schema> fields,
                           const std::function<RecordBatches(int)>& read_field,
                           const Request& request)
    : fields_(std::move(fields)), request_(request) {
  const auto index_names = pandas_index_names(*fields_);
  for (int field = 0; field < fields_->num_fields(); ++field) {
    const std::string& name = fields_->field(field)->name();
    const bool is_list = holds_number_lists(*fields_->field(field)->type());
    const std::size_t length = is_list ? first_list_length(read_field(field)) : 0;
    check_column_count(schema_.columns.size() + std::max<std::size_t>(length, 1));
    list_lengths_.push_back(length);
    for (std::size_t item = 0; item < length; ++item) {
      schema_.columns.push_back({.name = fmt::format("{}_{}", name, item), .list = name});
      origins_.push_back({field, item});
    }
    if (length > 0) continue;
    schema_.columns.push_back(
        {.name = name, .is_text = !holds_numbers(*fields_->field(field)->type())});
    origins_.push_back({field});
    if (index_names.contains(name)) {
      schema_.columns.back().role = FileColumn::Role::index;
      request.note(fmt::format("read column {} as pandas' index, not as a feature", shown(name)));
    }
  }
}

std::vector<int> ArrowColumns::select(const Selection& selection) {
  columns_ = selection.numeric();
  std::map<int, std::vector<Target>> targets;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const auto [field, item] = origins_[columns_[column]];
    const auto& type = *fields_->field(field)->type();
    if (list_lengths_[field] == 0 && !holds_numbers(type)) {
      throw InputError(fmt::format("column {} holds values of type {}, not numbers{}",
                                   shown(fields_->field(field)->name()), shown(type.ToString()),
                                   request_.advice_on_text()));
    }
    targets[field].push_back({item, column});
  }
  for (const std::size_t column : selection.textual()) targets.try_emplace(origins_[column].field);
  for (const std::size_t column : selection.textual())
    text_fields_.push_back(std::distance(targets.begin(), targets.find(origins_[column].field)));
  std::vector<int> fields;
  for (auto& [field, field_targets] : targets) {
    fields.push_back(field);
    used_.push_back({field, std::move(field_targets)});
  }
  return fields;
}

std::size_t ArrowColumns::values_per_row() const {
  std::size_t values = 0;
  for (const UsedField& used : used_) values += std::max<std::size_t>(list_lengths_[used.field], 1);
  return values;
}

void ArrowColumns::convert(const arrow::RecordBatch& source, Range rows, std::size_t rows_before,
                           RowBatch& batch) const {
  const auto& arrays = source.columns();
  const auto ragged = cut_at_ragged_list(source, rows);
  batch.reset(rows.size(), columns_.size());
  for (std::size_t index = 0; index < used_.size() && batch.rows > 0; ++index) {
    convert_field(stored(*arrays[index]), used_[index], rows, batch);
  }
  batch.ids.resize(batch.rows * text_fields_.size());
  for (std::size_t index = 0; index < text_fields_.size(); ++index) {
    const auto ids = cast(stored(*arrays[text_fields_[index]]), rows, arrow::large_utf8());
    std::size_t at = index;
    for (const auto id : static_cast<const arrow::LargeStringArray&>(*ids))
      batch.ids[std::exchange(at, at + text_fields_.size())] = id.value_or("");
  }
  screen_binary(batch, request_, schema_, columns_, rows_before + rows.begin);
  if (ragged) throw InputError(fmt::format("row {}, {}", rows_before + rows.end + 1, *ragged));
}

void ArrowColumns::convert_field(const arrow::Array& array, const UsedField& used, Range rows,
                                 RowBatch& batch) const {
  if (list_lengths_[used.field] == 0) {
    for (const Target& target : used.targets) {
      copy_numbers(array, rows, &batch.values[target.column], batch.width);
    }
    return;
  }
  const Range span{list_at(array, rows.begin).begin, list_at(array, rows.end - 1).end};
  std::vector<double> items(span.size());
  const auto all_items = visit_lists(array, [](const auto& lists) { return lists.values(); });
  if (!items.empty()) copy_numbers(stored(*all_items), span, items.data(), 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Range list = list_at(array, rows.begin + row);
    const bool is_missing = list.size() == 0 || is_null(array, rows.begin + row);
    for (const auto [item, column] : used.targets) {
      batch.values[row * batch.width + column] =
          is_missing ? missing : items[list.begin - span.begin + item];
    }
  }
}

// Ends `rows` before the first list of another length, and says what is wrong with it.
std::optional<std::string> ArrowColumns::cut_at_ragged_list(const arrow::RecordBatch& source,
                                                            Range& rows) const {
  std::optional<std::string> fault;
  for (std::size_t index = 0; index < used_.size(); ++index) {
    const std::size_t length = list_lengths_[used_[index].field];
    for (std::size_t row = rows.begin; length > 0 && row < rows.end; ++row) {
      const arrow::Array& lists = stored(*source.columns()[index]);
      const std::size_t found = list_at(lists, row).size();
      if (found == length || found == 0 || is_null(lists, row)) continue;
      fault =
          fmt::format("column {}: {}, not {}", shown(fields_->field(used_[index].field)->name()),
                      counted(found, "value"), length);
      rows.end = row;
    }
  }
  return fault;
}
}  // namespace whorl::io
