#pragma once
#include "whorl/core/buffer.hpp"
#include "whorl/sequence/align/places.hpp"

namespace whorl::align {
/// Gives places their best alignments with gaps, on some diagonals around their own. Each place
/// takes one lane of the vectors.
class Bands {
 public:
  /// The cells of a table are by the read's base, then by diagonal, and then by lane.
  struct Work {
    std::size_t rows = 0;
    std::size_t width = 0;
    const std::uint8_t* read = nullptr;       ///< Letters, and 0 past a lane's end.
    const std::uint8_t* reference = nullptr;  ///< Row + diagonal. 0 where nothing may align.
    const std::int16_t* lengths = nullptr;
    std::int16_t* cells = nullptr;  ///< With a row before the first.
    std::int16_t* room = nullptr;   ///< For `width` + 1, and twice as many as `reference` has.
    std::int16_t* best_rows = nullptr;
    std::int16_t* best_scores = nullptr;
  };

  explicit Bands(const sequence::Nucleotides& reference) : reference_(reference) {}

  /// `read` is its number in the batch. The place must stay where it is until run().
  void add(std::size_t read, Place& place);
  /// Appends the places' CIGARs to `operations`.
  void run(const Reads& batch, std::vector<Operation>& operations);

 private:
  struct Job {
    std::size_t width;
    std::size_t read;
    Place* place;

    [[nodiscard]] std::int64_t first_diagonal() const {
      return place->diagonal + (place->lowest + place->highest) / 2 -
             static_cast<std::int64_t>(width / 2);
    }
  };

  Work load(const Reads& batch, std::span<const Job> jobs);
  void trace(const Work& work, std::size_t lane, const Job& job,
             std::vector<Operation>& operations) const;

  const sequence::Nucleotides& reference_;
  std::vector<Job> jobs_;
  std::size_t lanes_ = 0;
  std::vector<std::uint8_t> letters_;
  Buffer<std::uint8_t> across_;
  Buffer<std::int16_t> numbers_;
};

[[nodiscard]] std::size_t band_lanes();
void fill_bands(const Bands::Work& work);
}  // namespace whorl::align
