// The driver for real GPUs, on the CUDA runtime and cuBLAS, and the module's entry point.
#include <cublas_v2.h>

#include <map>

#include "cuda/backend.h"
#include "cuda/entry_points.h"
#include "cuda/kernels/warp.h"

namespace flashgat::cuda {
namespace {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or CUB would report it again
  fail("CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}
void check(cublasStatus_t status, const char* doing) {
  require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed while {}: {}", doing,
          cublasGetStatusString(status));
}

// A handle of CUDA's that is destroyed with this object. Nothing can be done if that fails.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

template <class Handle, class Create>
Owned<Handle> create(const char* doing, cudaError_t (*destroy)(Handle), const Create& make) {
  Handle handle = nullptr;
  check(make(&handle), doing);
  return {handle, destroy};
}

// Makes a GPU the thread's current one for a while, and leaves the caller's choice as it was.
class OnGpu {
 public:
  explicit OnGpu(int gpu) : gpu_(gpu) {
    check(cudaGetDevice(&before_), "asking for the current GPU");
    if (before_ != gpu_) check(cudaSetDevice(gpu_), "choosing the GPU");
  }
  ~OnGpu() {
    if (before_ != gpu_) cudaSetDevice(before_);
  }
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;

 private:
  int gpu_;
  int before_ = 0;
};

// One handle serves a GPU's streams in turn, since making one takes long and is not allowed while
// a stream is captured.
void multiply(int gpu, cudaStream_t stream, std::span<std::byte> workspace, const Product& p) {
  static std::mutex mutex;
  static std::map<int, cublasHandle_t> handles;
  const std::lock_guard lock(mutex);
  cublasHandle_t& handle = handles[gpu];
  if (handle == nullptr) check(cublasCreate(&handle), "starting (is the GPU's memory full?)");
  check(cublasSetStream(handle, stream), "taking a stream");
  check(cublasSetWorkspace(handle, workspace.data(), workspace.size()), "taking its workspace");
  const auto op = [](const Product::Factor& f) { return f.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const float one = 1;
  check(cublasSgemm_64(handle, op(p.a), op(p.b), p.m, p.n, p.k, &one, p.a.data, p.a.stride,
                       p.b.data, p.b.stride, &p.beta, p.c, p.c_stride),
        "multiplying");
}

class CudaGraph final : public Recording {
 public:
  CudaGraph(int gpu, cudaStream_t stream, Owned<cudaGraph_t> graph,
            std::vector<cudaGraphNode_t> nodes)
      : gpu_(gpu),
        stream_(stream),
        graph_(std::move(graph)),
        nodes_(std::move(nodes)),
        executable_(create("preparing a CUDA graph", cudaGraphExecDestroy,
                           [&](auto* made) { return cudaGraphInstantiate(made, graph_.get()); })) {}

  void change(size_t command, const Launch& launch) override {
    const OnGpu on(gpu_);
    void* arguments = const_cast<std::byte*>(launch.arguments.data());
    const cudaKernelNodeParams node = {const_cast<void*>(entry_point(launch.kernel)),
                                       dim3(launch.blocks), dim3(kBlockThreads), 0, &arguments};
    check(cudaGraphExecKernelNodeSetParams(executable_.get(), nodes_[command], &node),
          "changing a CUDA graph");
  }
  void play() override {
    const OnGpu on(gpu_);
    check(cudaGraphLaunch(executable_.get(), stream_), "launching a CUDA graph");
  }

 private:
  int gpu_;
  cudaStream_t stream_;
  Owned<cudaGraph_t> graph_;
  std::vector<cudaGraphNode_t> nodes_;  // the last of each command
  Owned<cudaGraphExec_t> executable_;
};

// A stream of our own, with a pool that keeps what is freed until the stream goes.
class OwnStream {
 public:
  explicit OwnStream(int gpu)
      : stream_(create(
            "making a stream", cudaStreamDestroy,
            [](auto* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); })),
        pool_(create("making a memory pool", cudaMemPoolDestroy, [&](auto* made) {
          const cudaMemPoolProps kind = {.allocType = cudaMemAllocationTypePinned,
                                         .location = {cudaMemLocationTypeDevice, gpu}};
          return cudaMemPoolCreate(made, &kind);
        })) {
    uint64_t kept = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &kept),
          "setting up a memory pool");
  }

  cudaStream_t handle() const { return stream_.get(); }

  std::shared_ptr<void> allocate(size_t bytes) const {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), handle());
    if (status == cudaErrorMemoryAllocation) report_shortage(bytes);
    check(status, "allocating");
    return {memory, [stream = handle()](void* used) { cudaFreeAsync(used, stream); }};
  }

 private:
  [[noreturn]] void report_shortage(size_t bytes) const {
    cudaGetLastError();
    uint64_t used = 0;
    size_t free = 0;
    size_t total = 0;
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemCurrent, &used),
          "asking for the memory in use");
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    const auto megabytes = [](size_t count) { return (count + 999'999) / 1'000'000; };
    fail(
        "the GPU is out of memory: {} MB were needed on top of {} MB in use, but {} of its {} MB "
        "are free; try fewer heads, a smaller width, fewer hops or the CPU",
        megabytes(bytes), megabytes(used), free / 1'000'000, total / 1'000'000);
  }

  Owned<cudaStream_t> stream_;
  Owned<cudaMemPool_t> pool_;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(int gpu, std::optional<ForeignStream> foreign) : gpu_(gpu) {
    const OnGpu on(gpu_);
    if (!foreign) {
      const OwnStream& own = own_.emplace(gpu);
      foreign = {own.handle(), [&own](size_t bytes) { return own.allocate(bytes); }};
    }
    stream_ = static_cast<cudaStream_t>(foreign->handle);
    allocate_ = std::move(foreign->allocate);
  }

  std::shared_ptr<void> allocate(size_t bytes) override {
    const OnGpu on(gpu_);
    return allocate_(bytes);
  }
  void upload(const void* host, void* to, size_t bytes) override {
    const OnGpu on(gpu_);
    // From pageable memory, this returns only once the host's bytes have been read.
    check(cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, stream_), "uploading");
  }
  void download(const void* from, void* host, size_t bytes) override {
    const OnGpu on(gpu_);
    check(cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, stream_), "computing");
    check(cudaStreamSynchronize(stream_), "computing");
  }

  void run(const Launch& launch) override {
    const OnGpu on(gpu_);
    void* arguments = const_cast<std::byte*>(launch.arguments.data());
    check(cudaLaunchKernel(entry_point(launch.kernel), dim3(launch.blocks), dim3(kBlockThreads),
                           &arguments, 0, stream_),
          "launching a kernel");
  }
  void run(const Product& product) override {
    const OnGpu on(gpu_);
    const std::shared_ptr<void> space = product_workspace();
    multiply(gpu_, stream_, {static_cast<std::byte*>(space.get()), kProductBytes}, product);
  }
  void run(const Sort& sort) override { run_in_cub(sort); }
  void run(const RunningSum& sum) override { run_in_cub(sum); }

  std::unique_ptr<Recording> record(std::span<const Command> commands) override {
    const OnGpu on(gpu_);
    product_workspace();
    std::vector<cudaGraphNode_t> nodes;
    const auto end = [&](cudaGraph_t* made) { return cudaStreamEndCapture(stream_, made); };
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed), "starting a CUDA graph");
    try {
      for (const Command& command : commands) {
        std::visit([&](const auto& one) { run(one); }, command);
        nodes.push_back(last_captured());
      }
    } catch (...) {
      if (cudaGraph_t partial = nullptr; end(&partial) == cudaSuccess) cudaGraphDestroy(partial);
      throw;
    }
    return std::make_unique<CudaGraph>(
        gpu_, stream_, create("ending a CUDA graph", cudaGraphDestroy, end), std::move(nodes));
  }

 private:
  static constexpr size_t kProductBytes = 32 << 20;  // what cuBLAS recommends for Hopper

  // A foreign allocator gets it back at once; a recording needs it to stay where it is.
  std::shared_ptr<void> product_workspace() {
    if (!own_) return allocate_(kProductBytes);
    if (!product_workspace_) product_workspace_ = allocate_(kProductBytes);
    return product_workspace_;
  }

  template <class Job>
  void run_in_cub(const Job& job) {
    const OnGpu on(gpu_);
    size_t bytes = 0;
    check(cub_run(nullptr, bytes, job, stream_), "planning to build a graph");
    check(cub_run(allocate_(bytes).get(), bytes, job, stream_), "building a graph");
  }

  cudaGraphNode_t last_captured() const {
    cudaStreamCaptureStatus status = {};
    const cudaGraphNode_t* last = nullptr;
    size_t count = 0;
    check(cudaStreamGetCaptureInfo(stream_, &status, nullptr, nullptr, &last, nullptr, &count),
          "recording a CUDA graph");
    return count == 0 ? nullptr : *last;
  }

  int gpu_;
  std::optional<OwnStream> own_;
  cudaStream_t stream_ = nullptr;
  std::function<std::shared_ptr<void>(size_t)> allocate_;
  std::shared_ptr<void> product_workspace_;
};

class CudaModule final : public GpuModule {
 public:
  std::vector<std::string> names() const override {
    static const std::vector<std::string> names = find_names();
    return names;
  }

  std::shared_ptr<const GpuBackend> open(int gpu,
                                         std::optional<ForeignStream> stream) const override {
    int major = 0;
    check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu),
          "opening the GPU");
    require(major >= 8, "cuda:{} ({}) is too old: CUDA compute capability 8.0 is needed", gpu,
            names()[gpu]);
    return make_backend(std::make_unique<CudaDriver>(gpu, std::move(stream)));
  }

 private:
  static std::vector<std::string> find_names() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    require(status == cudaSuccess,
            "no GPU can be used ({}); CUDA needs an NVIDIA GPU and a driver for version {}, or use "
            "the CPU",
            cudaGetErrorString(status), CUDART_VERSION / 1000);
    std::vector<std::string> names;
    for (int gpu = 0; gpu < count; ++gpu) {
      cudaDeviceProp properties = {};
      check(cudaGetDeviceProperties(&properties, gpu), "asking for a GPU's name");
      names.emplace_back(properties.name);
    }
    return names;
  }
};

}  // namespace
}  // namespace flashgat::cuda

const flashgat::GpuModule* flashgat_gpu_module() {
  static const flashgat::cuda::CudaModule module;
  return &module;
}
