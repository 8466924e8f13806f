#include "whorl/io/alignments/read_source.hpp"

#include <fmt/format.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "whorl/core/words.hpp"
#include "whorl/io/alignments/fastq.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/io/read/reading.hpp"

namespace whorl::io {
namespace {
using align::Reads;
constexpr std::size_t batch_reads = 4096;
constexpr std::uint8_t old_zero = '@' - '!';

/// No instrument gives only qualities of 31 and more, some of them far above 50, and none above 73.
bool looks_like_phred_64(const Reads& reads) {
  std::uint8_t lowest = UINT8_MAX;
  std::uint8_t highest = 0;
  for (std::size_t read = 0; read < reads.size(); ++read) {
    for (const std::uint8_t quality : reads.qualities(read)) {
      lowest = std::min(lowest, quality);
      highest = std::max(highest, quality);
    }
  }
  return lowest >= old_zero && highest > old_zero + 24 && highest <= old_zero + 42;
}
}  // namespace

class ReadSource::File {
 public:
  File(const std::string& path, std::size_t count, int quality_offset)
      : name(name_of(path)),
        quality_offset_(quality_offset),
        thread_([=, this] { read_all(path, count); }) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    std::unique_lock lock(mutex_);
    is_dismissed_ = true;
    lock.unlock();
    has_changed_.notify_all();
    thread_.join();
  }

  /// Moves on to the next batch, which is empty at the end. Returns false if asked to stop.
  bool advance(const Context& context) {
    using namespace std::chrono_literals;
    before += batch.size();
    for (bool is_ready = false; !is_ready;) {
      if (context.is_asked_to_stop()) return false;
      std::unique_lock lock(mutex_);
      is_ready = has_changed_.wait_for(lock, 100ms, [&] { return is_done_ || !ready_.empty(); });
    }
    std::unique_lock lock(mutex_);
    if (ready_.empty() && failure_) std::rethrow_exception(failure_);
    batch = {};
    if (ready_.empty()) return true;
    std::tie(batch, share_read) = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    has_changed_.notify_all();
    if (quality_offset_ != 0) return true;
    quality_offset_ = looks_like_phred_64(batch) ? 64 : 33;
    if (quality_offset_ == 64)
      context.observer().warning(name + ": its qualities look like Phred+64, and are converted");
    return true;
  }

  void copy(std::size_t read, std::string_view read_name, Reads& to) {
    std::span qualities = batch.qualities(read);
    if (quality_offset_ == 64 && !qualities.empty() && qualities[0] != Reads::no_quality) {
      if (std::ranges::min(qualities) < old_zero)
        throw InputError(fmt::format("{}: its qualities can't be Phred+64; name their offset as 33",
                                     place_of(read)));
      converted_.assign(qualities.begin(), qualities.end());
      for (std::uint8_t& quality : converted_) quality -= old_zero;
      qualities = converted_;
    }
    to.add(read_name, batch.letters(read), qualities);
  }

  [[nodiscard]] std::string place_of(std::size_t read) const {
    return fmt::format("{}: record {} (the read {})", name, before + read + 1,
                       shown(batch.name(read)));
  }

  const std::string name;
  Reads batch;
  std::size_t before = 0;  ///< The reads of earlier batches.
  double share_read = 0;

 private:
  void read_all(const std::string& path, std::size_t count) {
    std::exception_ptr failure;
    try {
      parse_all(path, count);
    } catch (const InputError& error) {
      failure = std::make_exception_ptr(InputError(name + ": " + error.what()));
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    failure_ = failure;
    is_done_ = true;
    has_changed_.notify_all();
  }

  void parse_all(const std::string& path, std::size_t count) {
    const InputFile file(path, [this] { return is_dismissed_.load(); });
    std::size_t done = 0;
    ReadParser parser(decompressed(
        [&](std::span<char> room) {
          const std::size_t bytes = file.read(done, room);
          done += bytes;
          return bytes;
        },
        format_of_signature(file.signature()).compression));
    while (true) {
      Reads reads = parser.parse(count);
      if (reads.size() == 0) return;
      std::unique_lock lock(mutex_);
      has_changed_.wait(lock, [&] { return is_dismissed_ || ready_.size() < 4; });
      if (is_dismissed_) return;
      ready_.emplace_back(
          std::move(reads),
          file.size() == 0 ? 0 : static_cast<double>(done) / static_cast<double>(file.size()));
      has_changed_.notify_all();
    }
  }

  int quality_offset_;
  std::vector<std::uint8_t> converted_;
  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::deque<std::pair<Reads, double>> ready_;
  std::exception_ptr failure_;
  bool is_done_ = false;
  std::atomic<bool> is_dismissed_ = false;
  std::thread thread_;
};

ReadSource::ReadSource(Context& context, const ReadFiles& files)
    : context_(context), is_interleaved_(files.is_interleaved) {
  for (const std::string& path : {files.first, files.second}) {
    if (!path.empty())
      files_.push_back(std::make_unique<File>(path, batch_reads / (files.second.empty() ? 1 : 2),
                                              files.quality_offset));
  }
}

ReadSource::~ReadSource() = default;

double ReadSource::share_read() const { return files_.front()->share_read; }

std::optional<Reads> ReadSource::next() {
  for (const auto& file : files_) {
    if (!file->advance(context_)) return std::nullopt;
  }
  File& first = *files_.front();
  File& second = *files_.back();
  Reads reads;
  reads.reserve(first.batch.bases() + (&first == &second ? 0 : second.batch.bases()));
  if (files_.size() == 1 && !is_interleaved_) {
    if (first.before == 0 && first.batch.size() > 1 && first.batch.name(0) == first.batch.name(1))
      context_.observer().warning(first.name + " looks interleaved, but is taken as single reads");
    for (std::size_t read = 0; read < first.batch.size(); ++read)
      first.copy(read, first.batch.name(read), reads);
  } else {
    const std::size_t step = is_interleaved_ ? 2 : 1;
    for (std::size_t read = 0; read < std::max(first.batch.size(), second.batch.size());
         read += step) {
      const std::string_view name = shared_name(read, read + step - 1);
      first.copy(read, name, reads);
      second.copy(read + step - 1, name, reads);
    }
  }
  if (reads.size() == 0) return std::nullopt;
  return reads;
}

std::string_view ReadSource::shared_name(std::size_t read, std::size_t mate) const {
  const File& first = *files_.front();
  const File& second = *files_.back();
  if (read >= first.batch.size() || mate >= second.batch.size()) {
    const bool is_first_longer = read < first.batch.size();
    throw InputError(fmt::format("{} has no mate, as {} ends after {}",
                                 is_first_longer ? first.place_of(read) : second.place_of(mate),
                                 (is_first_longer ? second : first).name,
                                 counted(first.before + mate, "read")));
  }
  const std::string_view name = first.batch.name(read);
  const std::string_view other = second.batch.name(mate);
  if (name == other) return name;
  const std::string_view stem = name.substr(0, name.size() - 2);
  if (name.size() > 2 && (name.ends_with(".1") || name.ends_with("_1")) && other.ends_with('2') &&
      name.substr(0, name.size() - 1) == other.substr(0, other.size() - 1))
    return stem;
  throw InputError(
      fmt::format("{} is not the mate of {}; their names are out of step{}", second.place_of(mate),
                  first.place_of(read),
                  is_interleaved_ ? " (samtools fastq -s sets reads without mates aside)" : ""));
}
}  // namespace whorl::io
