// What is hard to record: `recording MODE`. It reaches CUPTI as a profiler inside a program would.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

__global__ void add_one(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

template <typename... Arguments>
int cupti(const char* name, Arguments... arguments) {
  void* recorder = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);  // It brings CUPTI with it.
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(recorder, name))(arguments...);
}

int subscribe() {
  static void* handle;
  return cupti("cuptiSubscribe", &handle, +[](void*, int, unsigned, const void*) {}, static_cast<void*>(nullptr));
}

void sleep_and_count(void* count) {
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  ++*static_cast<int*>(count);
}

int callbacks(cudaStream_t stream) {
  int count = 0;
  spin<<<1, 32, 0, stream>>>(1000);
  cudaLaunchHostFunc(stream, sleep_and_count, &count);
  spin<<<1, 32, 0, stream>>>(1000);
  cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void* data) { sleep_and_count(data); }, &count, 0);
  spin<<<1, 32, 0, stream>>>(1000);

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  spin<<<1, 32, 0, stream>>>(1000);
  cudaLaunchHostFunc(stream, sleep_and_count, &count);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  std::printf("callbacks ran: %d\n", count);
  return 0;
}

/// The second stream waits for the first once in earnest, and once while both are captured into a graph.
int events(cudaStream_t first) {
  cudaStream_t second;
  cudaEvent_t done, fork, join;
  cudaStreamCreate(&second);
  for (cudaEvent_t* event : {&done, &fork, &join}) cudaEventCreate(event);
  spin<<<1, 32, 0, first>>>(10'000'000);
  cudaEventRecord(done, first);
  cudaStreamWaitEvent(second, done);
  spin<<<1, 32, 0, second>>>(10'000'000);
  cudaEventSynchronize(done);
  cudaStreamSynchronize(second);

  cudaGraph_t graph;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, first);
  cudaStreamWaitEvent(second, fork);
  spin<<<1, 32, 0, second>>>(1000);
  cudaEventRecord(join, second);
  cudaStreamWaitEvent(first, join);
  cudaStreamEndCapture(first, &graph);

  spin<<<1, 32>>>(1000);
  cudaEventRecord(done);
  cudaStreamSynchronize(cudaStreamLegacy);
  spin<<<1, 32, 0, cudaStreamPerThread>>>(1000);
  return cudaStreamSynchronize(cudaStreamPerThread) != cudaSuccess;
}

int managed(cudaStream_t stream, bool prefetch) {
  constexpr int count = 2 << 20;
  int* values;
  cudaMallocManaged(&values, count * sizeof(int));
  for (int i = 0; i < count; ++i) values[i] = i;
  if (prefetch) cudaMemPrefetchAsync(values, count * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0, stream);
  add_one<<<count / 256, 256, 0, stream>>>(values);
  if (prefetch) cudaMemPrefetchAsync(values, count * sizeof(int), {cudaMemLocationTypeHost, 0}, 0, stream);
  cudaStreamSynchronize(stream);
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += values[i] != i + 1;
  return wrong > 0;
}

int main(int, char** argv) {
  const std::string mode = argv[1];
  if (mode == "subscribes-first" && subscribe() != 0) return 1;
  if (mode == "no-room") {
    // One small buffer for kernels' times: CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, _PRE_ALLOCATE_VALUE, _POOL_LIMIT.
    for (auto [attribute, value] : {std::pair<int, size_t>{0, 4096}, {6, 1}, {2, 1}}) {
      size_t size = sizeof value;
      if (cupti("cuptiActivitySetAttribute", attribute, &size, &value) != 0) return 1;
    }
  }
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  if (mode == "callbacks") return callbacks(stream);
  if (mode == "events") return events(stream);
  if (mode == "faults" || mode == "prefetches") return managed(stream, mode == "prefetches");

  spin<<<1, 32, 0, stream>>>(50'000'000);
  if (mode == "subscribes-later" && subscribe() == 0) return 1;
  if (mode == "takes-over") {
    const auto provide = [](void** buffer, size_t* size, size_t* records) {
      *buffer = std::calloc(*size = 1 << 20, 1);
      *records = 0;
    };
    cupti("cuptiActivityRegisterCallbacks", +provide, +[](void*, unsigned, void* buffer, size_t, size_t) { std::free(buffer); });
  }
  for (int i = 1; i < (mode == "no-room" ? 900 : 2); ++i) spin<<<1, 32, 0, stream>>>(0);
  return cudaDeviceSynchronize() != cudaSuccess;
}
