#include <numeric>

#include "gpu/on_gpu.hpp"
#include "support/failure.hpp"
#include "whorl/core/gpu_chunks.hpp"

namespace whorl::test {
namespace {
using GpuDevice = OnGpu;

std::vector<std::uint32_t> counting(std::size_t size, std::uint32_t first = 0) {
  std::vector<std::uint32_t> numbers(size);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

TEST_F(GpuDevice, BytesComeBackThroughAnyNumberOfStages) {
  const Context context = open(1 << 20);
  Gpu& gpu = *context.gpu();
  for (const std::size_t size : {0, 1, 4095, 4096, 4097, 8192, 12288, 100'001}) {
    auto numbers = counting(size, 7);
    const auto buffer = to_gpu(gpu, numbers);
    std::ranges::fill(numbers, 0);
    const GpuBuffer<std::uint32_t> other(gpu, size);
    gpu.copy(buffer.data(), other.data(), 4 * size);
    gpu.clear(buffer.data(), 4 * size);
    EXPECT_EQ(to_host(gpu, other), counting(size, 7));
    EXPECT_EQ(to_host(gpu, buffer), numbers);
  }
}

TEST_F(GpuDevice, AFeedFollowsEarlierWork) {
  const Context context = open(1 << 20);
  Gpu& gpu = *context.gpu();
  const auto numbers = counting(30'000, 1);
  const GpuBuffer<std::uint32_t> buffer(gpu, numbers.size());
  gpu.clear(buffer.data(), 4 * numbers.size());
  gpu.overlap([] {}, [&] { gpu.upload(std::as_bytes(std::span(numbers)), buffer.data()); });
  EXPECT_EQ(to_host(gpu, buffer), numbers);
}

TEST_F(GpuDevice, TheBudgetIsKept) {
  const Context context = open(1 << 20);
  Gpu& gpu = *context.gpu();
  {
    const GpuBuffer<double> most(gpu, 100'000);
    EXPECT_THAT([&] { return GpuBuffer<double>(gpu, 40'000); },
                fails_with<Error>("0.31 MiB, and 0.23 MiB are left of its memory budget of 1.00"));
    EXPECT_THROW(GpuBuffer<double>(gpu, (std::size_t{1} << 61) + 1), Error);
  }
  EXPECT_EQ(gpu.free_bytes(), 1 << 20);
  EXPECT_EQ(gpu.peak_bytes(), 800'000);
}

TEST_F(GpuDevice, ChunksKeepWhatAPassLeavesWhetherTheyStayOrNot) {
  using enum GpuChunks::Array::Kind;
  const auto numbers = counting(50'001, 1);
  for (const std::size_t budget : {75'000, 400'000, 650'000, 2'000'000}) {
    SCOPED_TRACE(budget);
    const Context context = open(budget);
    Gpu& gpu = *context.gpu();
    GpuChunks chunks(gpu, numbers.size(), {{input, 4, numbers.data()}, {derived, 4}, {kept, 4}}, 4,
                     {});
    EXPECT_EQ(chunks.resident() == chunks.size(), budget == 2'000'000);
    const GpuBuffer<std::uint32_t> before(gpu, chunks.chunk_rows());
    const auto work = [&](const GpuChunks::Chunk& chunk) {
      const std::size_t bytes = 4 * chunk.rows.size();
      if (chunk.is_fresh) gpu.copy(chunk.arrays[0], chunk.arrays[1], bytes);
      gpu.copy(chunk.arrays[2], before.data(), bytes);
      gpu.copy(chunk.arrays[1], chunk.arrays[2], bytes);
    };
    const auto pass = [&](std::size_t most_chunks) {
      std::vector<std::uint32_t> all;
      chunks.for_each(work, [&](const GpuChunks::Chunk& chunk) {
        std::ranges::copy(to_host(gpu, before.first(chunk.rows.size())), std::back_inserter(all));
        return chunk.index + 1 < most_chunks;
      });
      return all;
    };
    EXPECT_EQ(pass(1), std::vector<std::uint32_t>(chunks.chunk_rows()));
    auto expected = counting(chunks.chunk_rows(), 1);
    expected.resize(numbers.size());
    EXPECT_EQ(pass(SIZE_MAX), expected);

    const std::size_t uploaded = gpu.uploaded_bytes();
    EXPECT_EQ(pass(SIZE_MAX), numbers);
    const std::size_t staying = std::min(numbers.size(), chunks.resident() * chunks.chunk_rows());
    EXPECT_EQ(gpu.uploaded_bytes() - uploaded, 8 * (numbers.size() - staying));
  }
}

TEST_F(GpuDevice, ChunksNeedRoomForAFewRows) {
  const Context context = open(100'000);
  const GpuChunks::Array wide{GpuChunks::Array::Kind::derived, 100};
  EXPECT_THAT([&] { return GpuChunks(*context.gpu(), 1000, {wide}, 0, {}); },
              fails_with<Error>("no room for even a few rows"));
}
}  // namespace
}  // namespace whorl::test
