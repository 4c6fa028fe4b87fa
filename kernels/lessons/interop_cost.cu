// Copying:  launch, cudaMemcpy to the host, glTexSubImage2D.
// Interop:  cudaGraphicsGLRegisterBuffer, once. Then
//           map, launch, unmap, glTexSubImage2D from the buffer.
__global__ void test_card(uchar4* pixels, int size) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int width = 16 * size, height = 9 * size;
  pixels[y * width + x] = make_uchar4(256 * x / width,
      256 * y / height, (x / size + y / size) % 2 * 200, 255);
}
