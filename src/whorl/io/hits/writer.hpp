#pragma once
#include "whorl/io/hits/fields.hpp"

namespace whorl::io {
/// What --outfmt and the name of the output ask for.
struct HitFormat {
  enum class Layout : std::uint8_t { pairwise, tabs, commented, commas, table };

  /// `outfmt` is BLAST's, or empty. Throws UsageError.
  HitFormat(std::string_view outfmt, const std::string& path);
  [[nodiscard]] bool needs_blocks() const;

  Layout layout = Layout::tabs;
  std::vector<HitField> fields;
};

class HitWriter {
 public:
  HitWriter() = default;
  HitWriter(const HitWriter&) = delete;
  HitWriter& operator=(const HitWriter&) = delete;
  virtual ~HitWriter() = default;

  /// On the root, for every query.
  virtual void write(const search::QueryHits& found) = 0;
  /// Collective. The caller commits the file.
  virtual void finish() = 0;
};

/// What a writer tells of. It must outlive that.
struct SearchJob {
  Searched searched;
  search::Options options;
  std::string database_name;
};

/// Collective.
[[nodiscard]] std::unique_ptr<HitWriter> make_hit_writer(Context& context, OutputFile& file,
                                                         const HitFormat& format,
                                                         const SearchJob& job);
}  // namespace whorl::io
