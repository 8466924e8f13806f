#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "whorl/core/list.hpp"

namespace whorl::sequence {
/// Where named sequences lie when they stand end to end. Copies share the bytes.
class Records {
 public:
  struct Index {
    std::span<const std::uint64_t> ends;  ///< No record is empty.
    std::span<const std::uint64_t> title_ends;
    std::span<const char> titles;
  };

  /// `owner` keeps the `index` alive. Throws InputError if that doesn't fit together.
  Records(const Index& index, std::shared_ptr<const void> owner);

  [[nodiscard]] std::size_t records() const { return index_.ends.size(); }
  [[nodiscard]] std::size_t letters() const { return index_.ends.empty() ? 0 : index_.ends.back(); }
  [[nodiscard]] Range range_of(std::size_t record) const {
    return {record == 0 ? 0 : index_.ends[record - 1], index_.ends[record]};
  }
  /// Of a run of records, which are not none.
  [[nodiscard]] Range letters_of(Range run) const {
    return {range_of(run.begin).begin, index_.ends[run.end - 1]};
  }
  [[nodiscard]] std::size_t record_at(std::size_t position) const;
  [[nodiscard]] std::string_view title(std::size_t record) const;
  /// The title's first word.
  [[nodiscard]] std::string_view id(std::size_t record) const;

 protected:
  static void require_fit(bool fits);

 private:
  Index index_;
  std::shared_ptr<const void> owner_;
};

/// Collects an index as records are read.
class IndexBuilder {
 public:
  explicit IndexBuilder(const Memory& memory)
      : ends_(memory), title_ends_(memory), titles_(memory) {}

  [[nodiscard]] std::size_t letters() const { return ends_.empty() ? 0 : ends_[ends_.size() - 1]; }
  /// Returns false, and adds nothing, if the record would be empty.
  bool add(std::size_t end, std::string_view title);
  [[nodiscard]] Records::Index index() const { return {ends_, title_ends_, titles_}; }

 private:
  List<std::uint64_t> ends_;
  List<std::uint64_t> title_ends_;
  List<char> titles_;
};
}  // namespace whorl::sequence
