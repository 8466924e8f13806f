#include "whorl/io/query/arrow_functions.hpp"

#include <arrow/compute/api_scalar.h>
#include <arrow/compute/exec.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "whorl/core/naming.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/arrow_libraries.hpp"
#include "whorl/io/arrow_status.hpp"
#include "whorl/io/query/arrow_vectors.hpp"
#include "whorl/sql/expression/functions.hpp"

namespace whorl::io {
namespace {
namespace compute = arrow::compute;
using sql::Kind;
using Options = std::shared_ptr<compute::FunctionOptions>;

/// The arguments that Arrow takes as options.
struct Constants {
  [[nodiscard]] std::string text(std::size_t at) const {
    return std::string(values[at]->value.cells<sql::Text>()->view());
  }
  [[nodiscard]] int whole(std::size_t at, int least, int most = 1 << 16) const {
    const sql::Word value = *values[at]->value.cells<sql::Word>();
    if (value < least || value > most)
      throw InputError(fmt::format("{} must be from {} to {} here", value, least, most));
    return static_cast<int>(value);
  }
  [[nodiscard]] std::size_t choice(std::size_t at, const std::vector<std::string>& names) const {
    const auto found = std::ranges::find(names, ascii_lower(text(at)));
    if (found == names.end())
      throw InputError(fmt::format("'{}' is none of {}", text(at), fmt::join(names, ", ")));
    return found - names.begin();
  }

  std::span<const sql::Expr> values;
};

struct Family {
  std::vector<std::string_view> names;
  sql::Type result;
  std::vector<sql::Type> columns;
  std::vector<sql::Type> constants = {};
  Options (*options)(const Constants&) = nullptr;
};

Options substring(const Constants& given) {
  if (given.text(0).empty()) throw InputError("an empty pattern is not supported here");
  return std::make_shared<compute::MatchSubstringOptions>(given.text(0));
}

Options padding(const Constants& given) {
  return std::make_shared<compute::PadOptions>(given.whole(0, 0), given.text(1));
}

Options zeros(const Constants& given) {
  return std::make_shared<compute::ZeroFillOptions>(given.whole(0, 0));
}

Options slice(const Constants& given) {
  return std::make_shared<compute::ReplaceSliceOptions>(
      given.whole(0, -INT32_MAX, INT32_MAX), given.whole(1, -INT32_MAX, INT32_MAX), given.text(2));
}

Options normal_form(const Constants& given) {
  using Normalize = compute::Utf8NormalizeOptions;
  return std::make_shared<Normalize>(
      static_cast<Normalize::Form>(given.choice(0, {"nfc", "nfkc", "nfd", "nfkd"})));
}

Options multiple(const Constants& given) {
  return std::make_shared<compute::RoundToMultipleOptions>(*given.values[0]->value.cells<double>());
}

Options period(const Constants& given) {
  const std::size_t unit = given.choice(1, {"microsecond", "millisecond", "second", "minute",
                                            "hour", "day", "week", "month", "quarter", "year"});
  return std::make_shared<compute::RoundTemporalOptions>(
      given.whole(0, 1, 1000), static_cast<compute::CalendarUnit>(unit + 1));
}

// Not all of Arrow's: some wrap around, guess at bad input, or differ from run to run. Those for
// regular expressions would crash, as Arrow's RE2 and ours have the same symbols.
const std::vector<Family>& families() {
  constexpr sql::Type real = Kind::double_precision;
  constexpr sql::Type text = Kind::text;
  constexpr sql::Type moment = Kind::timestamp;
  constexpr sql::Type whole = Kind::bigint;
  static const std::vector<Family> all{
      {{"expm1", "log1p"}, real, {real}},
      {{"hypot", "logb"}, real, {real, real}},
      {{"is_finite", "is_inf"}, Kind::boolean, {real}},
      {{"round_to_multiple"}, real, {real}, {real}, multiple},
      {{"utf8_capitalize", "utf8_swapcase", "utf8_title", "utf8_trim_whitespace",
        "utf8_ltrim_whitespace", "utf8_rtrim_whitespace"},
       text,
       {text}},
      {{"utf8_is_alnum", "utf8_is_alpha", "utf8_is_decimal", "utf8_is_digit", "utf8_is_lower",
        "utf8_is_numeric", "utf8_is_printable", "utf8_is_space", "utf8_is_title", "utf8_is_upper",
        "string_is_ascii"},
       Kind::boolean,
       {text}},
      {{"ends_with"}, Kind::boolean, {text}, {text}, substring},
      {{"count_substring", "find_substring"}, whole, {text}, {text}, substring},
      {{"utf8_center"}, text, {text}, {whole, text}, padding},
      {{"utf8_zero_fill"}, text, {text}, {whole}, zeros},
      {{"utf8_replace_slice"}, text, {text}, {whole, whole, text}, slice},
      {{"utf8_normalize"}, text, {text}, {text}, normal_form},
      {{"year", "quarter", "month", "day", "hour", "minute", "second", "day_of_year", "iso_week",
        "iso_year", "us_week", "us_year"},
       whole,
       {moment}},
      {{"is_leap_year"}, Kind::boolean, {moment}},
      {{"years_between", "quarters_between", "weeks_between", "days_between", "hours_between",
        "minutes_between", "seconds_between", "milliseconds_between", "microseconds_between"},
       whole,
       {moment, moment}},
      {{"floor_temporal", "ceil_temporal", "round_temporal"},
       moment,
       {moment},
       {whole, text},
       period}};
  return all;
}

void load_kernels() {
  static const arrow::Status status = [] {
    void* const library = dlopen(arrow_library("compute").c_str(), RTLD_LAZY);
    void* const initialize =
        library != nullptr ? dlsym(library, "_ZN5arrow7compute10InitializeEv") : nullptr;
    return initialize != nullptr ? reinterpret_cast<arrow::Status (*)()>(initialize)()
                                 : arrow::Status::IOError(dlerror());
  }();
  check<Error>(status, "cannot load Arrow's functions");
}

void require_finite(std::span<const sql::Vector> arguments, const sql::Vector& result) {
  for (std::size_t row = 0; row < result.size; ++row) {
    const auto is_finite = [row](const sql::Vector& one) {
      return std::isfinite(one.cells<double>()[row]);
    };
    if (!result.is_null(row) && !is_finite(result) && std::ranges::all_of(arguments, is_finite))
      throw InputError("value out of range: overflow, or division by zero");
  }
}

sql::Kernel kernel_of(const std::string& name, const Family& family, const Options& options) {
  std::vector<sql::Field> fields;
  for (const sql::Type type : family.columns) fields.push_back({"", type});
  const bool may_leave_domain = name.starts_with("log");
  return [=, schema = arrow_schema(fields, false)](std::span<const sql::Vector> arguments,
                                                   sql::Vector& result) {
    if (result.size == 0) return;
    const auto batch = to_record_batch(
        {result.size, {arguments.begin(), arguments.begin() + schema->num_fields()}}, schema);
    const arrow::Datum found = checked(
        compute::CallFunction(may_leave_domain ? name + "_checked" : name,
                              {batch->columns().begin(), batch->columns().end()}, options.get()),
        name + " failed");
    naming(name, [&] {
      result = vector_of(found.make_array(), result.type);
      if (result.type.is_float()) require_finite(arguments, result);
    });
  };
}
}  // namespace

sql::Expr arrow_function(const std::string& name, const sql::Exprs& arguments) {
  if (name == "normalize" && !arguments.empty()) {
    sql::Exprs with_form = arguments;
    if (arguments.size() == 1) with_form.push_back(sql::text_constant("NFC"));
    return arrow_function("utf8_normalize", with_form);
  }
  const auto family = std::ranges::find_if(
      families(), [&](const Family& one) { return std::ranges::count(one.names, name) > 0; });
  if (family == families().end()) return nullptr;
  std::vector<sql::Type> types = family->columns;
  types.insert(types.end(), family->constants.begin(), family->constants.end());
  if (arguments.size() != types.size()) return nullptr;
  sql::Exprs constants;
  for (std::size_t at = family->columns.size(); at < types.size(); ++at) {
    const sql::Expr& value = constants.emplace_back(sql::widened(arguments[at], types[at]));
    if (!value) return nullptr;
    if (!value->is_constant() || value->is_null())
      throw InputError(
          fmt::format("argument {} of {} must be a constant, and not NULL", at + 1, name));
  }
  load_kernels();
  const Options options = family->options != nullptr ? family->options({constants}) : nullptr;
  sql::Expr found =
      sql::call_with(name, family->result, arguments, types, kernel_of(name, *family, options));
  if (!found || name != "ceil_temporal") return found;
  // Arrow would move the very start of a month, a quarter or a year on to the next.
  const sql::Expr moment = sql::widened(arguments[0], Kind::timestamp);
  return sql::choice(
      {sql::operate("=", {arrow_function("floor_temporal", arguments), moment}), moment, found});
}
}  // namespace whorl::io
