#pragma once
#include "whorl/sequence/search/strands.hpp"

namespace whorl::search {
/// The letters on one side of a position, nearest first, unpacked as an extension gets to them.
class Flank {
 public:
  /// So many letters of 0 stand before and after those that are ready.
  static constexpr std::size_t padding = 64;
  /// So many are ready at once.
  static constexpr std::size_t first_letters = 96;

  explicit Flank(const Memory& memory) : letters_(memory) {
    std::fill_n(letters_.extend(2 * padding), 2 * padding, 0);
  }

  /// From `position` to `limit`, which may be on either side.
  void open(const sequence::Nucleotides& source, std::size_t position, std::size_t limit) {
    source_ = &source;
    position_ = position;
    is_backward_ = limit < position;
    size_ = is_backward_ ? position - limit : limit - position;
    ready_ = 0;
    unpack(first_letters);
  }
  void prepare(std::size_t count) {
    if (count > ready_ && ready_ < size_) unpack(std::max(count, 2 * ready_));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t ready() const { return ready_; }
  /// Until the next call of `prepare`.
  [[nodiscard]] const std::uint8_t* letters() const { return letters_.begin() + padding; }

 private:
  void unpack(std::size_t wanted) {
    const std::size_t count = std::min(wanted, size_) - ready_;
    letters_.shorten(padding + ready_);
    const std::span fresh(letters_.extend(count + padding), count);
    source_->unpack(is_backward_ ? position_ - ready_ - count : position_ + ready_, fresh);
    if (is_backward_) std::ranges::reverse(fresh);
    std::fill_n(fresh.end(), padding, 0);
    ready_ += count;
  }

  List<std::uint8_t> letters_;
  const sequence::Nucleotides* source_ = nullptr;
  std::size_t position_ = 0;
  bool is_backward_ = false;
  std::size_t size_ = 0;
  std::size_t ready_ = 0;
};

struct Flanks {
  explicit Flanks(const Memory& memory) : query(memory), subject(memory) {}
  void open(const Strands& strands, Point from, Point limit) {
    query.open(strands.query, from.query, limit.query);
    subject.open(strands.subject, from.subject, limit.subject);
  }

  Flank query;
  Flank subject;
};

/// The best end that an extension has found, counted along the flanks.
struct Extension {
  Point end;
  int score = 0;
};
}  // namespace whorl::search
