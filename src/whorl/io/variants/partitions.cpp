#include "whorl/io/variants/partitions.hpp"

#include <numeric>

#include "whorl/core/scratch_file.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t mebibyte = std::size_t{1} << 20;
}

Partitions::Partitions(Context& context, const call::Windows& windows)
    : context_(context),
      windows_(windows),
      room_bytes_(std::max(context.memory().free_bytes() / 2, 2 * mebibyte)),
      reads_(context.cluster()),
      claims_(context.cluster()),
      bins_(divide_up(windows.size(), context.cluster().size())),
      finder_(context, std::clamp(room_bytes_ / 4, mebibyte, 1024 * mebibyte)) {}

void Partitions::send(const call::PackedRead& read) {
  const Range reached = windows_.reached_by(read.stretch());
  for (std::size_t window = reached.begin; window < reached.end; ++window)
    reads_.add(window % context_.cluster().size(), std::as_bytes(std::span(&window, 1)),
               read.bytes());
}

void Partitions::send(const PlacedClaim& claim) {
  const std::uint64_t part = (claim.origin >> 33) + (claim.origin >> 15);
  claims_.add(part % context_.cluster().size(), std::as_bytes(std::span(&claim, 1)));
}

void Partitions::deliver() {
  reads_.deliver([&](std::span<const std::byte> message) {
    add(bin_of(from_bytes<std::size_t>(message)), message.subspan(sizeof(std::size_t)));
  });
  reserved_ = context_.memory().reserve(held_bytes_);
  claims_.deliver(
      [&](std::span<const std::byte> message) { finder_.add(from_bytes<PlacedClaim>(message)); });
}

void Partitions::add(Bin& bin, std::span<const std::byte> read) {
  if (bin.pages.empty() || bin.pages.back().size() + read.size() > bin.pages.back().capacity()) {
    if (held_bytes_ > room_bytes_) spill();
    const std::size_t bytes =
        std::max(read.size(), std::clamp<std::size_t>(bin.bytes / 4, 2048, mebibyte / 4));
    bin.pages.emplace_back().reserve(bytes);
    bin.bytes += bytes;
    held_bytes_ += bytes;
  }
  bin.pages.back().insert(bin.pages.back().end(), read.begin(), read.end());
}

void Partitions::spill() {
  if (!scratch_.is_open()) scratch_ = make_scratch_file();
  std::vector<std::size_t> order(bins_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t bin) { return bins_[bin].bytes; });
  for (auto next = order.begin(); held_bytes_ > room_bytes_ / 4 * 3; ++next) {
    Bin& bin = bins_[*next];
    for (const Bytes& page : std::exchange(bin.pages, {})) {
      write_scratch(scratch_, page);
      if (bin.spilled.empty() || bin.spilled.back().end != scratch_bytes_ ||
          bin.spilled.back().size() > mebibyte)
        bin.spilled.push_back({scratch_bytes_, scratch_bytes_});
      bin.spilled.back().end = scratch_bytes_ += page.size();
    }
    held_bytes_ -= std::exchange(bin.bytes, 0);
  }
}

std::uint64_t Partitions::drop_duplicates(std::uint64_t fragments) {
  Cluster& cluster = context_.cluster();
  cluster.together([&] { duplicates_ = finder_.find(fragments); });
  // A read's parts may lie on other ranks than its claim.
  std::uint64_t count = 0;
  context_.memory().for_runs(duplicates_.words.size(), [&](Range run) {
    const std::span words(duplicates_.words.data() + run.begin, run.size());
    cluster.allreduce_each(words, [](std::uint64_t& own, std::uint64_t other) { own |= other; });
    for (const std::uint64_t word : words) count += std::popcount(word);
  });
  return count;
}

void Partitions::load(std::size_t window, List<std::byte>& packed) {
  const auto append = [&](std::span<const std::byte> page) {
    call::for_each_read(page, [&](const call::PackedRead& read) {
      if (!duplicates_.has(read.fragment)) packed.append(read.bytes());
    });
    context_.memory().relax();
  };
  const Bin bin = std::move(bin_of(window));
  for (const Bytes& page : bin.pages) append(page);
  Bytes page;
  for (const Range stored : bin.spilled) {
    page.resize(stored.size());
    read_scratch(scratch_, stored.begin, page);
    append(page);
  }
}
}  // namespace whorl::io
