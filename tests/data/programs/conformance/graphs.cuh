#pragma once

#include "show.cuh"

void show_shape(cudaGraph_t graph) {
  size_t nodes = 0, roots = 0, edges = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphGetRootNodes(graph, nullptr, &roots);
  cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
  std::printf("%zu nodes, %zu roots, %zu edges\n", nodes, roots, edges);
}

void bad_captures(cudaStream_t a, cudaStream_t b, cudaEvent_t event, int* number) {
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  TRY(cudaStreamEndCapture(a, &graph));
  TRY(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  const auto spoil = [&](const char* name, auto mistake) {
    cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
    report(name, mistake());
    cudaGetLastError();
    cudaStreamIsCapturing(a, &status);
    SHOW(status);
    LAUNCH(append_digit<<<1, 1, 0, a>>>(number, 1));
    TRY(cudaStreamEndCapture(a, &graph));
  };
  void* memory;
  spoil("begin again", [&] { return cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal); });
  spoil("synchronize the stream", [&] { return cudaStreamSynchronize(a); });
  spoil("query the stream", [&] { return cudaStreamQuery(a); });
  spoil("synchronize the device", [&] { return cudaDeviceSynchronize(); });
  spoil("allocate", [&] { return cudaMalloc(&memory, 4); });
  spoil("use the default stream", [&] { return cudaMemcpy(number, &status, 4, cudaMemcpyHostToDevice); });
  spoil("wait for a captured event", [&] { return cudaEventRecord(event, a), cudaEventSynchronize(event); });
  spoil("leave a branch unjoined", [&] {
    cudaEventRecord(event, a);
    cudaStreamWaitEvent(b, event);
    return cudaMemsetAsync(number, 0, 4, b);
  });
  TRY(cudaDeviceSynchronize());
}

void capture() {
  int *number = zeros<int>(2), *result;
  cudaMallocHost(&result, 8);
  cudaStream_t a, b;
  cudaEvent_t fork, join;
  cudaStreamCreate(&a), cudaStreamCreate(&b), cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCaptureStatus status;
  for (int digit = 1; digit <= 2; ++digit) {
    TRY(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    append_digit<<<1, 1, 0, a>>>(number, digit);
    TRY(cudaEventRecord(fork, a));
    TRY(cudaStreamWaitEvent(b, fork));
    TRY(cudaStreamIsCapturing(b, &status)), SHOW(status);
    TRY(cudaMemsetAsync(number + 1, digit, 1, b));
    append_digit<<<1, 1, 0, a>>>(number, 7);
    cudaEventRecord(join, b), cudaStreamWaitEvent(a, join);
    TRY(cudaMemcpyAsync(result, number, 8, cudaMemcpyDeviceToHost, a));
    TRY(cudaLaunchHostFunc(a, [](void* at) { ((int*)at)[1] += 100; }, result));
    size_t dependencies = 0;
    TRY(cudaStreamGetCaptureInfo(a, &status, nullptr, nullptr, nullptr, nullptr, &dependencies)), SHOW(status), SHOW(dependencies);
    TRY(cudaStreamEndCapture(a, &graph));
    TRY(cudaStreamIsCapturing(b, &status)), SHOW(status);
    show_shape(graph);
    show_device("before it runs", number, 2);
    cudaGraphExecUpdateResultInfo update;
    if (digit == 1)
      TRY(cudaGraphInstantiate(&ready, graph));
    else
      TRY(cudaGraphExecUpdate(ready, graph, &update)), SHOW(update.result);
    TRY(cudaGraphDestroy(graph));
    TRY(cudaGraphUpload(ready, b));
    TRY(cudaGraphLaunch(ready, b));
    TRY(cudaGraphLaunch(ready, b));
    cudaStreamSynchronize(b);
    SHOW(result[0]), SHOW(result[1]);
  }
  TRY(cudaGraphExecDestroy(ready));
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  TRY(cudaThreadExchangeStreamCaptureMode(&mode)), SHOW(mode);
  TRY(cudaThreadExchangeStreamCaptureMode(&mode)), SHOW(mode);
  bad_captures(a, b, fork, number);
}

void graphs() {
  int *number = zeros<int>(4), digit = 1, *result;
  cudaMallocHost(&result, 16);
  cudaGraph_t graph, clone, outer;
  cudaGraphNode_t set, first, second, empty, copy, rest, host, child;
  TRY(cudaGraphCreate(&graph, 1));
  TRY(cudaGraphCreate(&graph, 0));
  const cudaMemsetParams fill = {number, 0, 9, 4, 4, 1};
  void* arguments[] = {&number, &digit};
  cudaKernelNodeParams kernel = {(void*)append_digit, 1, 1, 0, arguments}, found;
  TRY(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &kernel));
  digit = 2;
  TRY(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
  TRY(cudaGraphAddKernelNode(&first, graph, &set, 1, &kernel));
  TRY(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  TRY(cudaGraphAddEmptyNode(&empty, graph, &second, 1));
  TRY(cudaGraphAddEmptyNode(&host, graph, nullptr, 1));
  TRY(cudaGraphAddMemcpyNode1D(&copy, graph, &empty, 1, result, number, 4, cudaMemcpyDeviceToHost));
  cudaMemcpy3DParms box = {};
  box.srcPtr = make_cudaPitchedPtr(number + 1, 12, 12, 1), box.dstPtr = make_cudaPitchedPtr(result + 1, 12, 12, 1);
  box.extent = make_cudaExtent(12, 1, 1), box.kind = cudaMemcpyDeviceToHost;
  TRY(cudaGraphAddMemcpyNode(&rest, graph, &set, 1, &box));
  const cudaHostNodeParams sum = {[](void* at) { ((int*)at)[0] += 1000 * ((int*)at)[3]; }, result};
  const cudaGraphNode_t both[] = {copy, rest};
  TRY(cudaGraphAddHostNode(&host, graph, both, 2, &sum));
  show_shape(graph);
  cudaGraphNodeType type;
  for (const cudaGraphNode_t node : {set, first, empty, copy, host}) TRY(cudaGraphNodeGetType(node, &type)), SHOW(type);
  TRY(cudaGraphKernelNodeGetParams(first, &found)), SHOW(*(int*)found.kernelParams[1]), SHOW(found.func == kernel.func);
  TRY(cudaGraphKernelNodeGetParams(set, &found));

  cudaGraphExec_t ready;
  const auto run = [&] { TRY(cudaGraphLaunch(ready, 0)), cudaDeviceSynchronize(), SHOW(result[0]); };
  TRY(cudaGraphInstantiateWithFlags(&ready, graph, 0)), run();
  digit = 3;
  TRY(cudaGraphKernelNodeSetParams(second, &kernel)), run();
  digit = 4;
  TRY(cudaGraphExecKernelNodeSetParams(ready, first, &kernel)), run();
  TRY(cudaGraphClone(&clone, graph));
  cudaGraphCreate(&outer, 0);
  TRY(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, clone));
  show_shape(outer);
  cudaGraphExecUpdateResultInfo update;
  TRY(cudaGraphExecUpdate(ready, outer, &update)), SHOW(update.result);
  TRY(cudaGraphInstantiate(&ready, outer)), run();
  TRY(cudaGraphAddDependencies(graph, &host, &set, nullptr, 1));
  TRY(cudaGraphInstantiate(&ready, graph));
  TRY(cudaGraphLaunch(nullptr, 0));
}
