#include "whorl/io/query/arrow_vectors.hpp"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/util/float16.h>
#include <arrow/util/key_value_metadata.h>

#include <map>

#include "whorl/io/arrow_status.hpp"
#include "whorl/sql/values/calendar.hpp"
#include "whorl/sql/values/cells.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::io {
namespace {
using namespace sql;
using Id = arrow::Type;
constexpr const char* type_key = "whorl:type";

std::optional<Type> type_of(const arrow::DataType& type) {
  static const std::map<Id::type, Type> plain{{Id::NA, Kind::unknown},
                                              {Id::BOOL, Kind::boolean},
                                              {Id::INT8, Kind::smallint},
                                              {Id::UINT8, Kind::smallint},
                                              {Id::INT16, Kind::smallint},
                                              {Id::UINT16, Kind::integer},
                                              {Id::INT32, Kind::integer},
                                              {Id::UINT32, Kind::bigint},
                                              {Id::INT64, Kind::bigint},
                                              {Id::UINT64, {Kind::decimal, 20}},
                                              {Id::HALF_FLOAT, Kind::real},
                                              {Id::FLOAT, Kind::real},
                                              {Id::DOUBLE, Kind::double_precision},
                                              {Id::DATE32, Kind::date},
                                              {Id::DATE64, Kind::date},
                                              {Id::TIMESTAMP, Kind::timestamp},
                                              {Id::DURATION, Kind::interval},
                                              {Id::INTERVAL_MONTH_DAY_NANO, Kind::interval},
                                              {Id::STRING, Kind::text},
                                              {Id::LARGE_STRING, Kind::text},
                                              {Id::STRING_VIEW, Kind::text}};
  if (plain.contains(type.id())) return plain.at(type.id());
  if (type.id() == Id::DICTIONARY)
    return type_of(*static_cast<const arrow::DictionaryType&>(type).value_type());
  if (!arrow::is_decimal(type.id())) return std::nullopt;
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  if (decimal.precision() > Type::most_digits || decimal.scale() < 0 ||
      decimal.scale() > decimal.precision())
    return std::nullopt;
  return Type(Kind::decimal, decimal.precision(), decimal.scale());
}

/// cell(item) for each of the array's items, which may lie at any address.
template <class Cell, class Item, class Convert = std::identity>
void fill(const arrow::Array& array, Vector& vector, const Convert& cell = {}) {
  const std::size_t width = array.type()->byte_width();
  const std::uint8_t* const items = array.data()->buffers[1]->data() + array.offset() * width;
  for (std::size_t row = 0; row < vector.size; ++row) {
    Item item{};
    if (!vector.is_null(row))
      std::memcpy(static_cast<void*>(&item), items + row * width, sizeof item);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number.
    vector.cells<Cell>()[row] = static_cast<Cell>(cell(item));
  }
}

template <class Array>
void fill_texts(const arrow::Array& array, Vector& vector) {
  for (std::int64_t row = 0; row < array.length(); ++row) {
    const std::string_view text =
        array.IsNull(row) ? "" : static_cast<const Array&>(array).GetView(row);
    if (text.size() > Text::most_bytes) throw InputError("a text is longer than 1 GiB");
    vector.cells<Text>()[row] = Text(text);
  }
}

Wide in_microseconds(Word time, arrow::TimeUnit::type unit) {
  if (unit == arrow::TimeUnit::NANO) return floor_divide(time, 1000);
  return Wide{time} * (unit == arrow::TimeUnit::SECOND  ? 1'000'000
                       : unit == arrow::TimeUnit::MILLI ? 1000
                                                        : 1);
}

void fill_times(const arrow::Array& array, Vector& vector) {
  const arrow::DataType& type = *array.type();
  if (type.id() == Id::DATE64)
    return fill<Word, Word>(
        array, vector, [](Word time) { return floor_divide(time, microseconds_per_day / 1000); });
  if (type.id() == Id::TIMESTAMP) {
    return fill<Word, Word>(
        array, vector, [unit = static_cast<const arrow::TimestampType&>(type).unit()](Word time) {
          return checked_whole(in_microseconds(time, unit), Kind::bigint);
        });
  }
  if (type.id() == Id::DURATION) {
    return fill<Interval, Word>(
        array, vector, [unit = static_cast<const arrow::DurationType&>(type).unit()](Word time) {
          const Word length = checked_whole(in_microseconds(time, unit), Kind::bigint);
          return Interval{0, static_cast<std::int32_t>(length / microseconds_per_day),
                          length % microseconds_per_day};
        });
  }
  fill<Interval, Interval>(array, vector, [](Interval item) {
    return Interval{item.months, item.days, item.microseconds / 1000};
  });
}

void fill_cells(const arrow::Array& array, Vector& vector) {
  switch (array.type_id()) {
    case Id::BOOL:
      for (std::int64_t row = 0; row < array.length(); ++row)
        vector.cells<Flag>()[row] =
            static_cast<const arrow::BooleanArray&>(array).Value(row) ? 1 : 0;
      return;
    case Id::INT8:
      return fill<Word, std::int8_t>(array, vector);
    case Id::UINT8:
      return fill<Word, std::uint8_t>(array, vector);
    case Id::INT16:
      return fill<Word, std::int16_t>(array, vector);
    case Id::UINT16:
      return fill<Word, std::uint16_t>(array, vector);
    case Id::INT32:
    case Id::DATE32:
    case Id::DECIMAL32:
      return fill<Word, std::int32_t>(array, vector);
    case Id::UINT32:
      return fill<Word, std::uint32_t>(array, vector);
    case Id::INT64:
    case Id::DECIMAL64:
      return fill<Word, Word>(array, vector);
    case Id::UINT64:
      return fill<Wide, std::uint64_t>(array, vector);
    case Id::DECIMAL128:
    case Id::DECIMAL256:
      return vector.type.is_word() ? fill<Word, Word>(array, vector)
                                   : fill<Wide, Wide>(array, vector);
    case Id::HALF_FLOAT:
      return fill<double, arrow::util::Float16>(array, vector);
    case Id::FLOAT:
      return fill<double, float>(array, vector);
    case Id::DOUBLE:
      return fill<double, double>(array, vector);
    case Id::STRING:
      return fill_texts<arrow::StringArray>(array, vector);
    case Id::LARGE_STRING:
      return fill_texts<arrow::LargeStringArray>(array, vector);
    case Id::STRING_VIEW:
      return fill_texts<arrow::StringViewArray>(array, vector);
    default:
      return fill_times(array, vector);
  }
}

Vector looked_up(const arrow::DictionaryArray& array, Type type) {
  const std::shared_ptr<arrow::Array>& entries = array.dictionary();
  Vector cells = Vector::all_null(type, array.length());
  cells.heap = entries;
  // A dictionary may be far longer than the batch.
  const bool is_short = entries->length() <= array.length();
  const Vector all = is_short ? vector_of(entries, type) : Vector();
  for (std::int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) continue;
    const std::int64_t place = array.GetValueIndex(row);
    const auto copy = [&](const Vector& from, std::size_t at) {
      std::memcpy(cells.cells<char>() + row * type.width(), from.cells<char>() + at * type.width(),
                  type.width());
      cells.nulls.get()[row] = from.is_null(at) ? 1 : 0;
    };
    is_short ? copy(all, place) : copy(vector_of(entries->Slice(place, 1), type), 0);
  }
  return cells;
}

std::shared_ptr<arrow::DataType> arrow_type(Type type, bool has_intervals) {
  switch (type.kind) {
    case Kind::boolean:
      return arrow::boolean();
    case Kind::smallint:
      return arrow::int16();
    case Kind::integer:
      return arrow::int32();
    case Kind::bigint:
      return arrow::int64();
    case Kind::decimal:
      return arrow::decimal128(type.precision, type.scale);
    case Kind::real:
      return arrow::float32();
    case Kind::double_precision:
      return arrow::float64();
    case Kind::date:
      return arrow::date32();
    case Kind::timestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    default:
      return type.kind == Kind::interval && has_intervals ? arrow::month_day_nano_interval()
                                                          : arrow::utf8();
  }
}

template <class Builder, class Value>
std::shared_ptr<arrow::Array> built(const Vector& cells,
                                    const std::shared_ptr<arrow::DataType>& type,
                                    const Value& value) {
  constexpr std::string_view failed = "Arrow could not hold the result";
  Builder builder(type, arrow::system_memory_pool());
  check<Error>(builder.Reserve(static_cast<std::int64_t>(cells.size)), failed);
  for (std::size_t row = 0; row < cells.size; ++row)
    check<Error>(cells.is_null(row) ? builder.AppendNull() : builder.Append(value(row)), failed);
  return checked<Error>(builder.Finish(), failed);
}

template <class ArrowType, class Cell>
std::shared_ptr<arrow::Array> numbers(const Vector& cells,
                                      const std::shared_ptr<arrow::DataType>& type) {
  return built<typename arrow::TypeTraits<ArrowType>::BuilderType>(
      cells, type, [&](std::size_t row) {
        return static_cast<typename ArrowType::c_type>(cells.cells<Cell>()[row]);
      });
}

std::shared_ptr<arrow::Array> to_array(const Vector& cells,
                                       const std::shared_ptr<arrow::DataType>& type) {
  switch (type->id()) {
    case Id::BOOL:
      return numbers<arrow::BooleanType, Flag>(cells, type);
    case Id::INT16:
      return numbers<arrow::Int16Type, Word>(cells, type);
    case Id::INT32:
      return numbers<arrow::Int32Type, Word>(cells, type);
    case Id::INT64:
      return numbers<arrow::Int64Type, Word>(cells, type);
    case Id::DATE32:
      return numbers<arrow::Date32Type, Word>(cells, type);
    case Id::TIMESTAMP:
      return numbers<arrow::TimestampType, Word>(cells, type);
    case Id::FLOAT:
      return numbers<arrow::FloatType, double>(cells, type);
    case Id::DOUBLE:
      return numbers<arrow::DoubleType, double>(cells, type);
    case Id::DECIMAL128:
      return built<arrow::Decimal128Builder>(cells, type, [&](std::size_t row) {
        const Wide value =
            cells.type.is_word() ? cells.cells<Word>()[row] : cells.cells<Wide>()[row];
        return arrow::Decimal128(static_cast<Word>(value >> 64), static_cast<std::uint64_t>(value));
      });
    case Id::INTERVAL_MONTH_DAY_NANO:
      return built<arrow::MonthDayNanoIntervalBuilder>(cells, type, [&](std::size_t row) {
        const auto [months, days, microseconds] = cells.cells<Interval>()[row];
        return arrow::MonthDayNanoIntervalType::c_type{
            months, days, checked_whole(Wide{microseconds} * 1000, Kind::bigint)};
      });
    default:
      std::string text;
      return built<arrow::StringBuilder>(cells, type, [&](std::size_t row) {
        text.clear();
        append_value(text, cells, row);
        return std::string_view(text);
      });
  }
}
}  // namespace

Field field_of(const arrow::Field& field) {
  const auto type = type_of(*field.type());
  if (!type) return {field.name(), Kind::text, field.type()->ToString()};
  const std::string named =
      field.metadata() && type->is_text() ? field.metadata()->Get(type_key).ValueOr("") : "";
  for (const Type own : {Kind::double_double, Kind::quad_double, Kind::interval}) {
    if (named == own.name()) return {field.name(), own};
  }
  return {field.name(), *type};
}

Vector vector_of(const std::shared_ptr<arrow::Array>& array, Type type) {
  if (array->length() == 0 || array->type_id() == Id::NA)
    return Vector::all_null(type, array->length());
  if (array->type_id() == Id::DICTIONARY)
    return looked_up(static_cast<const arrow::DictionaryArray&>(*array), type);
  const bool is_spelled = !type.is_text() && type_of(*array->type()) == Type(Kind::text);
  Vector vector(is_spelled ? Kind::text : type, array->length());
  if (array->null_count() > 0) {
    Flag* const nulls = vector.own_nulls();
    for (std::int64_t row = 0; row < array->length(); ++row)
      nulls[row] = array->IsNull(row) ? 1 : 0;
  }
  fill_cells(*array, vector);
  if (vector.type.is_text()) vector.heap = array;
  if (!is_spelled) return vector;
  Vector parsed = Vector::all_null(type, vector.size);
  parsed.nulls = vector.nulls;
  for (std::size_t row = 0; row < vector.size; ++row) {
    if (!vector.is_null(row)) parse_value(vector.cells<Text>()[row].view(), parsed, row);
  }
  return parsed;
}

std::shared_ptr<arrow::Schema> arrow_schema(const std::vector<Field>& fields, bool has_intervals) {
  arrow::FieldVector all;
  for (const Field& field : fields) {
    const auto type = arrow_type(field.type, has_intervals);
    const bool is_spelled = type->id() == Id::STRING && !field.type.is_text();
    all.push_back(arrow::field(
        field.name, type, true,
        is_spelled ? arrow::key_value_metadata({type_key}, {field.type.name()}) : nullptr));
  }
  return arrow::schema(all);
}

std::shared_ptr<arrow::RecordBatch> to_record_batch(const Batch& batch,
                                                    const std::shared_ptr<arrow::Schema>& schema) {
  arrow::ArrayVector arrays;
  for (const Vector& column : batch.columns)
    arrays.push_back(to_array(column, schema->fields()[arrays.size()]->type()));
  return arrow::RecordBatch::Make(schema, static_cast<std::int64_t>(batch.rows), arrays);
}
}  // namespace whorl::io
