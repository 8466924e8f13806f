#pragma once
#include <map>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/hash.hpp"
#include "whorl/io/text/decoding.hpp"
#include "whorl/sql/table.hpp"

/// Files as the tables of a query. They are opened anew for each morsel, so there may be thousands.
namespace whorl::io {
/// Bytes that any thread can read at any offset.
struct LocalFile {
  std::string name;  ///< For messages.
  std::string path;
  Range bytes;
};

class TableOpener {
 public:
  TableOpener(Context& context, ReadOptions layout)
      : context_(context), layout_(std::move(layout)) {}

  /// Collective. A file, or all that match a pattern. The table must not outlive the opener.
  [[nodiscard]] sql::TablePointer open(const std::string& pattern);
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// Collective. Of all files so far: their bytes, the tables that they make, and the names of
  /// those that a pattern has found.
  [[nodiscard]] std::string checksum() const;

 private:
  [[nodiscard]] LocalFile local(const std::string& path);
  [[nodiscard]] LocalFile copied(const LocalFile& file, const ByteStream& bytes,
                                 const Descriptor& scratch) const;
  /// Null for text, whose files are typed together.
  [[nodiscard]] sql::TablePointer open_binary(const LocalFile& file);
  [[nodiscard]] LocalFile as_plain_text(const LocalFile& file);

  Context& context_;
  ReadOptions layout_;
  std::map<std::string, sql::TablePointer> opened_;
  std::vector<std::string> files_;
  std::vector<LocalFile> local_files_;
  std::vector<std::string> requests_;
  std::string tables_;  // How the files make tables.
  std::vector<Descriptor> copies_;
  Descriptor texts_;
};

[[nodiscard]] sql::TablePointer parquet_table(const LocalFile& file);
[[nodiscard]] sql::TablePointer ipc_table(const LocalFile& file, const Context& context);
[[nodiscard]] sql::TablePointer npy_table(const LocalFile& file);
/// Takes over the stream. Its contents are added to the hasher, unless that is null.
[[nodiscard]] sql::TablePointer stream_table(const std::string& name, ArrowArrayStream* stream,
                                             Hasher* hasher);
/// Collective. VCF, BCF, SAM or BAM, plain or in BGZF.
[[nodiscard]] sql::TablePointer hts_table(Context& context, const LocalFile& file);
/// The names of the columns of BED, GFF or GTF, if the file has such a name.
[[nodiscard]] std::vector<std::string> annotation_columns(const std::string& path);
/// Collective. For UTF-8. A column has the first type that fits all its cells in all the files.
[[nodiscard]] std::vector<sql::TablePointer> text_tables(Context& context,
                                                         const std::vector<LocalFile>& files,
                                                         const ReadOptions& layout);
}  // namespace whorl::io
