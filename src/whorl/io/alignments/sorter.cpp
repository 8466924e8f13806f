#include "whorl/io/alignments/sorter.hpp"

#include <queue>

#include "whorl/core/scratch_file.hpp"
#include "whorl/io/arrow_status.hpp"
#include "whorl/primitives/sort.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t block_bytes = 1 << 16;
constexpr const char* failure = "records could not be kept in a scratch file";

/// Before each piece.
struct Label {
  std::uint64_t key;
  std::uint64_t bytes;
};

std::span<const std::byte> first_entry(std::span<const std::byte> entries) {
  return entries.first(sizeof(Label) + from_bytes<Label>(entries).bytes);
}

arrow::util::Codec& codec() {
  static const auto quickest =
      checked<Error>(arrow::util::Codec::Create(arrow::Compression::LZ4), failure);
  return *quickest;
}

std::uint8_t* raw(Bytes& bytes) { return reinterpret_cast<std::uint8_t*>(bytes.data()); }
}  // namespace

class Sorter::Reader {
 public:
  Reader(const Descriptor& scratch, std::span<const Block> blocks)
      : scratch_(scratch), blocks_(blocks) {}

  /// Moves on to the next entry, if there is one.
  bool advance() {
    rest_ = rest_.subspan(entry.size());
    if (rest_.empty()) {
      if (blocks_.empty()) return false;
      const Block block = std::exchange(blocks_, blocks_.subspan(1)).front();
      Bytes stored(block.stored_bytes);
      read_scratch(scratch_, block.offset, stored);
      bytes_.resize(block.bytes);
      checked<Error>(
          codec().Decompress(std::ssize(stored), raw(stored), std::ssize(bytes_), raw(bytes_)),
          failure);
      rest_ = bytes_;
    }
    entry = first_entry(rest_);
    return true;
  }

  std::span<const std::byte> entry;

 private:
  const Descriptor& scratch_;
  std::span<const Block> blocks_;
  Bytes bytes_;
  std::span<const std::byte> rest_;
};

void Sorter::add(std::uint64_t key, std::span<const std::byte> first,
                 std::span<const std::byte> second) {
  // A key and a start take 16 bytes, and as much again while they are sorted.
  if (held_.size() + 32 * keys_.size() > room_bytes_) spill();
  keys_.push_back(key);
  starts_.push_back(held_.size());
  const Label label{key, first.size() + second.size()};
  held_.append(std::as_bytes(std::span(&label, 1)));
  held_.append(first);
  held_.append(second);
}

void Sorter::for_each_held(const std::function<void(std::span<const std::byte>)>& visit) {
  constexpr std::size_t ahead = 8;
  primitives::sort_pairs(threads_, std::span(keys_.begin(), keys_.size()),
                         std::span(starts_.begin(), starts_.size()));
  for (std::size_t number = 0; number < starts_.size(); ++number) {
    if (number + ahead < starts_.size()) __builtin_prefetch(&held_[starts_[number + ahead]]);
    visit(first_entry({&held_[starts_[number]], held_.end()}));
  }
  held_.shorten(0);
  keys_.shorten(0);
  starts_.shorten(0);
}

void Sorter::spill() {
  if (!scratch_.is_open()) scratch_ = make_scratch_file();
  std::vector<Block>& run = runs_.emplace_back();
  Bytes block;
  Bytes stored;
  const auto flush = [&] {
    stored.resize(codec().MaxCompressedLen(std::ssize(block), raw(block)));
    stored.resize(checked<Error>(
        codec().Compress(std::ssize(block), raw(block), std::ssize(stored), raw(stored)), failure));
    write_scratch(scratch_, stored);
    run.push_back({std::exchange(scratch_bytes_, scratch_bytes_ + stored.size()), stored.size(),
                   block.size()});
    block.clear();
  };
  for_each_held([&](std::span<const std::byte> entry) {
    if (block.size() >= block_bytes) flush();
    block.insert(block.end(), entry.begin(), entry.end());
  });
  if (!block.empty()) flush();
}

void Sorter::for_each(const Visit& visit) {
  const auto key_of = [](std::span<const std::byte> entry) { return from_bytes<Label>(entry).key; };
  const auto pass_on = [&](std::span<const std::byte> entry) {
    visit(key_of(entry), entry.subspan(sizeof(Label)));
  };
  runs_.empty() ? for_each_held(pass_on) : spill();
  held_ = List<std::byte>(Memory());

  using Turn = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  std::vector<Reader> readers;
  for (const std::vector<Block>& run : runs_) readers.emplace_back(scratch_, run);
  const auto advance = [&](std::size_t run) {
    if (readers[run].advance()) turns.emplace(key_of(readers[run].entry), run);
  };
  for (std::size_t run = 0; run < runs_.size(); ++run) advance(run);
  while (!turns.empty()) {
    const std::size_t run = turns.top().second;
    turns.pop();
    pass_on(readers[run].entry);
    advance(run);
  }
}
}  // namespace whorl::io
