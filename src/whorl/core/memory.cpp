#include "whorl/core/memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <charconv>
#include <cstring>
#include <limits>
#include <mutex>
#include <new>
#include <set>
#include <span>
#include <sstream>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/scratch_file.hpp"

namespace whorl {
namespace {
constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::align_val_t cache_line{64};
constexpr std::size_t spilled_from_bytes = mebibyte / 16;
// AddressSanitizer guards only what comes from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t mapped_from_bytes = 1024 * mebibyte;
#else
constexpr std::size_t mapped_from_bytes = 2 * mebibyte;
#endif

std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }

[[noreturn]] void fail_to_get(double bytes) {
  throw Error(fmt::format("out of memory: could not get {:.1f} GiB more", bytes / 0x1p30));
}

std::byte* mapped(void* start, std::size_t bytes) {
  if (start == MAP_FAILED) fail_to_get(static_cast<double>(bytes));
  return static_cast<std::byte*>(start);
}
}  // namespace

struct detail::Ledger {
  [[nodiscard]] std::size_t free_bytes() const { return room - std::min(room, taken.load()); }

  /// Of all files that this process has mapped, its libraries too.
  [[nodiscard]] std::size_t resident_file_bytes() const {
    std::array<char, 128> text{};
    std::size_t pages = 0;
    if (pread(statistics.get(), text.data(), text.size() - 1, 0) > 0) {
      std::istringstream(text.data()) >> pages >> pages >> pages;
    }
    return pages * page_bytes();
  }

  std::size_t budget = 0;
  std::size_t room = 0;    // For buffers in memory.
  std::size_t window = 0;  // For the pages of spilled ones.
  std::atomic<std::size_t> taken = 0;
  std::atomic<bool> has_spilled = false;
  Descriptor statistics{open("/proc/self/statm", O_RDONLY | O_CLOEXEC)};
  std::atomic<std::size_t> file_bytes_at_rest = resident_file_bytes();
  std::mutex mutex;  // For the set, and for the addresses of its members.
  std::set<Region*> regions;
};

struct detail::Region {
  Region(std::span<std::byte> mapping, Descriptor its_file, std::shared_ptr<Ledger> its_ledger)
      : bytes(mapping), file(std::move(its_file)), ledger(std::move(its_ledger)) {
    const auto lock = lock_ledger();
    enter();
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() {
    const auto lock = lock_ledger();
    leave();
    munmap(bytes.data(), bytes.size());
  }

  [[nodiscard]] std::size_t counted_bytes() const { return file.is_open() ? 0 : bytes.size(); }
  [[nodiscard]] std::unique_lock<std::mutex> lock_ledger() const {
    return ledger ? std::unique_lock(ledger->mutex) : std::unique_lock<std::mutex>();
  }

  // The rest need the lock.
  void enter() {
    if (!ledger) return;
    ledger->regions.insert(this);
    ledger->taken += counted_bytes();
    if (file.is_open()) ledger->has_spilled = true;
  }
  void leave() {
    if (!ledger) return;
    ledger->regions.erase(this);
    ledger->taken -= counted_bytes();
  }

  void spill() {
    Descriptor scratch = make_scratch_file(bytes.size());
    write_scratch(scratch, bytes);
    mapped(mmap(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                scratch.get(), 0),
           bytes.size());
    leave();
    file = std::move(scratch);
    enter();
  }

  void resize(std::size_t size) {
    const bool grows = size > bytes.size();
    if (grows && !file.is_open() && ledger && size - bytes.size() > ledger->free_bytes()) spill();
    if (grows && file.is_open()) lengthen(file, size);
    std::byte* start = mapped(mremap(bytes.data(), bytes.size(), size, MREMAP_MAYMOVE), size);
    leave();
    bytes = {start, size};
    enter();
  }

  std::span<std::byte> bytes;
  Descriptor file;  // Open if the pages are a file's.
  std::shared_ptr<Ledger> ledger;
};

Memory::Memory(std::size_t budget_bytes, std::size_t threads)
    : ledger_(std::make_shared<detail::Ledger>()) {
  // The program, its libraries, and what each thread's task touches or holds.
  const std::size_t uncounted = (32 + 6 * threads) * mebibyte;
  ledger_->budget = budget_bytes;
  ledger_->window = std::clamp(budget_bytes / 16, 4 * mebibyte, 256 * mebibyte);
  ledger_->room = budget_bytes - std::min(budget_bytes, uncounted + ledger_->window);
}

std::size_t Memory::budget_bytes() const {
  return ledger_ ? ledger_->budget : std::numeric_limits<std::size_t>::max();
}

std::size_t Memory::free_bytes() const { return ledger_ ? ledger_->free_bytes() : budget_bytes(); }

bool Memory::has_spilled() const { return ledger_ && ledger_->has_spilled; }

void Memory::make_room(std::size_t bytes) const {
  while (free_bytes() < bytes) {
    const std::scoped_lock lock(ledger_->mutex);
    const auto largest =
        std::ranges::max_element(ledger_->regions, {}, &detail::Region::counted_bytes);
    if (largest == ledger_->regions.end() || (*largest)->counted_bytes() == 0) return;
    (*largest)->spill();
  }
}

std::shared_ptr<void> Memory::reserve(std::size_t bytes) const {
  if (!ledger_) return nullptr;
  ledger_->taken += bytes;
  return {nullptr, [ledger = ledger_, bytes](void*) { ledger->taken -= bytes; }};
}

void Memory::relax() const {
  if (!has_spilled()) return;
  if (ledger_->resident_file_bytes() <= ledger_->file_bytes_at_rest + ledger_->window) return;
  const std::scoped_lock lock(ledger_->mutex);
  for (const detail::Region* region : ledger_->regions) {
    // The pages of a shared mapping keep what was written to them.
    if (region->file.is_open()) madvise(region->bytes.data(), region->bytes.size(), MADV_DONTNEED);
  }
}

void Memory::for_runs(std::size_t items, const std::function<void(Range)>& body) const {
  constexpr std::size_t run_length = std::size_t{1} << 16;
  for (std::size_t first = 0; first < items; first += run_length) {
    body({first, std::min(items, first + run_length)});
    relax();
  }
}

std::size_t parse_memory_size(std::string_view text, std::string_view option) {
  double amount = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), amount);
  std::string unit;
  for (const unsigned char letter : std::string_view(stop, text.end())) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    // A small number without a unit is surely not meant as bytes.
    const double least = unit.empty() ? mebibyte : 1;
    if (error == std::errc{} && matches && least <= amount && amount < 0x1p62)
      return static_cast<std::size_t>(amount);
    amount *= 1024;
  }
  throw UsageError(
      fmt::format("{} takes a size with its unit, such as 500M or 2G, not '{}'", option, text));
}

namespace detail {
Allocation::Allocation() = default;

Allocation::Allocation(std::size_t count, std::size_t item_bytes, const Memory& memory) {
  if (__builtin_mul_overflow(count, item_bytes, &bytes_)) {
    fail_to_get(static_cast<double>(count) * static_cast<double>(item_bytes));
  }
  if (bytes_ == 0) return;
  const bool spills =
      memory.ledger_ && bytes_ >= spilled_from_bytes && bytes_ > memory.free_bytes();
  if (!spills && bytes_ < mapped_from_bytes) {
    data_ = std::memset(::operator new(bytes_, cache_line), 0, bytes_);
    return;
  }
  Descriptor file = spills ? make_scratch_file(bytes_) : Descriptor();
  const int kind = spills ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  std::byte* start =
      mapped(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, kind, file.get(), 0), bytes_);
  if (!spills) madvise(start, bytes_, MADV_HUGEPAGE);
  region_ = std::make_unique<Region>(std::span(start, bytes_), std::move(file), memory.ledger_);
  data_ = start;
}

Allocation::Allocation(int file, std::size_t offset, std::size_t bytes, const Memory& memory)
    : bytes_(bytes) {
  if (bytes == 0) return;
  const std::size_t lead = offset % page_bytes();
  std::byte* start = mapped(
      mmap(nullptr, lead + bytes, PROT_READ, MAP_SHARED, file, static_cast<off_t>(offset - lead)),
      bytes);
  region_ = std::make_unique<Region>(std::span(start, lead + bytes), Descriptor(dup(file)),
                                     memory.ledger_);
  data_ = start + lead;
}

Allocation::Allocation(Allocation&& other) noexcept { *this = std::move(other); }

Allocation& Allocation::operator=(Allocation&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
  std::swap(region_, other.region_);
  return *this;
}

Allocation::~Allocation() {
  if (!region_) ::operator delete(data_, cache_line);
}

void Allocation::resize(std::size_t bytes, const Memory& memory) {
  if (region_ && bytes > 0) {
    const auto lock = region_->lock_ledger();
    region_->resize(bytes);
    data_ = region_->bytes.data();
    bytes_ = bytes;
    return;
  }
  Allocation other(bytes, 1, memory);
  if (bytes > 0 && bytes_ > 0) std::memcpy(other.data_, data_, std::min(bytes, bytes_));
  *this = std::move(other);
}
}  // namespace detail
}  // namespace whorl
