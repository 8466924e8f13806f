#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "whorl/core/cuda_status.hpp"
#include "whorl/core/gpu.hpp"

namespace whorl {
namespace {
using detail::check_cuda;

/// A destructor can't report a failure. One that lasts is reported by the next checked call.
template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;
using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Pool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;
using Pinned = Owned<void*, cudaFreeHost>;

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return Event(event);
}

Pool make_pool(int ordinal) {
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, ordinal}};
  cudaMemPool_t handle = nullptr;
  check_cuda(cudaMemPoolCreate(&handle, &properties), "making a memory pool");
  Pool pool(handle);
  // Otherwise it gives its memory back at every wait.
  auto keep_all = std::numeric_limits<std::uint64_t>::max();
  check_cuda(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep_all),
             "making a memory pool");
  return pool;
}

/// Pinned memory, which the GPU reads or writes by itself.
struct Stage {
  explicit Stage(std::size_t bytes) {
    void* address = nullptr;
    check_cuda(cudaHostAlloc(&address, bytes, cudaHostAllocDefault), "pinning memory");
    memory.reset(address);
  }
  void copy(const void* from, void* to, std::size_t bytes, cudaMemcpyKind kind,
            cudaStream_t stream) const {
    check_cuda(cudaMemcpyAsync(to, from, bytes, kind, stream), "copying");
    check_cuda(cudaEventRecord(copied.get(), stream), "copying");
  }
  void wait() const { check_cuda(cudaEventSynchronize(copied.get()), "computing or copying"); }

  Pinned memory;
  Event copied = make_event();
};

class CudaGpu final : public Gpu {
 public:
  CudaGpu(const GpuFacts& facts, std::size_t budget, std::shared_ptr<const Threads> threads)
      : Gpu(facts, budget),
        threads_(std::move(threads)),
        stage_bytes_(std::clamp<std::size_t>(budget / 64, 4096, std::size_t{16} << 20)),
        stages_{Stage(stage_bytes_), Stage(stage_bytes_)},
        pool_(make_pool(facts.ordinal)) {}
  CudaGpu(const CudaGpu&) = delete;
  CudaGpu& operator=(const CudaGpu&) = delete;
  ~CudaGpu() override {
    cudaStreamSynchronize(feed_.get());
    cudaStreamSynchronize(main_.get());
  }

  void serve_this_thread() override { check_cuda(cudaSetDevice(facts().ordinal), "choosing it"); }

  void download(const void* from, std::span<std::byte> to) override {
    const auto piece = [&](std::size_t index) {
      return to.subspan(index * stage_bytes_,
                        std::min(stage_bytes_, to.size() - index * stage_bytes_));
    };
    const std::size_t pieces = divide_up(to.size(), stage_bytes_);
    for (std::size_t index = 0; index <= pieces; ++index) {
      if (index < pieces) {
        const Stage& stage = stages_[index % 2];
        stage.copy(static_cast<const std::byte*>(from) + index * stage_bytes_, stage.memory.get(),
                   piece(index).size(), cudaMemcpyDeviceToHost, main_.get());
      }
      if (index == 0) continue;
      const Stage& earlier = stages_[(index - 1) % 2];
      earlier.wait();
      copy_on_host(earlier.memory.get(), piece(index - 1).data(), piece(index - 1).size());
    }
  }

  void copy(const void* from, void* to, std::size_t bytes) override {
    if (bytes == 0) return;
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, main_.get()), "copying");
  }

  void clear(void* address, std::size_t bytes) override {
    if (bytes > 0) check_cuda(cudaMemsetAsync(address, 0, bytes, main_.get()), "clearing memory");
  }

  void overlap(const std::function<void()>& work, const std::function<void()>& feed) override {
    put_after(feed_, main_);
    work();
    uploads_ = feed_.get();
    std::exception_ptr failure;
    try {
      feed();
    } catch (...) {
      failure = std::current_exception();
    }
    // Even after a failure, buffers must not be released while copies to them are under way.
    uploads_ = main_.get();
    put_after(main_, feed_);
    if (failure) std::rethrow_exception(failure);
  }

  void wait() override { check_cuda(cudaStreamSynchronize(main_.get()), "computing"); }
  [[nodiscard]] CUstream_st* stream() const override { return main_.get(); }

 private:
  [[nodiscard]] std::size_t free_on_card() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "measuring its memory");
    return free;
  }

  void* take_from_pool(std::size_t bytes) override {
    void* address = nullptr;
    check_cuda(cudaMallocFromPoolAsync(&address, bytes, pool_.get(), main_.get()),
               "allocating memory");
    return address;
  }

  void return_to_pool(void* address) noexcept override { cudaFreeAsync(address, main_.get()); }

  void send(std::span<const std::byte> from, void* to) override {
    for (std::size_t done = 0; done < from.size(); done += stage_bytes_) {
      const std::size_t bytes = std::min(stage_bytes_, from.size() - done);
      const Stage& stage = stages_[sent_pieces_++ % 2];
      stage.wait();
      copy_on_host(&from[done], stage.memory.get(), bytes);
      stage.copy(stage.memory.get(), static_cast<std::byte*>(to) + done, bytes,
                 cudaMemcpyHostToDevice, uploads_);
    }
  }

  /// One core is slower than the bus.
  void copy_on_host(const void* from, void* to, std::size_t bytes) const {
    threads_->for_ranges(bytes, std::size_t{256} << 10, [&](Range part, std::size_t) {
      std::memcpy(static_cast<std::byte*>(to) + part.begin,
                  static_cast<const std::byte*>(from) + part.begin, part.size());
    });
  }

  void put_after(const Stream& later, const Stream& earlier) {
    check_cuda(cudaEventRecord(fence_.get(), earlier.get()), "ordering its streams");
    check_cuda(cudaStreamWaitEvent(later.get(), fence_.get(), 0), "ordering its streams");
  }

  std::shared_ptr<const Threads> threads_;
  std::size_t stage_bytes_;
  std::array<Stage, 2> stages_;
  std::size_t sent_pieces_ = 0;
  Pool pool_;
  Stream main_ = make_stream();
  Stream feed_ = make_stream();
  cudaStream_t uploads_ = main_.get();
  Event fence_ = make_event();
};

std::string why_no_device(cudaError_t status) {
  int driver = 0;
  check_cuda(cudaDriverGetVersion(&driver), "asking for its driver's version");
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver is for CUDA {}.{}, and this build needs {}.0 or later",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status != cudaSuccess && status != cudaErrorNoDevice) return cudaGetErrorString(status);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr
             ? "the NVIDIA driver finds no GPU"
             : fmt::format("the NVIDIA driver finds no GPU with CUDA_VISIBLE_DEVICES={}", visible);
}
}  // namespace

GpuSurvey survey_gpus() {
  constexpr int least_capability = 80;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) return {.why_none = why_no_device(status)};
  int current = 0;
  check_cuda(cudaGetDevice(&current), "describing itself");
  GpuSurvey survey;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp card{};
    check_cuda(cudaGetDeviceProperties(&card, ordinal), "describing itself");
    const int capability = 10 * card.major + card.minor;
    if (capability < least_capability) {
      survey.why_none = fmt::format("the {} has compute capability {}.{}, and Whorl needs 8.0",
                                    card.name, card.major, card.minor);
    } else if (card.memoryPoolsSupported == 0) {
      survey.why_none = fmt::format("the {} offers no memory pools", card.name);
    } else {
      survey.usable.push_back({ordinal, card.name, std::string(card.uuid.bytes, sizeof card.uuid),
                               capability, card.totalGlobalMem, card.multiProcessorCount,
                               ordinal == current});
    }
  }
  return survey;
}

std::unique_ptr<Gpu> open_gpu(const GpuFacts& facts, std::size_t budget_bytes,
                              const std::shared_ptr<const Threads>& threads) {
  check_cuda(cudaSetDevice(facts.ordinal), "starting");
  return std::make_unique<CudaGpu>(facts, budget_bytes, threads);
}
}  // namespace whorl
