// Each block has a square of the picture: it paints it, or
// launches a grid of 2 by 2 blocks for its quarters.
__global__ void refine(float* image, int left, int top, int side,
                       int leaf, int adaptive) {
  left += blockIdx.x * side, top += blockIdx.y * side;
  float from_rim = hypotf(left + side / 2 - 58,
                          top + side / 2 - 70) - 44.5f;
  bool near_rim = fabsf(from_rim) < 0.71f * side;
  if (side > leaf && (near_rim || !adaptive)) {
    if (threadIdx.x == 0)
      refine<<<dim3(2, 2), 64>>>(image, left, top, side / 2,
                                 leaf, adaptive);
    return;
  }
  for (int i = threadIdx.x; i < side * side; i += 64)
    image[(top + i / side) * 128 + left + i % side] = from_rim;
}
