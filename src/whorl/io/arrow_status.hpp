#pragma once
#include <arrow/result.h>
#include <arrow/status.h>
#include <arrow/util/compression.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "whorl/core/error.hpp"
#include "whorl/io/file_format.hpp"

namespace whorl::io {
inline constexpr std::string_view damaged_file = "the file is truncated or damaged";

/// Throws `Failure`, with `meaning` and then Arrow's own words, unless `status` is good.
template <class Failure = InputError>
void check(const arrow::Status& status, std::string_view meaning = damaged_file) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw Failure(std::string(meaning) + " (" + status.message() + ")");
}

template <class Failure = InputError, class T>
T checked(arrow::Result<T> result, std::string_view meaning = damaged_file) {
  check<Failure>(result.status(), meaning);
  return std::move(result).ValueUnsafe();
}

inline std::unique_ptr<arrow::util::Codec> make_codec(Compression compression) {
  constexpr int level = 3;  // Higher ones take several times as long to save a few percent.
  const auto type =
      compression == Compression::gzip ? arrow::Compression::GZIP : arrow::Compression::ZSTD;
  return checked<Error>(arrow::util::Codec::Create(type, level), "Arrow lacks this compression");
}
}  // namespace whorl::io
