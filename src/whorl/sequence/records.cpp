#include "whorl/sequence/records.hpp"

#include "whorl/core/error.hpp"

namespace whorl::sequence {
Records::Records(const Index& index, std::shared_ptr<const void> owner)
    : index_(index), owner_(std::move(owner)) {
  require_fit(index.title_ends.size() == records() &&
              std::ranges::adjacent_find(index.ends, std::greater_equal{}) == index.ends.end() &&
              std::ranges::is_sorted(index.title_ends) &&
              (records() == 0 ||
               (index.ends.front() > 0 && index.title_ends.back() <= index.titles.size())));
}

void Records::require_fit(bool fits) {
  if (!fits) throw InputError("its packed sequences don't fit together");
}

std::size_t Records::record_at(std::size_t position) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(index_.ends, position) -
                                  index_.ends.begin());
}

std::string_view Records::title(std::size_t record) const {
  const std::size_t begin = record == 0 ? 0 : index_.title_ends[record - 1];
  return {index_.titles.data() + begin, index_.title_ends[record] - begin};
}

std::string_view Records::id(std::size_t record) const {
  const std::string_view word = title(record).substr(0, title(record).find_first_of(" \t"));
  return word.substr(0, word.find("\u00a0"));
}

bool IndexBuilder::add(std::size_t end, std::string_view title) {
  if (end == letters()) return false;
  ends_.push_back(end);
  titles_.append(title);
  title_ends_.push_back(titles_.size());
  return true;
}
}  // namespace whorl::sequence
