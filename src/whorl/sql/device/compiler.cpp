#include "whorl/sql/device/compiler.hpp"

#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql::device {
namespace {
Wide limit_of(Type type) {
  if (type.kind == Kind::decimal) return powers_of_ten[type.precision];
  return Wide{1} << (type.kind == Kind::smallint ? 15 : type.kind == Kind::integer ? 31 : 63);
}

std::uint32_t terms_of(Type type) { return type.width() / sizeof(double); }
}  // namespace

std::optional<Program> Program::of(const Expr& expression, std::size_t probe_columns) {
  Program program;
  program.probe_columns_ = probe_columns;
  if (!program.add(*expression, 0)) return std::nullopt;
  return program;
}

std::uint32_t Program::add_constants(Vector values) {
  constants_.push_back(std::move(values));
  return constants_.size() - 1;
}

// `depth` values are on the stack already.
bool Program::add(const Expression& expression, std::size_t depth) {
  const Held held = held_as(expression.type);
  if (depth == deepest_stack || held == Held::interval) return false;
  if (expression.is_constant()) {
    code_.push_back({Op::load, held, constant_side, add_constants(expression.value.slice(0, 1))});
  } else if (expression.is_column()) {
    const auto slot = static_cast<std::uint32_t>(expression.column);
    const bool is_probe = slot < probe_columns_;
    code_.push_back({Op::load, held, is_probe ? probe_side : build_side,
                     static_cast<std::uint32_t>(is_probe ? slot : slot - probe_columns_)});
  } else if (expression.form != Form::call) {
    return add_branches(expression, depth);
  }
  return expression.form != Form::call ||
         (std::ranges::all_of(expression.arguments,
                              [&](const Expr& argument) { return add(*argument, depth++); }) &&
          add_call(expression));
}

bool Program::add_branches(const Expression& expression, std::size_t depth) {
  const bool connects = expression.form == Form::all || expression.form == Form::any;
  if (connects) add(*flag_constant(expression.form == Form::all), depth++);
  std::vector<std::size_t> exits;
  std::size_t test = 0;
  for (std::size_t at = 0, count = expression.arguments.size(); at < count; ++at) {
    if (!add(*expression.arguments[at], depth)) return false;
    if (!connects && at + 1 == count) break;
    if (expression.form == Form::choice && at % 2 == 0) {
      test = code_.size();
      code_.push_back({Op::jump_unless});
      continue;
    }
    exits.push_back(code_.size());
    code_.push_back({connects                         ? Op::connect
                     : expression.form == Form::first ? Op::jump_if_value
                                                      : Op::jump,
                     Held::flag, expression.form == Form::any ? 1U : 0U});
    if (expression.form == Form::choice) code_[test].number = code_.size();
  }
  for (const std::size_t exit : exits) code_[exit].number = code_.size();
  return true;
}

bool Program::add_call(const Expression& expression) {
  static const std::map<std::string_view, Instruction> plain{
      {"<", {Op::compare, {}, 1}},
      {"=", {Op::compare, {}, 2}},
      {"<=", {Op::compare, {}, 3}},
      {">", {Op::compare, {}, 4}},
      {"<>", {Op::compare, {}, 5}},
      {">=", {Op::compare, {}, 6}},
      {not_distinct, {Op::same}},
      {"is_null", {Op::is_null}},
      {"not", {Op::invert}},
      {"~~", {Op::like}},
      {"extract[year]", {Op::date_part, {}, 'y'}},
      {"extract[month]", {Op::date_part, {}, 'm'}},
      {"extract[day]", {Op::date_part, {}, 'd'}}};
  const std::string& name = expression.name;
  const Type type = expression.type;
  if (expression.arguments.empty() || (name == "~~" && !expression.arguments[1]->is_constant()))
    return false;
  const Type first = expression.arguments[0]->type;
  if (name == "cast") return add_cast(first, type);
  if (plain.contains(name)) {
    code_.emplace_back(plain.at(name)).held = held_as(first);
    return true;
  }
  if (name.starts_with("in[")) {
    code_.push_back({Op::among, held_as(first), static_cast<std::uint32_t>(expression.value.size),
                     add_constants(expression.value)});
    return true;
  }
  const bool is_arithmetic =
      name.size() == 1 &&
      std::string_view(type.is_exact() ? "+-*/%" : "+-*/").find(name) != std::string_view::npos;
  if (!is_arithmetic || expression.arguments.size() != 2 || !type.is_number() ||
      !first.is_number() || type.kind == Kind::real)
    return false;
  code_.push_back({type.is_exact()   ? Op::exact
                   : type.is_float() ? Op::real
                                     : Op::extended,
                   held_as(type), static_cast<std::uint32_t>(name[0]), 0, 1, limit_of(type)});
  return true;
}

bool Program::add_cast(Type from, Type to) {
  if (from.is_exact() && to.is_exact() && from.scale <= to.scale) {
    code_.push_back({Op::scale, {}, 0, 0, powers_of_ten[to.scale - from.scale], limit_of(to)});
  } else if ((from.is_exact() || from.is_extended()) && from.scale <= Type::short_digits &&
             to.kind == Kind::double_precision) {
    code_.push_back({Op::to_real, held_as(from), 0, 0, powers_of_ten[from.scale]});
  } else if ((from.is_float() || from.is_extended()) && to.is_extended() && from.kind < to.kind) {
    code_.push_back({Op::widen, held_as(to), terms_of(from)});
  } else {
    return (from.is_text() && to.is_text()) ||
           (from.is_float() && to.kind == Kind::double_precision);
  }
  return true;
}

std::size_t Program::bytes() const {
  std::size_t bytes = code_.size() * sizeof(Instruction);
  for (const Vector& values : constants_)
    bytes += sizeof(Cells) + values.size * cell_bytes(values.type) +
             letter_bytes({values.size, {values}});
  return bytes;
}

void Program::upload(Gpu& gpu) {
  code_there_ = to_gpu(gpu, code_);
  constants_there_ = GpuBatch::upload(gpu, {0, constants_});
  table_ = constants_there_.table(gpu);
}

Machine Program::machine(const Workshop& workshop, const GpuBuffer<Cells>& probe,
                         const Cells* build) const {
  return {code_there_.data(),
          static_cast<std::uint32_t>(code_.size()),
          {probe.data(), build, table_.data()},
          workshop.trouble.data()};
}
}  // namespace whorl::sql::device
