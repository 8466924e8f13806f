#include <gtest/gtest.h>

#include <numeric>

#include "whorl/core/texts.hpp"

namespace whorl::test {
namespace {
constexpr std::size_t mebibyte = 1 << 20;

bool counts_up(const Buffer<std::uint32_t>& buffer, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    if (buffer[index] != index) return false;
  }
  return true;
}

TEST(Memory, ABufferThatOutgrowsItsBudgetSpillsAndKeepsItsItems) {
  const Memory memory(50 * mebibyte, 1);
  const std::size_t free = memory.free_bytes();
  {
    Buffer<std::uint32_t> buffer;
    for (std::uint32_t index = 0; index < 5 * mebibyte; ++index) {
      buffer.grow_to(index + 1, memory);
      buffer[index] = index;
      if (index == mebibyte / 2) {
        EXPECT_FALSE(memory.has_spilled());
      }
    }
    EXPECT_TRUE(memory.has_spilled());
    memory.relax();
    EXPECT_TRUE(counts_up(buffer, 5 * mebibyte));
  }
  EXPECT_EQ(memory.free_bytes(), free);
}

TEST(Memory, MakingRoomMovesNoAddress) {
  const Memory memory(50 * mebibyte, 1);
  const std::size_t free = memory.free_bytes();
  Buffer<std::uint32_t> buffer(mebibyte, memory);
  std::iota(buffer.begin(), buffer.end(), 0);
  const std::uint32_t* address = buffer.data();
  memory.make_room(free);
  EXPECT_EQ(memory.free_bytes(), free);
  EXPECT_EQ(buffer.data(), address);
  EXPECT_TRUE(counts_up(buffer, mebibyte));
  const auto reserved = memory.reserve(mebibyte);
  EXPECT_EQ(memory.free_bytes(), free - mebibyte);
}

TEST(Memory, TextsComeBackFromDisk) {
  const Memory none(0, 0);
  Texts texts;
  for (std::size_t index = 0; index < 50'000; ++index)
    texts.push_back(std::string(index % 7, 'a'), none);
  EXPECT_TRUE(none.has_spilled());
  for (std::size_t index = 0; index < texts.size(); ++index)
    ASSERT_EQ(texts[index], std::string(index % 7, 'a'));
}
}  // namespace
}  // namespace whorl::test
