#include "whorl/storage/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <random>
#include <set>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/scratch_file.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl {
namespace {
namespace fs = std::filesystem;

bool is_standard_output(std::string_view path) {
  return path.empty() || path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

// Unlike canonical(), this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  for (int link = 0; link < max_links && !names_a_descriptor(path.native()); ++link) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}
}  // namespace

class OutputFile::Destination {
 public:
  explicit Destination(const std::string& path)
      : name_(is_standard_output(path) ? "standard output" : path), target_(follow_links(path)) {
    if (is_standard_output(target_.native())) return;
    if (is_url(name_)) {
      if (is_a_folder(name_) || name_.ends_with('/'))
        throw FileError(fmt::format("cannot write {}: it is a folder", name_));
      object_stores().try_writing(name_);
      file_ = make_scratch_file();
      return;
    }
    struct stat status{};
    const bool exists = stat(target_.c_str(), &status) == 0;
    require(exists ? access(target_.c_str(), W_OK) == 0 : errno == ENOENT);
    if (S_ISDIR(status.st_mode))
      throw FileError(fmt::format("cannot write {}: it is a folder", name_));
    if (names_a_descriptor(target_.native()) || (exists && !S_ISREG(status.st_mode))) return;

    in_place_ = false;
    if (exists) permissions_ = status.st_mode & ACCESSPERMS;
    target_ = fs::absolute(target_);
    open();  // Only to prove that it can be done.
    discard();
  }
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() { discard(); }

  [[nodiscard]] std::optional<fs::path> replaced_file() const {
    if (is_url(name_)) return canonical_url(name_);
    if (in_place_) return std::nullopt;
    return fs::weakly_canonical(target_);
  }

  int descriptor() {
    if (!file_.is_open()) open();
    return file_.get();
  }

  void write(std::string_view bytes) {
    const int file = descriptor();
    while (!bytes.empty() && !reader_left_) {
      const ssize_t written = ::write(file, bytes.data(), bytes.size());
      reader_left_ = written < 0 && errno == EPIPE && is_standard_output(target_.native());
      require(written >= 0 || errno == EINTR || reader_left_);
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  void overwrite_start(std::string_view bytes) {
    require(pwrite(file_.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  }

  [[nodiscard]] bool reader_left() const { return reader_left_; }

  void flush_and_close() {
    if (is_url(name_)) return;
    if (!file_.is_open()) open();
    if (!in_place_) {
      require(fsync(file_.get()) == 0);
      if (temporary_.empty()) link_temporary();
    }
    require(close(file_.release()) == 0);
  }

  void set_permissions(mode_t permissions) { permissions_ = permissions; }

  void rename_into_place() {
    if (is_url(name_)) {
      object_stores().upload(std::exchange(file_, Descriptor()), name_, 0);
      drop_copy(name_);
    }
    if (in_place_) return;
    require(rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    // This makes the name survive a power cut. Not every file system can do it.
    fsync(Descriptor(::open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC)).get());
  }

 private:
  void require(bool succeeded) const {
    if (succeeded) return;
    const std::string cause = errno == ENOENT ? "its folder does not exist" : system_error_text();
    throw FileError(fmt::format("cannot write {}: {}", name_, cause));
  }

  void open() {
    // A file size limit must fail the write, not kill the process.
    std::signal(SIGXFSZ, SIG_IGN);
    if (is_standard_output(target_.native())) {
      file_ = Descriptor(dup(STDOUT_FILENO));
    } else if (in_place_) {
      file_ = Descriptor(::open(target_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    } else {
      open_temporary();
    }
    require(file_.is_open());
    // Some file systems have no permissions, so a failure here is none.
    if (permissions_) fchmod(file_.get(), *permissions_);
  }

  // A file without a name vanishes even when the process is killed. NFS, for one, has none.
  void open_temporary() {
    constexpr int flags = O_WRONLY | O_CLOEXEC;
    if (access("/proc/self/fd", X_OK) == 0) {
      file_ = Descriptor(::open(target_.parent_path().c_str(), flags | O_TMPFILE, DEFFILEMODE));
      if (file_.is_open()) return;
    }
    const fs::path name = fresh_name();
    file_ = Descriptor(::open(name.c_str(), flags | O_CREAT | O_EXCL, DEFFILEMODE));
    if (file_.is_open()) temporary_ = name;
  }

  void link_temporary() {
    const fs::path name = fresh_name();
    const std::string self = path_of_descriptor(file_.get());
    require(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
    temporary_ = name;
  }

  [[nodiscard]] fs::path fresh_name() const {
    return target_.parent_path() /
           fmt::format(".whorl-{}-{:08x}.tmp", getpid(), std::random_device{}());
  }

  void discard() {
    file_ = Descriptor();
    if (!temporary_.empty()) unlink(temporary_.c_str());
    temporary_.clear();
  }

  std::string name_;
  fs::path target_;
  bool in_place_ = true;
  bool reader_left_ = false;
  std::optional<mode_t> permissions_;
  Descriptor file_;
  fs::path temporary_;
};

OutputFile::OutputFile(Cluster& cluster, std::string path) : path_(std::move(path)) {
  cluster.together([&] {
    if (cluster.is_root()) destination_ = std::make_unique<Destination>(path_);
  });
}

OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&&) noexcept = default;
OutputFile::~OutputFile() = default;

// A launcher's relay looks like a terminal wherever it leads.
bool OutputFile::is_terminal() const {
  return (path_.empty() || path_ == "-") && !Cluster::has_launcher() && isatty(STDOUT_FILENO) == 1;
}

void OutputFile::set_permissions(unsigned permissions) {
  if (destination_) destination_->set_permissions(permissions);
}

void OutputFile::write(std::string_view bytes) {
  if (destination_) destination_->write(bytes);
}

void OutputFile::overwrite_start(std::string_view bytes) {
  if (destination_) destination_->overwrite_start(bytes);
}

int OutputFile::descriptor() { return destination_ ? destination_->descriptor() : -1; }

bool OutputFile::reader_left() const { return destination_ && destination_->reader_left(); }

void OutputFile::commit(Cluster& cluster, const std::vector<OutputFile*>& files) {
  cluster.together([&] {
    if (!cluster.is_root()) return;
    for (OutputFile* file : files) file->destination_->flush_and_close();
    for (OutputFile* file : files) file->destination_->rename_into_place();
  });
}

void OutputFile::require_distinct(Cluster& cluster, const std::vector<OutputFile*>& files) {
  cluster.together([&] {
    if (!cluster.is_root()) return;
    std::set<fs::path> taken;
    for (const OutputFile* file : files) {
      const auto replaced = file->destination_->replaced_file();
      if (replaced && !taken.insert(*replaced).second) {
        throw UsageError(fmt::format("two outputs would both be written to {}", file->path()));
      }
    }
  });
}
}  // namespace whorl
