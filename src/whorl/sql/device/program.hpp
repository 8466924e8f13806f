#pragma once
#include <cstddef>
#include <cstdint>

/// Expressions as the GPU runs them: one program for a whole row, on a stack.
namespace whorl::sql::device {
/// How cells are held. A text is the host's Text, and then the address of its letters on the GPU.
enum class Held : std::uint8_t { flag, word, wide, real, text, two_terms, four_terms, interval };

struct Cells {
  const void* values = nullptr;
  const std::uint8_t* nulls = nullptr;
  Held held = Held::word;
};

enum class Op : std::uint8_t {
  load,     ///< Pushes cell `number` of the row on side `variant`: probe, build, or constants.
  compare,  ///< `variant` has a bit for each outcome that is true: less, equal, greater.
  same,     ///< IS NOT DISTINCT FROM
  among,    ///< The `variant` constants of column `number`.
  like,
  is_null,
  invert,
  exact,  ///< `variant` is the operator's sign. The result's size must be below `limit`.
  real,
  extended,
  scale,      ///< Times `factor`, with a size below `limit`.
  to_real,    ///< An exact number over `factor`, or the nearest to an extended one.
  widen,      ///< From so many doubles, in `variant`, to those of `held`.
  date_part,  ///< `variant` is y, m or d.
  connect,    ///< Pops a term of AND or OR. If it is `variant`, that decides: jumps to `number`.
  jump,
  jump_unless,    ///< Pops a condition.
  jump_if_value,  ///< Else pops the NULL.
};

struct Instruction {
  Op op;
  Held held = Held::word;
  std::uint32_t variant = 0;
  std::uint32_t number = 0;
  __int128 factor = 1;
  __int128 limit = 0;
};

constexpr std::size_t deepest_stack = 8;
enum Side : std::uint8_t { probe_side, build_side, constant_side };

/// All its addresses are the GPU's.
struct Machine {
  const Instruction* code = nullptr;
  std::uint32_t length = 0;
  const Cells* columns[3] = {};  ///< By side.
  /// Set where the CPU must decide, as on an overflow.
  std::uint32_t* trouble = nullptr;
};
}  // namespace whorl::sql::device
