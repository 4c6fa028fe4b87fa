#pragma once

#include "memory.cuh"

void plain_copies(cudaStream_t stream) {
  int host[8] = {1, 2, 3, 4, 5, 6, 7, 8}, back[8] = {};
  int *a = zeros<int>(8), *b = zeros<int>(8), *pinned, *managed;
  cudaMallocHost(&pinned, sizeof host);
  cudaMallocManaged(&managed, sizeof host);
  TRY(cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(b + 2, a, 16, cudaMemcpyDeviceToDevice));
  TRY(cudaMemcpy(back, b, sizeof back, cudaMemcpyDeviceToHost)), SHOW(back[5]);
  TRY(cudaMemcpy(back, host, sizeof back, cudaMemcpyHostToHost)), SHOW(back[5]);
  TRY(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(a, nullptr, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(a, host, 4, cudaMemcpyKind(9)));
  TRY(cudaMemcpy(a + 1, host, sizeof host, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(back, a + 1, sizeof host, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(pinned + 1, a, sizeof host, cudaMemcpyDeviceToHost));
  // Every direction that can be claimed, for every pair of kinds of memory.
  const struct {
    const char* name;
    int* at;
  } kinds[] = {{"pageable", back}, {"pinned", pinned}, {"managed", managed}, {"device", b}};
  for (const auto& to : kinds)
    for (const auto& from : kinds)
      for (int kind = cudaMemcpyHostToHost; kind <= cudaMemcpyDefault; ++kind) {
        const int value = 100 + kind;
        int arrived = 0;
        cudaMemcpy(from.at, &value, 4, cudaMemcpyDefault);
        cudaMemcpy(to.at + 4, &arrived, 4, cudaMemcpyDefault);
        const cudaError_t result = cudaMemcpy(to.at + 4, from.at, 4, cudaMemcpyKind(kind));
        cudaDeviceSynchronize();
        cudaMemcpy(&arrived, to.at + 4, 4, cudaMemcpyDefault);
        std::printf("%s to %s as kind %d: %s, %d\n", from.name, to.name, kind, cudaGetErrorName(result), arrived);
      }
  cudaGetLastError();

  // A pageable source may be changed as soon as the call returns.
  TRY(cudaMemcpyAsync(a, host, sizeof host, cudaMemcpyHostToDevice, stream));
  host[0] = 99;
  TRY(cudaMemcpyAsync(pinned, a, sizeof host, cudaMemcpyDeviceToHost, stream));
  TRY(cudaMemcpyAsync(back, a, sizeof host, cudaMemcpyDeviceToHost, stream)), SHOW(back[0]);
  TRY(cudaStreamSynchronize(stream)), SHOW(pinned[0]);
  TRY(cudaMemcpyPeer(b, 0, a, 0, 8));
  TRY(cudaMemcpyPeerAsync(b + 2, 0, a, 0, 8, stream));
  TRY(cudaMemcpyPeer(b, 3, a, 0, 8));
  show_device("b", b, 4);

  TRY(cudaMemset(a, 0x101, 6));
  TRY(cudaMemsetAsync(a + 2, 2, 1, stream));
  show_device("a", a, 4);
  TRY(cudaMemset(a + 1, 0, sizeof host));
  TRY(cudaMemset(host, 0, 4));
  TRY(cudaMemset(nullptr, 0, 0));
  TRY(cudaMemset(nullptr, 0, 4));
  TRY(cudaMemset(pinned, 1, 4)), SHOW(pinned[0]);
}

void pitched_copies(cudaStream_t stream) {
  unsigned char host[24], back[24] = {}, *rows;
  for (int i = 0; i < 24; ++i) host[i] = i + 1;
  size_t pitch;
  cudaMallocPitch(&rows, &pitch, 6, 4);
  TRY(cudaMemset2D(rows, pitch, 9, 6, 4));
  TRY(cudaMemset2DAsync(rows + pitch + 1, pitch, 7, 2, 2, stream));
  TRY(cudaMemset2D(rows, pitch, 9, 6, 5));
  TRY(cudaMemset2D(rows, 4, 9, 6, 4));
  TRY(cudaMemcpy2D(rows + 4, pitch, host, 6, 2, 3, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DAsync(back, 6, rows, pitch, 6, 4, cudaMemcpyDeviceToHost, stream));
  show_device("rows", back, 24);
  TRY(cudaMemcpy2D(rows, pitch, host, 4, 6, 3, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2D(rows, pitch, host, 2, 2, 5, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2D(rows, pitch, host, 6, 0, 3, cudaMemcpyHostToDevice));

  cudaPitchedPtr box;
  const cudaExtent whole = make_cudaExtent(4, 3, 2);
  cudaMalloc3D(&box, whole);
  TRY(cudaMemset3D(box, 5, whole));
  TRY(cudaMemset3DAsync(box, 6, make_cudaExtent(1, 2, 2), stream));
  cudaMemcpy3DParms in = {}, out = {};
  in.srcPtr = make_cudaPitchedPtr(host, 4, 4, 3);
  in.srcPos = make_cudaPos(1, 1, 0);
  in.dstPtr = out.srcPtr = box;
  in.dstPos = make_cudaPos(2, 0, 0);
  in.extent = make_cudaExtent(2, 2, 2);
  in.kind = cudaMemcpyHostToDevice;
  TRY(cudaMemcpy3D(&in));
  out.dstPtr = make_cudaPitchedPtr(back, 4, 4, 3);
  out.extent = whole;
  out.kind = cudaMemcpyDeviceToHost;
  TRY(cudaMemcpy3DAsync(&out, stream));
  show_device("box", back, 24);
  out.extent.width = 5;
  TRY(cudaMemcpy3D(&out));
  out.extent = make_cudaExtent(4, 3, 3);
  TRY(cudaMemcpy3D(&out));
  out.dstPtr.ptr = nullptr;
  TRY(cudaMemcpy3D(&out));
  TRY(cudaMemcpy3D(nullptr));
  cudaMemcpy3DPeerParms peer = {};
  peer.srcPtr = peer.dstPtr = box;
  peer.dstPos = make_cudaPos(0, 0, 1);
  peer.extent = make_cudaExtent(4, 3, 1);
  TRY(cudaMemcpy3DPeer(&peer));
  TRY(cudaMemcpy3DPeerAsync(&peer, stream));
  show_device("second slice", (unsigned char*)box.ptr + 3 * box.pitch, 4);
}

void copies() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  plain_copies(stream);
  pitched_copies(stream);
}

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 5;
__device__ int* pointer_to_total;
__managed__ int shared_total = 100;
__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*operations[2])(int) = {twice, negated};

__global__ void add_weights() { atomicAdd(&total, weights[threadIdx.x]), atomicAdd(&shared_total, 1); }
__global__ void remember_total() { pointer_to_total = &total; }
__global__ void apply(int (*operation)(int)) { *pointer_to_total = operation(*pointer_to_total); }

void symbols() {
  int values[4] = {10, 20, 30, 40}, got = 0, not_a_symbol = 0;
  size_t size = 0;
  int* address = nullptr;
  SHOW(shared_total);
  add_weights<<<1, 4>>>();
  TRY(cudaMemcpyFromSymbol(&got, total, 4)), SHOW(got), SHOW(shared_total);
  TRY(cudaMemcpyToSymbol(weights, values, 8, 8));
  TRY(cudaMemcpyToSymbolAsync(total, values, 4));
  shared_total = 7;
  add_weights<<<1, 4>>>();
  TRY(cudaMemcpyFromSymbolAsync(&got, total, 4));
  TRY(cudaDeviceSynchronize()), SHOW(got), SHOW(shared_total);
  TRY(cudaMemcpyFromSymbol(&got, shared_total, 4)), SHOW(got);
  TRY(cudaMemcpyToSymbol(weights, values, 16, 4));
  TRY(cudaMemcpyToSymbol(not_a_symbol, values, 4));
  TRY(cudaMemcpyToSymbol(weights, values, 4, 0, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpyFromSymbol(values, weights, 4, 0, cudaMemcpyHostToDevice));
  TRY(cudaGetSymbolSize(&size, weights)), SHOW(size);
  TRY(cudaGetSymbolSize(&size, not_a_symbol));
  TRY(cudaGetSymbolAddress((void**)&address, not_a_symbol));
  TRY(cudaGetSymbolAddress((void**)&address, total));
  describe("symbol", address);
  iota<<<1, 1>>>(address, 21);
  TRY(cudaMemcpyToSymbol(weights, address, 4, 0, cudaMemcpyDeviceToDevice));
  TRY(cudaFree(address));

  int (*copied[2])(int);
  cudaMemcpyFromSymbol(copied, operations, sizeof copied);
  remember_total<<<1, 1>>>();
  for (const auto operation : copied) apply<<<1, 1>>>(operation);
  show_device("total", address, 1);
}
