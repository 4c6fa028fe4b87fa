// One program for each cause of lost overlap, and its fix: `causes KIND [fixed]`.
// tests/data/traces/causes holds their recordings; tests/record/record_causes makes them again.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__device__ long long now_ns() {
  long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void work(long long ns) {
  if (threadIdx.x == 0)
    for (const long long start = now_ns(); now_ns() - start < ns;) continue;
  __syncthreads();
}

int main(int argc, char** argv) {
  const std::string kind = argc > 1 ? argv[1] : "none";
  const bool fixed = argc > 2;
  const auto has = [&](const char* fault) { return kind == fault && !fixed; };
  constexpr int chunks = 4;
  constexpr size_t chunk_bytes = 16 << 20;
  constexpr long long ms = 1000000;

  std::vector<char> pageable(chunks * chunk_bytes, 1);
  char *pinned, *device;
  cudaMallocHost(&pinned, chunks * chunk_bytes);
  cudaMalloc(&device, chunks * chunk_bytes);
  char* host = has("pageable-memory") ? pageable.data() : pinned;
  cudaStream_t streams[chunks];
  cudaEvent_t done[chunks];
  for (int i = 0; i < chunks; ++i) {
    cudaStreamCreateWithFlags(&streams[i], kind == "default-stream" && fixed ? cudaStreamNonBlocking : cudaStreamDefault);
    cudaEventCreateWithFlags(&done[i], cudaEventDisableTiming);
  }
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, work);  // Loads the kernel now, not at its first launch.
  int sms = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);

  nvtxRangePushA("the <work> & \"more\"");
  if (kind == "copy-engine") {  // The fix is to upload once what every stream needs.
    for (int i = 0; i < (fixed ? 1 : chunks); ++i)
      cudaMemcpyAsync(device, host, chunks * chunk_bytes, cudaMemcpyHostToDevice, streams[i]);
  } else if (kind == "gpu-full") {
    for (int i = 0; i < chunks; ++i) work<<<fixed ? sms / 4 : 2 * sms, 1024, 0, streams[i]>>>(2 * ms);
  } else if (kind == "launch-bound") {
    if (fixed) cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 300; ++i) {
      // What a framework spends on each operator.
      const auto ready = std::chrono::steady_clock::now() + std::chrono::microseconds(10);
      while (std::chrono::steady_clock::now() < ready) continue;
      work<<<2 * sms, 1024, 0, streams[0]>>>(1000);
    }
    if (fixed) {
      cudaGraph_t graph;
      cudaGraphExec_t executable;
      cudaStreamEndCapture(streams[0], &graph);
      cudaGraphInstantiate(&executable, graph);
      cudaGraphLaunch(executable, streams[0]);
    }
  } else {
    for (int i = 0; i < chunks; ++i) {
      const cudaStream_t stream = streams[has("same-stream") ? 0 : i];
      const size_t offset = i * chunk_bytes;
      if (has("event-wait") && i > 0) cudaStreamWaitEvent(stream, done[i - 1]);
      cudaMemcpyAsync(device + offset, host + offset, chunk_bytes, cudaMemcpyHostToDevice, stream);
      work<<<16, 1024, 0, stream>>>(2 * ms);
      cudaMemcpyAsync(host + offset, device + offset, chunk_bytes, cudaMemcpyDeviceToHost, stream);
      if (kind == "event-wait") cudaEventRecord(done[i], stream);
      if (kind == "default-stream") work<<<1, 32>>>(0);
      if (has("host-sync")) cudaStreamSynchronize(stream);
    }
  }
  const cudaError_t result = cudaDeviceSynchronize();

  // Ways to end, for tests of the recorder.
  if (kind == "crash") std::raise(SIGSEGV);
  if (kind == "interrupt") std::raise(SIGINT);
  if (kind == "kill") {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    std::raise(SIGKILL);
  }
  nvtxRangePop();
  std::printf("%s: %s\n", kind.c_str(), cudaGetErrorName(result));
  return kind == "status" ? 7 : result != cudaSuccess;
}
