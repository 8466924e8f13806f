#pragma once
#include <htslib/vcf.h>

#include <cstring>
#include <string_view>

#include "whorl/core/error.hpp"

namespace whorl::io {
/// Goes through the values of a BCF record, and never past its end.
class BcfCursor {
 public:
  struct Shape {
    int type;
    std::size_t count;

    [[nodiscard]] std::size_t bytes() const {
      return count * (type == BCF_BT_INT16                           ? 2
                      : type == BCF_BT_INT32 || type == BCF_BT_FLOAT ? 4
                                                                     : 1);
    }
  };

  explicit BcfCursor(std::string_view bytes) : rest_(bytes) {}

  static void require(bool is_sound) {
    if (!is_sound) throw InputError("a record is damaged");
  }

  [[nodiscard]] bool done() const { return rest_.empty(); }
  std::string_view take(std::size_t bytes) {
    require(bytes <= rest_.size());
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }
  template <class T>
  T plain() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  /// One with its type before it.
  std::int32_t whole() {
    const int type = plain<std::uint8_t>() & 15;
    require(type >= BCF_BT_INT8 && type <= BCF_BT_INT32);
    return type == BCF_BT_INT8    ? plain<std::int8_t>()
           : type == BCF_BT_INT16 ? plain<std::int16_t>()
                                  : plain<std::int32_t>();
  }
  Shape shape() {
    const auto byte = plain<std::uint8_t>();
    const std::int32_t count = byte >> 4 == 15 ? whole() : byte >> 4;
    require(count >= 0);
    return {byte & 15, static_cast<std::size_t>(count)};
  }
  std::string_view text() { return take(shape().bytes()); }

 private:
  std::string_view rest_;
};
}  // namespace whorl::io
