#pragma once
#include <string>

#include "whorl/core/error.hpp"

namespace whorl {
/// Does `work`, and puts a name, such as a file's, before its InputErrors.
template <class Work>
auto naming(const std::string& name, const Work& work) try {
  return work();
} catch (const InputError& error) {
  throw InputError(name + ": " + error.what());
}
}  // namespace whorl
