// One host-side mistake for each argument, and their look-alikes that are right. A line that must get a finding says
// "expect ARGUMENT KIND".
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t error = (call); error != cudaSuccess) std::puts(cudaGetErrorName(error))

__managed__ int answer;
__constant__ float table[4];

__global__ void fill(int* out, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = 7;  // expect overrun out-of-bounds
}
template <int value>
__global__ void set(int* out) { *out = value; }  // expect host_pointer out-of-bounds
__global__ void answers() { answer = 42; }
__global__ void greets() { printf("hello\n"); }
__global__ void sized(size_t count, double scale, int* end) {}

struct Owner {
  int* values = nullptr;
  ~Owner() { cudaFree(values); }
} owner;

int main(int argc, char** argv) {
  const std::string mistake = argv[1];
  int host[16] = {}, *device, *managed, *pinned, *lost;
  cudaMalloc(&device, sizeof host);
  cudaMallocManaged(&managed, 1 << 16);
  cudaMallocHost(&pinned, 1 << 16);

  if (mistake == "unchecked") {
    cudaMalloc(&lost, size_t(1) << 50);  // expect unchecked unchecked-error
    for (int i = 0; i < 3; ++i)
      fill<<<1, 2048>>>(device, 16);  // expect unchecked unchecked-error
    set<1><<<0, 1>>>(device);  // expect unchecked unchecked-error
  } else if (mistake == "early_time") {
    static std::atomic<bool> may_end;
    cudaEvent_t start, stop;
    float ms;
    cudaEventCreate(&start), cudaEventCreate(&stop), cudaEventRecord(start);
    cudaLaunchHostFunc(0, [](void*) { for (int waited = 0; waited < 5000 && !may_end; ++waited) usleep(1000); }, nullptr);
    cudaEventRecord(stop);
    cudaEventQuery(stop);
    cudaEventElapsedTime(&ms, start, stop);  // expect early_time unchecked-error
    may_end = true;
  } else if (mistake == "fork") {
    if (fork() == 0) std::exit(0);
    wait(nullptr);
  } else if (mistake == "checked") {
    CHECK(cudaMalloc(&lost, size_t(1) << 50));
    if (cudaSetDevice(99) != cudaSuccess) std::puts("no such device");
    cudaSetDevice(98);
    CHECK(cudaGetLastError());
    fill<<<1, 2048>>>(device, 16);
    CHECK(cudaPeekAtLastError());
  } else if (mistake == "copies") {
    cudaMemcpy(device + 1, host, sizeof host, cudaMemcpyHostToDevice);  // expect copies bad-copy
    cudaMemcpy(host, device, sizeof host, cudaMemcpyHostToDevice);  // expect copies bad-copy
    CHECK(cudaMemcpyAsync(device, pinned, 4, cudaMemcpyDeviceToHost));  // expect copies bad-copy
    cudaMemset(device, 0, 1000);  // expect copies bad-copy
    cudaMemcpyToSymbol(table, host, sizeof host);  // expect copies bad-copy
  } else if (mistake == "host_pointer") {
    std::vector<int> values(4);
    set<2><<<1, 1>>>(values.data());  // expect host_pointer host-pointer
    cudaDeviceSynchronize();  // expect host_pointer unchecked-error
  } else if (mistake == "device_pointer") {
    std::printf("%d\n", device[3]);  // expect device_pointer device-pointer
  } else if (mistake == "leak") {
    for (int i = 0; i < 3; ++i) cudaMalloc(&lost, 100);  // expect leak leak
  } else if (mistake == "overrun") {
    fill<<<1, 17>>>(device, 17);
  } else if (mistake == "early") {
    fill<<<1, 4>>>(managed, 4);
    std::printf("%d\n", managed[2]);  // expect early early-read
    fill<<<1, 4>>>(device, 4);
    cudaMemcpyAsync(pinned, device, 16, cudaMemcpyDeviceToHost);
    std::printf("%d\n", pinned[1]);  // expect early early-read
    answers<<<1, 1>>>();
    std::printf("%d\n", answer);  // expect early early-read
  } else if (mistake == "wrong_stream") {
    cudaStream_t a, b;
    cudaStreamCreate(&a), cudaStreamCreate(&b);
    fill<<<1, 4, 0, a>>>(managed, 4);
    cudaStreamSynchronize(b);
    std::printf("%d\n", managed[0]);  // expect wrong_stream early-read
  } else if (mistake == "lost_output") {
    return greets<<<1, 1>>>(), 1;
  } else if (mistake == "none") {
    cudaStream_t a, b;
    cudaEvent_t done;
    cudaStreamCreate(&a), cudaStreamCreate(&b), cudaEventCreate(&done);
    cudaMalloc(&owner.values, 4);
    sized<<<1, 1>>>(size_t(1) << 22, 2.5, device + 16);
    cudaDeviceSynchronize();
    // What the kernel does not write may be used while it runs, by system calls too.
    fill<<<1, 4, 0, a>>>(managed, 4);
    std::FILE* file = std::tmpfile();
    std::printf("%d %zu\n", managed[100], std::fwrite(managed + 2048, 4, 8192, file));
    cudaEventRecord(done, a);
    cudaStreamWaitEvent(b, done);
    cudaMemcpyAsync(pinned, managed, 16, cudaMemcpyDeviceToHost, b);
    cudaLaunchHostFunc(b, [](void* at) { std::printf("%d\n", *(int*)at); }, pinned);
    while (cudaStreamQuery(b) == cudaErrorNotReady) continue;
    std::printf("%d %d\n", managed[0], pinned[3]);
  }
  if (mistake == "host_pointer") return 1;
  cudaFree(device), cudaFree(managed), cudaFreeHost(pinned);
}
