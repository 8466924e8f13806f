#pragma once
#include <arrow/config.h>
#include <dlfcn.h>

#include <string>

namespace whorl::io {
/// The path of a library beside Arrow's, such as "s3". They are too large to load at every start.
[[nodiscard]] inline std::string arrow_library(const std::string& part) {
  Dl_info arrow{};
  dladdr(reinterpret_cast<void*>(&arrow::GetBuildInfo), &arrow);
  std::string path = arrow.dli_fname;
  return path.insert(path.rfind(".so"), "_" + part);
}
}  // namespace whorl::io
