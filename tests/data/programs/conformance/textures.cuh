#pragma once

#include "show.cuh"

cudaArray_t make_array(cudaExtent extent, unsigned flags) {
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  TRY(cudaMalloc3DArray(&array, &format, extent, flags));
  float values[64];
  for (int i = 0; i < 64; ++i) values[i] = i + 1;
  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(extent.width, extent.height ? extent.height : 1, extent.depth ? extent.depth : 1);
  copy.srcPtr = make_cudaPitchedPtr(values, extent.width * 4, extent.width, copy.extent.height);
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  TRY(cudaMemcpy3D(&copy));
  return array;
}

void arrays() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>(), three = {32, 32, 32, 0, cudaChannelFormatKindFloat};
  const cudaChannelFormatDesc uneven = {8, 16, 0, 0, cudaChannelFormatKindUnsigned};
  cudaArray_t a = make_array(make_cudaExtent(4, 3, 0), 0), b;
  TRY(cudaMallocArray(&b, &three, 4, 3));
  TRY(cudaMallocArray(&b, &uneven, 4, 3));
  TRY(cudaMallocArray(&b, &format, 0, 3));
  TRY(cudaMallocArray(&b, &format, 1 << 20, 3));
  TRY(cudaMalloc3DArray(&b, &format, make_cudaExtent(4, 0, 2)));
  TRY(cudaMalloc3DArray(&b, &format, make_cudaExtent(4, 4, 5), cudaArrayCubemap));
  TRY(cudaMallocArray(&b, &format, 4, 3));
  cudaChannelFormatDesc found;
  cudaExtent extent;
  unsigned flags;
  TRY(cudaArrayGetInfo(&found, &extent, &flags, b)), SHOW(extent.width), SHOW(extent.height), SHOW(extent.depth);
  TRY(cudaGetChannelDesc(&found, b)), SHOW(found.x), SHOW(found.y), SHOW(found.f);

  float host[12] = {-1, -2, -3, -4, -5, -6}, back[12] = {};
  TRY(cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 16, 3));
  TRY(cudaMemcpy2DToArray(b, 4, 1, host, 8, 8, 2, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArrayAsync(b, 12, 0, host + 5, 4, 4, 1, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(b, 12, 0, host, 8, 8, 1, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(b, 0, 2, host, 8, 8, 2, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(b, 0, 0, host, 8, 8, 1, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy2DFromArray(back, 16, b, 0, 0, 16, 3, cudaMemcpyDeviceToHost));
  show_device("b", back, 12);
  TRY(cudaMemcpyToArray(a, 8, 0, host, 24, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyToArrayAsync(a, 0, 2, host, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyToArray(a, 0, 2, host, 24, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyFromArray(back, a, 0, 0, 48, cudaMemcpyDeviceToHost));
  show_device("a", back, 12);
  TRY(cudaMemcpyArrayToArray(b, 0, 0, a, 0, 1, 16));
  TRY(cudaMemcpy2DFromArrayAsync(back, 8, b, 4, 0, 8, 2, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpyFromArrayAsync(back + 4, b, 0, 2, 8, cudaMemcpyDeviceToHost));
  show_device("parts of b", back, 6);
  TRY(cudaFreeArray(b));
  TRY(cudaFreeArray(nullptr));
}

enum Lookup { fetch, one, two, three, layered, bytes };
__global__ void look_up(cudaTextureObject_t texture, Lookup how, float scale, float* out) {
  const float t = (threadIdx.x - 1.25f) * scale;
  out[threadIdx.x] = how == fetch     ? tex1Dfetch<float>(texture, int(threadIdx.x * scale) - 1)
                     : how == one     ? tex1D<float>(texture, t)
                     : how == two     ? tex2D<float>(texture, t, t)
                     : how == three   ? tex3D<float>(texture, t, 1.25f, t)
                     : how == layered ? tex2DLayered<float>(texture, t, 0.5f, threadIdx.x % 2)
                                      : tex1Dfetch<uchar4>(texture, threadIdx.x).y;
}
__global__ void double_in_place(cudaSurfaceObject_t surface) {
  surf2Dwrite(2 * surf2Dread<float>(surface, 4 * threadIdx.x, threadIdx.y), surface, 4 * threadIdx.x, threadIdx.y);
}

void sample(const char* name, const cudaResourceDesc& resource, const cudaTextureDesc& settings, Lookup how, float scale = 1) {
  static float* const out = zeros<float>(8);
  cudaTextureObject_t texture = 0;
  report(name, cudaCreateTextureObject(&texture, &resource, &settings, nullptr));
  if (cudaGetLastError() != cudaSuccess) return;
  look_up<<<1, 8>>>(texture, how, scale, out);
  show_device("  samples", out, 8);
  cudaResourceDesc same;
  cudaTextureDesc same_settings;
  cudaGetTextureObjectResourceDesc(&same, texture);
  cudaGetTextureObjectTextureDesc(&same_settings, texture);
  std::printf("  resource %d, filter %d\n", same.resType, same_settings.filterMode);
  cudaDestroyTextureObject(texture);
}

cudaResourceDesc of_array(cudaArray_t array) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

void textures() {
  const cudaTextureDesc point = {}, linear = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  cudaTextureDesc mixed = {{cudaAddressModeWrap, cudaAddressModeBorder}}, scaled = {};
  mixed.normalizedCoords = 1;
  scaled.readMode = cudaReadModeNormalizedFloat;
  const cudaResourceDesc image = of_array(make_array(make_cudaExtent(4, 4, 0), cudaArraySurfaceLoadStore));
  sample("point", image, point, two);
  sample("linear", image, linear, two);
  sample("wrap and border", image, mixed, two, 0.25f);
  sample("floats read as normalised", image, scaled, two);
  sample("row", of_array(make_array(make_cudaExtent(4, 0, 0), 0)), linear, one);
  sample("volume", of_array(make_array(make_cudaExtent(4, 2, 4), 0)), linear, three);
  sample("layers", of_array(make_array(make_cudaExtent(4, 2, 2), cudaArrayLayered)), point, layered);

  std::vector<float> values(100003);
  for (size_t i = 0; i < values.size(); ++i) values[i] = i + 1;
  float* memory = zeros<float>(values.size());
  cudaMemcpy(memory, values.data(), values.size() * 4, cudaMemcpyHostToDevice);
  cudaResourceDesc plain = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D};
  plain.res.linear = {memory, cudaCreateChannelDesc<float>(), values.size() * 4};
  sample("long buffer", plain, point, fetch, 20000);
  plain.res.linear = {memory + 128, cudaCreateChannelDesc<float>(), 20};
  sample("part of a buffer", plain, point, fetch);
  plain.res.linear.devPtr = memory + 1;
  sample("misaligned buffer", plain, point, fetch);
  plain.res.linear = {memory + 1024, cudaCreateChannelDesc<uchar4>(), 32};
  sample("bytes", plain, point, bytes);
  pitched.res.pitch2D = {memory, cudaCreateChannelDesc<float>(), 5, 4, 64};
  sample("pitched", pitched, linear, two);
  pitched.res.pitch2D.desc = cudaCreateChannelDesc<int>();
  sample("filtered integers", pitched, linear, two);
  pitched.res.pitch2D.pitchInBytes = 20;
  sample("misaligned pitch", pitched, point, two);

  cudaSurfaceObject_t surface;
  cudaResourceDesc same;
  TRY(cudaCreateSurfaceObject(&surface, &plain));
  TRY(cudaCreateSurfaceObject(&surface, &image));
  TRY(cudaGetSurfaceObjectResourceDesc(&same, surface)), SHOW(same.res.array.array == image.res.array.array);
  double_in_place<<<1, dim3(4, 2)>>>(surface);
  sample("doubled", image, point, two);
  TRY(cudaDestroySurfaceObject(surface));
  TRY(cudaDestroyTextureObject(0));
}
