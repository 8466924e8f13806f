#include "whorl/sequence/search/cover.hpp"

namespace whorl::search {
void Cover::reset(std::size_t expected) {
  entries_.shorten(0);
  entries_.push_back({});
  heads_.shorten(0);
  const std::size_t buckets = std::bit_ceil(2 * expected + 1);
  std::fill_n(heads_.extend(buckets), buckets, 0);
}

// A bucket is wider than all the diagonals that are near one, so those lie in two at most.
std::size_t Cover::bucket_of(std::size_t diagonal) const {
  return (diagonal >> std::bit_width(2 * separation_)) * 0x9e3779b97f4a7c15 >> 32 &
         (heads_.size() - 1);
}

void Cover::enter(std::size_t bucket, const Box& box, int score) {
  entries_.push_back(
      {box, score, std::exchange(heads_[bucket], static_cast<std::uint32_t>(entries_.size()))});
}

void Cover::add(const Box& box, int score) {
  const std::size_t first = bucket_of(box.begin.diagonal());
  const std::size_t last = bucket_of(box.end.diagonal());
  enter(first, box, score);
  if (last != first) enter(last, box, score);
}

void Cover::add(std::span<const Block> path, int score) {
  const Box box{begin_of(path.front()), end_of(path.back())};
  add(box, score);
  for (const Block& block : path) {
    const std::size_t diagonal = begin_of(block).diagonal();
    if (block.length >= 8 && !are_near(diagonal, box.begin.diagonal()) &&
        !are_near(diagonal, box.end.diagonal()))
      enter(bucket_of(diagonal), {begin_of(block), end_of(block)}, 0);
  }
}

template <class Test>
bool Cover::any_in(std::size_t bucket, const Test& test) const {
  for (std::uint32_t at = heads_[bucket]; at != 0; at = entries_[at].next) {
    if (test(entries_[at])) return true;
  }
  return false;
}

bool Cover::hides(const Box& box, int score) const {
  const auto is_hidden_by = [&](const Entry& entry) {
    return entry.score >= score && entry.box.holds(box) &&
           (are_near(entry.box.begin.diagonal(), box.begin.diagonal()) ||
            are_near(entry.box.end.diagonal(), box.end.diagonal()));
  };
  const std::array buckets{
      bucket_of(box.begin.diagonal() - separation_), bucket_of(box.begin.diagonal() + separation_),
      bucket_of(box.end.diagonal() - separation_), bucket_of(box.end.diagonal() + separation_)};
  for (const auto* bucket = buckets.begin(); bucket != buckets.end(); ++bucket) {
    if (std::find(buckets.begin(), bucket, *bucket) == bucket && any_in(*bucket, is_hidden_by))
      return true;
  }
  return false;
}

bool Cover::passes(Point point) const {
  return any_in(bucket_of(point.diagonal()), [&](const Entry& entry) {
    return entry.score == 0 && entry.box.begin.diagonal() == point.diagonal() &&
           entry.box.holds({point, point});
  });
}
}  // namespace whorl::search
