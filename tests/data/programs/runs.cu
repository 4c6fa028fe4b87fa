// Things that whole programs do, one for each argument.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void forever(volatile int* flag) { for (unsigned i = 0; *flag == 0; ++i) flag[1] = i; }
__global__ void mix(unsigned* value, unsigned salt) { *value = *value * 31 + salt; }

struct Shape {
  __device__ virtual int corners() const = 0;
};
struct Triangle : Shape {
  __device__ int corners() const override { return 3; }
};
__global__ void make(Shape** shape) { *shape = new Triangle; }
__global__ void ask(Shape** shape) { printf("%d corners\n", (*shape)->corners()); }

void overlap() {
  constexpr size_t bytes = 16 << 20;
  int *host, *device;
  cudaMallocHost(&host, bytes), cudaMalloc(&device, bytes);
  cudaEvent_t start, end;
  cudaStream_t stream;
  cudaEventCreate(&start), cudaEventCreate(&end), cudaStreamCreate(&stream);
  cudaEventRecord(start, stream);
  cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream);
  cudaEventRecord(end, stream);
  add<<<3, 64, 0, stream>>>(device, 1);
  cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost);
  float ms;
  cudaEventElapsedTime(&ms, start, end);
  std::printf("%f\n", ms);
}

void peers() {
  int count, can, *first, *second, value = 0;
  cudaGetDeviceCount(&count), cudaDeviceCanAccessPeer(&can, 1, 0);
  cudaMalloc(&first, 4);
  add<<<1, 1>>>(first, 5);
  cudaSetDevice(1);
  cudaMalloc(&second, 4);
  cudaMemcpyPeer(second, 1, first, 0, 4);
  add<<<1, 1>>>(second, 10);
  cudaMemcpy(&value, second, 4, cudaMemcpyDeviceToHost);
  std::printf("%d devices, peers %d, value %d\n", count, can, value);
  cudaDeviceEnablePeerAccess(0, 0);
  add<<<1, 1>>>(first, 1);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  std::puts(cudaGetErrorName(cudaDeviceEnablePeerAccess(0, 0)));
  cudaDeviceDisablePeerAccess(0);
  add<<<1, 1>>>(first, 1);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  cudaSetDevice(0);
  std::puts(cudaGetErrorName(cudaMemcpy(&value, first, 4, cudaMemcpyDeviceToHost)));
}

// A pool's memory is shared by the pool's own setting, whatever the peers are.
void pools() {
  cudaMemPool_t pool;
  cudaMemAccessDesc second{{cudaMemLocationTypeDevice, 1}};
  int* pooled;
  cudaDeviceGetDefaultMemPool(&pool, 0), cudaMallocAsync(&pooled, 4, 0), cudaDeviceSynchronize();
  cudaSetDevice(1);
  for (const cudaMemAccessFlags wanted : {cudaMemAccessFlagsProtReadWrite, cudaMemAccessFlagsProtNone}) {
    second.flags = wanted;
    cudaMemPoolSetAccess(pool, &second, 1);
    cudaMemAccessFlags got;
    cudaMemPoolGetAccess(&got, pool, &second.location);
    add<<<1, 1>>>(pooled, 1);
    std::printf("%d %s\n", got, cudaGetErrorName(cudaDeviceSynchronize()));
    cudaDeviceEnablePeerAccess(0, 0);
  }
}

// Chains work through random streams with events, directly or as a graph. It must run in the order issued.
void chains(unsigned seed) {
  std::mt19937 random(seed);
  unsigned *value, got;
  cudaMalloc(&value, 4);
  cudaEvent_t event;
  cudaEventCreate(&event);
  std::vector<cudaStream_t> streams(5);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, random() % 2);
  for (int round = 0; round < 40; ++round) {
    const bool as_graph = random() % 2;
    unsigned expected = 0;
    cudaStream_t last = streams[0];
    const auto move_to = [&](cudaStream_t next) { cudaEventRecord(event, last), cudaStreamWaitEvent(last = next, event); };
    if (as_graph) cudaStreamBeginCapture(last, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(value, 0, 4, last);
    for (int step = 0; step < 30; ++step) {
      const unsigned salt = random();
      move_to(streams[random() % streams.size()]);
      if (random() % 4 == 0) cudaLaunchHostFunc(last, [](void*) {}, nullptr);
      mix<<<1, 1, 0, last>>>(value, salt);
      expected = expected * 31 + salt;
    }
    move_to(streams[0]);
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    if (as_graph) cudaStreamEndCapture(last, &graph), cudaGraphInstantiate(&ready, graph), cudaGraphLaunch(ready, last);
    cudaMemcpyAsync(&got, value, 4, cudaMemcpyDeviceToHost, last);
    std::putchar(got == expected && cudaGetLastError() == cudaSuccess ? '.' : 'X');
  }
}

// Prints the milliseconds that a loop of failing calls takes. Nearly all of them go to Warpscope.
void refusals(int* device) {
  cudaMemset(device, 0, 4), cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 20000; ++i) cudaSetDevice(-1);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  cudaMemset(device, 0, 4);
  std::printf("%f\n", took.count());
}

int main(int argc, char** argv) {
  const std::string what = argv[1];
  int* device;
  cudaMalloc(&device, 256);
  if (what == "overlap") overlap();
  if (what == "peers") peers();
  if (what == "pools") pools();
  if (what == "chains") chains(std::atoi(argv[2]));
  if (what == "virtual") make<<<1, 1>>>((Shape**)device), ask<<<1, 1>>>((Shape**)device), cudaDeviceSynchronize();
  if (what == "refusals") refusals(device);
  if (what == "reentry") cudaLaunchHostFunc(0, [](void*) { std::puts(cudaGetErrorName(cudaDeviceSynchronize())); }, 0), cudaDeviceSynchronize();
  if (what == "file") std::puts(__FILE__);
  if (what == "crash") add<<<1, 1>>>(device, 1), cudaDeviceSynchronize(), std::abort();
  if (what == "endless") forever<<<1, 1>>>(device), std::puts("started"), cudaDeviceSynchronize();
  if (what == "greedy") {
    std::printf("%d ", std::malloc(size_t(1) << 40) == nullptr);
    while (cudaMalloc(&device, 1 << 30) == cudaSuccess) continue;
    std::puts(cudaGetErrorName(cudaGetLastError()));
  }
}
