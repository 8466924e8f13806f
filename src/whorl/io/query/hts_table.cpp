// A first pass notes where each morsel's records start.
#include <fmt/format.h>
#include <htslib/bgzf.h>

#include "whorl/io/query/hts_records.hpp"
#include "whorl/io/query/tables.hpp"
#include "whorl/io/variants/hts_input.hpp"

namespace whorl::io {
namespace {
using namespace sql;

class Reader {
 public:
  explicit Reader(const std::string& path, std::size_t threads = 1) {
    HtsInput input(path);
    htsFile* const opened = hts_hopen(input.stream.get(), "-", "r");
    if (opened == nullptr) throw InputError("its header is damaged or cut short");
    std::ignore = input.stream.release();
    file_.reset(opened, hts_close);
    if (hts_check_EOF(opened) == 0) throw InputError(cut_short);
    if (threads > 1 && input.format.compression == bgzf)
      bgzf_mt(opened->fp.bgzf, static_cast<int>(std::min<std::size_t>(threads, 16)), 64);
    records_ = input.has_variants() ? variant_rows(opened) : alignment_rows(opened);
  }

  [[nodiscard]] HtsRecords& records() const { return *records_; }
  [[nodiscard]] std::int64_t place() const {
    return file_->is_bgzf ? bgzf_tell(file_->fp.bgzf) : htell(file_->fp.hfile);
  }
  [[nodiscard]] std::int64_t bytes_read() const { return file_->is_bgzf ? place() >> 16 : place(); }
  void move_to(std::int64_t offset) {
    file_->line.l = 0;
    if ((file_->is_bgzf ? bgzf_seek(file_->fp.bgzf, offset, SEEK_SET)
                        : hseek(file_->fp.hfile, offset, SEEK_SET)) < 0)
      throw InputError("cannot read it: " + system_error_text());
  }

 private:
  std::shared_ptr<htsFile> file_;
  std::unique_ptr<HtsRecords> records_;
};

class HtsTable final : public Table {
 public:
  HtsTable(Context& context, const LocalFile& file) : path_(file.path) {
    name = file.name;
    bool is_biallelic = true;
    context.cluster().together([&] {
      if (context.cluster().is_root()) is_biallelic = survey(context, file.bytes.size());
    });
    context.cluster().broadcast(starts_);
    context.cluster().broadcast(is_biallelic);
    if (!is_biallelic)
      context.observer().note(name +
                              ": some records have several ALTs, so INFO keys with a value for "
                              "each, such as AF, are text");
    context.cluster().together([&] { fields = Reader(path_).records().fields(is_biallelic); });
    morsels = starts_.size() - 1;
    rows = static_cast<double>(starts_.back().record);
  }

  [[nodiscard]] std::unique_ptr<Cursor> open(std::size_t morsel,
                                             std::span<const std::size_t> wanted) const override {
    const auto reader = in_file(name, [&] { return std::make_shared<Reader>(path_); });
    if (morsel > 0) in_file(name, [&] { reader->move_to(starts_[morsel].place); });
    return cursor_over([this, reader,
                        left = Range{starts_[morsel].record, starts_[morsel + 1].record},
                        own = std::vector(wanted.begin(), wanted.end())]() mutable {
      try {
        return read_batch(reader->records(), left, own);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: record {}: {}", name, left.begin + 1, error.what()));
      }
    });
  }

 private:
  struct Start {
    std::int64_t place;
    std::size_t record;
  };

  bool survey(const Context& context, std::size_t bytes) {
    constexpr std::size_t most_records = 32 * batch_rows;
    constexpr std::int64_t most_bytes = 4 << 20;
    const Reader reader(path_, context.threads().count());
    bool is_biallelic = true;
    std::size_t count = 0;
    starts_ = {{0, 0}};
    try {
      for (std::int64_t first_byte = reader.bytes_read(); reader.records().next();) {
        is_biallelic = is_biallelic && reader.records().is_biallelic();
        if (++count - starts_.back().record < most_records &&
            reader.bytes_read() - first_byte < most_bytes)
          continue;
        starts_.push_back({reader.place(), count});
        first_byte = reader.bytes_read();
        context.report(
            {"reading", "bytes", static_cast<double>(first_byte), static_cast<double>(bytes)});
        if (context.is_asked_to_stop()) break;
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("record {}: {}", count + 1, error.what()));
    }
    if (count > starts_.back().record) starts_.push_back({0, count});
    return is_biallelic;
  }

  Batch read_batch(HtsRecords& records, Range& left, const std::vector<std::size_t>& wanted) const {
    Batch batch{std::min(left.size(), batch_rows)};
    const auto heap = std::make_shared<Heap>();
    for (const std::size_t field : wanted)
      batch.columns.emplace_back(Vector::all_null(fields[field].type, batch.rows)).heap = heap;
    for (std::size_t row = 0; row < batch.rows; ++row, ++left.begin) {
      if (!wanted.empty() && !records.next())
        throw InputError("the file changed while it was being read");
      for (std::size_t at = 0; at < wanted.size(); ++at)
        batch.columns[at].nulls.get()[row] =
            records.read(wanted[at], batch.columns[at], row, *heap) ? 0 : 1;
    }
    return batch;
  }

  std::string path_;
  std::vector<Start> starts_;
};
}  // namespace

TablePointer hts_table(Context& context, const LocalFile& file) {
  return std::make_shared<HtsTable>(context, file);
}
}  // namespace whorl::io
