#include <arrow/array/array_binary.h>
#include <arrow/array/array_decimal.h>
#include <arrow/array/array_dict.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <numeric>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/graph/list_file.hpp"
#include "whorl/io/graph/npy_columns.hpp"
#include "whorl/io/text/numbers.hpp"

namespace whorl::io {
namespace {
using graph::Id;
using Cell = std::variant<std::int64_t, std::uint64_t, float, double, std::string_view>;

bool holds_text(const arrow::DataType& type) {
  if (type.id() == arrow::Type::DICTIONARY)
    return holds_text(*static_cast<const arrow::DictionaryType&>(type).value_type());
  return arrow::is_string(type.id()) || type.id() == arrow::Type::STRING_VIEW;
}

Cell cell_of(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) throw InputError("a cell is empty");
  const auto value = [&](auto type) { return array.data()->GetValues<decltype(type)>(1)[row]; };
  switch (array.type_id()) {
    case arrow::Type::INT64:
      return value(std::int64_t{});
    case arrow::Type::INT32:
      return std::int64_t{value(std::int32_t{})};
    case arrow::Type::INT16:
      return std::int64_t{value(std::int16_t{})};
    case arrow::Type::INT8:
      return std::int64_t{value(std::int8_t{})};
    case arrow::Type::UINT64:
      return value(std::uint64_t{});
    case arrow::Type::UINT32:
      return std::int64_t{value(std::uint32_t{})};
    case arrow::Type::UINT16:
      return std::int64_t{value(std::uint16_t{})};
    case arrow::Type::UINT8:
      return std::int64_t{value(std::uint8_t{})};
    case arrow::Type::FLOAT:
      return value(float{});
    case arrow::Type::DOUBLE:
      return value(double{});
    case arrow::Type::DECIMAL128: {
      const auto& decimals = static_cast<const arrow::Decimal128Array&>(array);
      const std::string text = decimals.FormatValue(row);
      std::int64_t whole = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
      if (error == std::errc{} && *end == '\0') return whole;
      if (text.find_first_of(".E") == std::string::npos)
        throw InputError(text + " is beyond 64 bits; give it as text or as a double");
      return std::stod(text);
    }
    case arrow::Type::STRING:
      return static_cast<const arrow::StringArray&>(array).GetView(row);
    case arrow::Type::LARGE_STRING:
      return static_cast<const arrow::LargeStringArray&>(array).GetView(row);
    case arrow::Type::STRING_VIEW:
      return static_cast<const arrow::StringViewArray&>(array).GetView(row);
    case arrow::Type::DICTIONARY: {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
      return cell_of(*coded.dictionary(), coded.GetValueIndex(row));
    }
    default:
      throw InputError(
          fmt::format("a column holds {}, not numbers or text", array.type()->ToString()));
  }
}

std::string spelled(const Cell& cell) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, cell);
}

Id id_of(const Cell& cell, Dictionary* dictionary) {
  if (dictionary != nullptr) {
    const auto* const text = std::get_if<std::string_view>(&cell);
    if (text != nullptr && text->empty()) throw InputError("an id is missing");
    return text != nullptr ? dictionary->id_of(*text) : dictionary->id_of(spelled(cell));
  }
  return std::visit(
      [&]<class T>(T value) {
        if constexpr (std::is_floating_point_v<T>) {
          if (value > std::ldexp(1.0, std::numeric_limits<T>::digits) - 1 && std::isfinite(value))
            throw InputError(fmt::format("the id {} is a float, and may have been rounded", value));
          if (value >= 0 && value < 0x1p53 && value == std::floor(value))
            return static_cast<Id>(value);
        } else if constexpr (std::is_integral_v<T>) {
          if (static_cast<Id>(value) >= 0) return static_cast<Id>(value);
        }
        return parse_id(spelled(cell));
      },
      cell);
}

double value_of(const Cell& cell) {
  return std::visit(
      []<class T>(T value) {
        if constexpr (std::is_arithmetic_v<T>) {
          return static_cast<double>(value);
        } else {
          return parse_number(value, {}).value_or(NAN);
        }
      },
      cell);
}

class TypedList final : public ListFile {
 public:
  TypedList(Context& context, const InputFile& file, const ListRequest& request)
      : context_(context), request_(request) {
    Cluster& cluster = context.cluster();
    cluster.together([&] {
      const Format format = format_of_signature(file.signature()).format;
      file_ = format == Format::npy ? open_npy_columns(file, request)
                                    : open_grouped(file, format, context);
      const auto schema = file_->fields();
      const auto names = format == Format::npy ? std::vector<std::string>() : schema->field_names();
      columns_ = choose_columns(names, schema->num_fields(), request);
      groups_ = file_->group_rows();
      own_ =
          even_share(std::reduce(groups_.begin(), groups_.end()), cluster.rank(), cluster.size());
      const bool has_text = std::ranges::any_of(columns_.ids, [&](std::size_t column) {
        return holds_text(*schema->field(static_cast<int>(column))->type());
      });
      shape_ = {.has_text_ids = request.has_text_ids.value_or(has_text),
                .has_values = columns_.value.has_value(),
                .expected_rows = own_.size()};
    });
  }

  [[nodiscard]] ListShape shape() const override { return shape_; }

  void read(const ListSink& sink) override {
    context_.cluster().together([&] {
      if (own_.size() > 0) read_own(sink);
    });
    context_.stop_if_asked();
  }

 private:
  void read_own(const ListSink& sink) {
    std::vector<int> wanted(columns_.ids.begin(), columns_.ids.end());
    if (columns_.value) wanted.push_back(static_cast<int>(*columns_.value));
    std::vector<int> fields = wanted;
    std::ranges::sort(fields);
    std::size_t group = 0;
    std::size_t before = 0;
    while (before + groups_[group] <= own_.begin) before += groups_[group++];
    const RecordBatches batches = file_->read(group, fields, std::size_t{1} << 19);
    while (before < own_.end && !context_.is_asked_to_stop()) {
      context_.report(
          {"reading", "rows", static_cast<double>(before), static_cast<double>(own_.end)});
      const auto batch = batches();
      if (!batch) throw InputError("the file is truncated: it has fewer rows than it promises");
      arrow::ArrayVector arrays;
      for (const int field : wanted)
        arrays.push_back(
            batch->column(static_cast<int>(std::ranges::find(fields, field) - fields.begin())));
      const auto count = static_cast<std::size_t>(batch->num_rows());
      context_.threads().for_ranges(count, 8192, [&](Range some, std::size_t thread) {
        ListRows rows;
        for (std::size_t row = some.begin; row < some.end; ++row) {
          if (own_.contains(before + row)) add_row(arrays, row, before, sink.dictionary, rows);
        }
        sink.rows(rows.ids, rows.values, thread);
      });
      before += count;
      file_->relax();
    }
  }

  void add_row(const arrow::ArrayVector& arrays, std::size_t row, std::size_t before,
               Dictionary* dictionary, ListRows& rows) const try {
    for (std::size_t at = 0; at < columns_.ids.size(); ++at)
      rows.ids.push_back(id_of(cell_of(*arrays[at], static_cast<std::int64_t>(row)), dictionary));
    if (!columns_.value) return;
    const Cell cell = cell_of(*arrays.back(), static_cast<std::int64_t>(row));
    const double value = value_of(cell);
    rows.add_value(value, value >= 0 ? "" : spelled(cell), request_);
  } catch (const InputError& error) {
    throw InputError(fmt::format("row {}: {}", before + row + 1, error.what()));
  }

  Context& context_;
  const ListRequest& request_;
  std::unique_ptr<GroupedFile> file_;
  ListColumns columns_;
  std::vector<std::size_t> groups_;
  Range own_;
  ListShape shape_;
};
}  // namespace

std::unique_ptr<ListFile> open_typed_list(Context& context, const InputFile& file,
                                          const ListRequest& request) {
  return std::make_unique<TypedList>(context, file, request);
}
}  // namespace whorl::io
