#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "whorl/core/descriptor.hpp"
#include "whorl/io/query.hpp"

// The first line is a query, and the rest a file of any format, which it knows as t.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string text(input.substr(0, input.find('\n')));
  const std::string_view contents = input.substr(std::min(text.size() + 1, size));
  const whorl::Descriptor file(memfd_create("table", 0));
  if (write(file.get(), contents.data(), contents.size()) < 0) return 0;
  whorl::Cluster alone;
  int polls = 0;
  whorl::Context context(alone, {.threads = 1, .memory_bytes = 256 << 20, .wants_stop = [&] {
                                   return ++polls > 2000;
                                 }});
  // Text in quotes could name a file.
  if (text.find('\'') != std::string::npos) return 0;
  try {
    whorl::OutputFile nowhere(alone, "/dev/null");
    whorl::io::Query(context, text, {{"t", "/proc/self/fd/" + std::to_string(file.get())}})
        .write(nowhere);
  } catch (const whorl::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
