#pragma once
#include "whorl/core/descriptor.hpp"
#include "whorl/core/list.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::io {
/// Sorts pieces of bytes by a key, and keeps the order of equal ones. Past `room_bytes`, it moves a
/// sorted and compressed run to a scratch file.
class Sorter {
 public:
  using Visit = std::function<void(std::uint64_t key, std::span<const std::byte> piece)>;

  Sorter(const Threads& threads, std::size_t room_bytes)
      : threads_(threads), room_bytes_(room_bytes) {}

  /// The piece is `first` and then `second`.
  void add(std::uint64_t key, std::span<const std::byte> first,
           std::span<const std::byte> second = {});
  /// Call it once.
  void for_each(const Visit& visit);

 private:
  struct Block {
    std::size_t offset;
    std::size_t stored_bytes;
    std::size_t bytes;
  };
  class Reader;

  void for_each_held(const std::function<void(std::span<const std::byte>)>& visit);
  void spill();

  const Threads& threads_;
  std::size_t room_bytes_;
  List<std::byte> held_{Memory()};
  List<std::uint64_t> keys_{Memory()};
  List<std::uint64_t> starts_{Memory()};
  Descriptor scratch_;
  std::size_t scratch_bytes_ = 0;
  std::vector<std::vector<Block>> runs_;
};
}  // namespace whorl::io
