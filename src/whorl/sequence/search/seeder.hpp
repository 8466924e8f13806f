#pragma once
#include "whorl/sequence/search/batch.hpp"

namespace whorl::search {
/// The most bases of the subject that a Seeder takes at once, not counting its margins and a last
/// block.
constexpr std::size_t max_slice_letters = 1 << 20;

/// The pipeline for one batch, which must outlive it.
class Seeder {
 public:
  Seeder(const Seeder&) = delete;
  Seeder& operator=(const Seeder&) = delete;
  virtual ~Seeder() = default;

  /// Scans so many blocks from `first` on. The seeds are in the order of the subject, in which
  /// `first` is at `margin`.
  [[nodiscard]] std::vector<Seed> find(const sequence::Nucleotides& subject, std::size_t first,
                                       std::size_t blocks) {
    const std::span words(subject_.data(), blocks * stride_ + 2 * margin / 32);
    copy_with_margin(subject, first, words);
    return scan(words, blocks);
  }
  [[nodiscard]] virtual const pipeline::Plan& plan() const = 0;

 protected:
  explicit Seeder(const Batch& batch)
      : stride_(batch.numbers.shape.stride), subject_(max_slice_letters / 32 + 64) {}
  [[nodiscard]] const Buffer<std::uint64_t>& subject() const { return subject_; }

 private:
  virtual std::vector<Seed> scan(std::span<const std::uint64_t> words, std::size_t blocks) = 0;

  std::size_t stride_;
  Buffer<std::uint64_t> subject_;
};

[[nodiscard]] std::unique_ptr<Seeder> make_seeder(const Batch& batch, pipeline::Topology topology);
[[nodiscard]] std::unique_ptr<Seeder> make_gpu_seeder(Gpu& gpu, const Batch& batch,
                                                      pipeline::Topology topology);
}  // namespace whorl::search
