#include <cstdint>
#include <cstdlib>

#include "whorl/core/hash.hpp"
#include "whorl/io/kmeans_model.hpp"

namespace {
using namespace whorl;

// The checksum is made right, or nothing would get past it.
void read(ByteWriter& writer) {
  const Bytes body = writer.take();
  Buffer<std::byte> file(body.size() + sizeof(std::uint64_t));
  std::ranges::copy(to_bytes(hash_of(body)), std::ranges::copy(body, file.begin()).out);
  try {
    const auto saved = io::read_model(Container(std::move(file)));
    if (io::KMeansModel::from(saved).centers.values().size_bytes() > body.size()) std::abort();
  } catch (const InputError&) {
    return;
  }
}
}  // namespace

// The input is tried as a container's sections, and as a model's header.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  for (const bool is_header : {false, true}) {
    ByteWriter writer;
    writer.append(std::as_bytes(std::span("\x89WHORL\r\n", 8)));
    writer.write(std::uint64_t{1});
    if (is_header) {
      for (const std::string& field :
           {std::string("model"), text, std::string("array/centers"), std::string(32, '\0')})
        writer.write(field);
    } else {
      writer.append(std::as_bytes(std::span(text)));
    }
    read(writer);
  }
  return 0;
}
