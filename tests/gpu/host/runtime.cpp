// The calls of the CUDA runtime that Whorl makes.
#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <utility>

#include "host_gpu.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

struct CUstream_st {
  std::deque<std::function<void()>> waiting;
  std::size_t done = 0;
  [[nodiscard]] std::size_t end() const { return done + waiting.size(); }
};

struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::size_t position = 0;
};

struct CUmemPoolHandle_st {};

namespace whorl::host_gpu {
namespace {
constexpr int garbage = 0xff;

class DeviceMemory {
 public:
  void* allocate(std::size_t bytes) {
    const std::size_t length = round_up(bytes, 4096);
    auto* start = static_cast<char*>(
        mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memset(start, garbage, length);
    ASAN_POISON_MEMORY_REGION(start + bytes, length - bytes);
    if (visitors_ == 0) mprotect(start, length, PROT_NONE);
    sizes_[start] = bytes;
    return start;
  }

  void free(void* address) {
    const std::size_t length = round_up(sizes_.at(static_cast<char*>(address)), 4096);
    ASAN_UNPOISON_MEMORY_REGION(address, length);
    munmap(address, length);
    sizes_.erase(static_cast<char*>(address));
  }

  [[nodiscard]] bool holds(const void* address, std::size_t bytes) const {
    const auto* first = static_cast<const char*>(address);
    const auto after = sizes_.upper_bound(first);
    if (after == sizes_.begin()) return false;
    const auto& [start, size] = *std::prev(after);
    return first + bytes <= start + size;
  }

  void open() {
    if (visitors_++ == 0) protect(PROT_READ | PROT_WRITE);
  }
  void close() {
    if (--visitors_ == 0) protect(PROT_NONE);
  }

 private:
  void protect(int rights) {
    for (const auto& [start, bytes] : sizes_) mprotect(start, bytes, rights);
  }

  std::map<char*, std::size_t, std::less<>> sizes_;
  int visitors_ = 0;
};

DeviceMemory memory;
std::list<CUstream_st> streams;  // Never shortened, as events may outlive theirs.
std::vector<CUstream_st*> open_streams;
std::minstd_rand coin;

void run_until(CUevent_st event) {
  if (event.stream == nullptr || event.stream->done >= event.position) return;
  memory.open();
  for (; event.stream->done < event.position; ++event.stream->done) {
    event.stream->waiting.front()();
    event.stream->waiting.pop_front();
  }
  memory.close();
}

void finish(CUstream_st* stream) { run_until({stream, stream->end()}); }

template <class Call>
cudaError_t unless_it_fails(const Call& call) {
  std::size_t& left = machine().calls_until_failure;
  if (left > 0 && std::exchange(left, left - 1) == 1) return cudaErrorUnknown;
  call();
  return cudaSuccess;
}

template <class Handle, class Make>
cudaError_t create(Handle* handle, const Make& make) {
  return unless_it_fails([&] {
    *handle = make();
    ++machine().live_objects;
  });
}

cudaError_t destroyed() {
  --machine().live_objects;
  return cudaSuccess;
}
}  // namespace

Machine& machine() {
  static Machine machine;
  return machine;
}

void enqueue(CUstream_st* stream, std::function<void()> work) {
  stream->waiting.push_back(std::move(work));
  // Now and then a stream runs ahead of the others.
  if (coin() % 8 == 0) finish(open_streams[coin() % open_streams.size()]);
}

Access::Access(CUstream_st* stream) {
  memory.open();
  finish(stream);
}

Access::~Access() { memory.close(); }
}  // namespace whorl::host_gpu

using namespace whorl::host_gpu;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorUnknown ? "unknown error" : "invalid argument";
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  return unless_it_fails([&] { *version = machine().driver_version; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine().driver_version < CUDART_VERSION / 1000 * 1000) return cudaErrorInsufficientDriver;
  if (machine().capabilities.empty()) return cudaErrorNoDevice;
  return unless_it_fails([&] { *count = static_cast<int>(machine().capabilities.size()); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int ordinal) {
  return unless_it_fails([&] {
    fmt::format_to(card->name, "host stand-in {}", ordinal);
    card->uuid.bytes[15] = static_cast<char>(ordinal);
    card->major = machine().capabilities.at(ordinal) / 10;
    card->minor = machine().capabilities.at(ordinal) % 10;
    card->totalGlobalMem = machine().free_bytes;
    card->multiProcessorCount = card->memoryPoolsSupported = 1;
  });
}

cudaError_t cudaGetDevice(int* ordinal) {
  return unless_it_fails([&] { *ordinal = machine().current; });
}

cudaError_t cudaSetDevice(int ordinal) {
  return unless_it_fails([&] { machine().current = ordinal; });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return unless_it_fails([&] { *free = *total = machine().free_bytes; });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return create(stream, [] { return open_streams.emplace_back(&streams.emplace_back()); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  finish(stream);
  std::erase(open_streams, stream);
  return destroyed();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  finish(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  enqueue(stream, [mark = *event] { run_until(mark); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return create(event, [] { return new CUevent_st; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return destroyed();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {stream, stream->end()};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return unless_it_fails([&] { run_until(*event); });
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  return create(address, [&] { return std::memset(new char[bytes], garbage, bytes); });
}

cudaError_t cudaFreeHost(void* address) {
  delete[] static_cast<char*>(address);
  return destroyed();
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  return create(pool, [] { return new CUmemPoolHandle_st; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/,
                                    void* /*value*/) {
  return unless_it_fails([] {});
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  delete pool;
  return destroyed();
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t /*stream*/) {
  return create(address, [&] { return memory.allocate(bytes); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  enqueue(stream, [address] { memory.free(address); });
  return destroyed();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (memory.holds(from, bytes) == (kind == cudaMemcpyHostToDevice) ||
      memory.holds(to, bytes) == (kind == cudaMemcpyDeviceToHost)) {
    return cudaErrorInvalidValue;
  }
  return unless_it_fails([&] { enqueue(stream, [=] { std::memcpy(to, from, bytes); }); });
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  if (!memory.holds(address, bytes)) return cudaErrorInvalidValue;
  return unless_it_fails([&] { enqueue(stream, [=] { std::memset(address, value, bytes); }); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
