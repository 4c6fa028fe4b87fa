// Launches that reach their memory in every way. Each kernel leaves its answer in `out`.
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Matrix {
  int rows;
  float** row;
};

__constant__ float gains[2];
static __device__ float* bias;

__global__ void twice(float* out) { out[threadIdx.x] *= 2; }

template <int Column>
static __global__ void gather(const Matrix* m, float* out) {
  if (threadIdx.x < m->rows) out[threadIdx.x] = gains[1] * m->row[threadIdx.x][Column] + *bias;
}

struct Pair {
  const float* managed;
  char tag;
  const float* mapped;
};
__global__ void add(Pair pair, float* out) { *out = *pair.managed + *pair.mapped + pair.tag; }

__global__ void sample(cudaTextureObject_t image, cudaTextureObject_t line, cudaSurfaceObject_t volume, float* out) {
  out[0] = tex2D<float>(image, 0.5f, 0.75f);
  out[1] = tex2D<float>(image, 1.25f, 1.25f);
  out[2] = tex1Dfetch<uchar4>(line, 70000).z;
  out[3] = surf3Dread<int>(volume, 1 * sizeof(int), 0, 1);
}

template <typename T>
T* upload(const std::vector<T>& values) {
  T* device;
  cudaMalloc(&device, values.size() * sizeof(T));
  cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

template <typename T>
cudaResourceDesc array_of(std::vector<T> texels, cudaExtent size, unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaMalloc3DArray(&resource.res.array.array, &format, size, flags);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), size.width * sizeof(T), size.width, size.height);
  copy.dstArray = resource.res.array.array;
  copy.extent = make_cudaExtent(size.width, size.height, size.depth ? size.depth : 1);
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  return resource;
}

int main() {
  float* out = upload<float>({1, 2, 3, 4});
  upload(std::vector<char>(1 << 20));  // No launch reaches this.
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
  twice<<<1, 4, 0, stream>>>(out);
  twice<<<1, 4096>>>(out);  // Refused.
  twice<<<1, 4, 0, stream>>>(out);
  printf("refused: %d\n", cudaGetLastError() != cudaSuccess);

  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  twice<<<1, 4, 0, stream>>>(out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, stream);
  twice<<<1, 4, 0, stream>>>(out);
  cudaDeviceSynchronize();

  float* numbers = upload<float>({1, 2, 3, 4, 5, 6});
  const float host_gains[2] = {0, 10};
  const float* host_bias = numbers + 5;
  cudaMemcpyToSymbol(gains, host_gains, sizeof host_gains);
  cudaMemcpyToSymbol(bias, &host_bias, sizeof host_bias);
  gather<1><<<1, 32>>>(upload<Matrix>({{3, upload<float*>({numbers + 2, upload<float>({7, 8}), numbers})}}), out);
  cudaDeviceSynchronize();

  float *managed, *mapped;
  cudaMallocManaged(&managed, sizeof(float));
  cudaHostAlloc(&mapped, sizeof(float), cudaHostAllocMapped);
  *managed = 100;
  *mapped = 20;
  add<<<1, 1>>>({managed, 3, mapped}, out);

  cudaTextureObject_t image, line;
  cudaSurfaceObject_t volume;
  cudaResourceDesc resource = array_of<float>({1, 2, 4, 8}, make_cudaExtent(2, 2, 0));
  cudaTextureDesc sampling{{cudaAddressModeWrap, cudaAddressModeClamp}, cudaFilterModeLinear};
  sampling.normalizedCoords = 1;
  cudaCreateTextureObject(&image, &resource, &sampling, nullptr);
  resource = {cudaResourceTypeLinear};
  std::vector<uchar4> texels(70001);
  texels.back() = {5, 6, 7, 8};
  resource.res.linear = {upload(texels), cudaCreateChannelDesc<uchar4>(), texels.size() * sizeof(uchar4)};
  sampling = {};
  cudaCreateTextureObject(&line, &resource, &sampling, nullptr);
  resource = array_of<int>({10, 11, 12, 13, 14, 15, 16, 17}, make_cudaExtent(2, 2, 2), cudaArraySurfaceLoadStore);
  cudaCreateSurfaceObject(&volume, &resource);
  cudaDeviceSynchronize();
  sample<<<1, 1>>>(image, line, volume, out);

  float answers[4];
  cudaMemcpy(answers, out, sizeof answers, cudaMemcpyDeviceToHost);
  printf("%g %g %g %g\n", answers[0], answers[1], answers[2], answers[3]);
  if (FILE* log = fopen("runs.txt", "a")) fputs("x", log);
  return cudaGetLastError();
}
