#include "whorl/storage/container.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <bit>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/hash.hpp"
#include "whorl/core/text_bytes.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl {
namespace {
static_assert(std::endian::native == std::endian::little, "files hold numbers as memory does");
constexpr std::string_view signature = "\x89WHORL\r\n";
constexpr std::uint64_t format_version = 1;
constexpr std::size_t number_bytes = sizeof(std::uint64_t);

std::span<const std::byte> take(std::span<const std::byte>& rest, std::size_t count) {
  if (count > rest.size()) throw InputError("the file is truncated or damaged");
  return std::exchange(rest, rest.subspan(count)).first(count);
}

std::uint64_t take_number(std::span<const std::byte>& rest) {
  return from_bytes<std::uint64_t>(take(rest, number_bytes));
}
}  // namespace

ContainerWriter::ContainerWriter(Cluster& cluster, OutputFile& file)
    : cluster_(cluster), file_(file), hasher_(std::make_unique<Hasher>()) {
  cluster_.together([&] {
    write(std::as_bytes(std::span(signature)));
    write(to_bytes(format_version));
  });
}

ContainerWriter::~ContainerWriter() = default;

void ContainerWriter::add(std::string_view name, std::span<const std::byte> bytes) {
  add_shares(name, cluster_.is_root() ? bytes : bytes.first(0));
}

void ContainerWriter::add_aligned(std::string_view name, std::span<const std::byte> bytes) {
  constexpr std::string_view padding = "padding";
  const std::size_t start = written_ + 4 * number_bytes + padding.size() + name.size();
  add(padding, Bytes(round_up(start, 64) - start));
  add(name, bytes);
}

void ContainerWriter::add_shares(std::string_view name, std::span<const std::byte> share) {
  const std::uint64_t total = cluster_.place(share.size()).total;
  cluster_.together([&] {
    write(to_bytes(std::string(name)));
    write(to_bytes(total));
  });
  cluster_.stream_to_root(share, [&](std::span<const std::byte> piece) { write(piece); });
}

void ContainerWriter::finish() {
  cluster_.together([&] { write(to_bytes(hasher_->value())); });
}

void ContainerWriter::write(std::span<const std::byte> bytes) {
  hasher_->add(bytes);
  written_ += bytes.size();
  file_.write(as_text(bytes));
}

Container::Container(Buffer<std::byte> bytes, const Memory& memory, bool check_the_sum)
    : bytes_(std::move(bytes)) {
  std::span<const std::byte> rest = bytes_;
  if (!signature.starts_with(as_text(rest).substr(0, signature.size()))) {
    throw InputError("it is not a Whorl model or checkpoint, or its start is damaged");
  }
  const std::size_t checked_bytes = rest.size() - std::min(rest.size(), number_bytes);
  auto body = take(rest, checked_bytes);
  Hasher hasher;
  memory.for_runs(check_the_sum ? body.size() : 0,
                  [&](Range run) { hasher.add(body.subspan(run.begin, run.size())); });
  if (check_the_sum && hasher.value() != take_number(rest)) {
    throw InputError("the file is truncated or damaged: its checksum is wrong");
  }
  take(body, signature.size());
  if (const std::uint64_t version = take_number(body); version > format_version) {
    throw NewerFormatError(fmt::format(
        "a newer version of Whorl wrote it (format {}, and this one reads up to {}): upgrade Whorl",
        version, format_version));
  }
  while (!body.empty()) {
    const std::string name(as_text(take(body, take_number(body))));
    sections_[name] = take(body, take_number(body));
  }
}

Container Container::open(const std::string& path, const Memory& memory, bool check_the_sum) {
  const Descriptor file = open_to_read(path);
  drop_copy(path);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) {
    throw InputError("cannot open it: " + system_error_text());
  }
  if (!S_ISREG(status.st_mode)) throw InputError("it is a folder or a pipe, not a file");
  const auto size = static_cast<std::size_t>(status.st_size);
  const bool fits = size <= memory.free_bytes() / 2;
  Container container(Buffer<std::byte>::map_file(file.get(), 0, size, fits ? Memory() : memory),
                      memory, check_the_sum);
  if (fits) container.reserved_ = memory.reserve(size);
  return container;
}

std::span<const std::byte> Container::section(const std::string& name) const {
  if (!has(name)) throw InputError(fmt::format("it has no section '{}'", name));
  return sections_.at(name);
}

std::string_view Container::text(const std::string& name) const { return as_text(section(name)); }
}  // namespace whorl
