-- Written to the documented schema of `nsys export --type sqlite`; the times are made up.
-- Process 5 has the global id 83886080. Stream 7 is the default stream, 13 is blocking, 14 is non-blocking.
CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'cudaMemcpyAsync_v3020'), (2, 'cudaLaunchKernel_v7000'), (3, 'scale(float*)'),
  (4, 'scale'), (5, 'cudaMemsetAsync_v3020'), (6, 'cudaEventRecord_v3020'), (7, 'cudaStreamWaitEvent_v3020'), (8, 'step');

CREATE TABLE TARGET_INFO_GPU(id, cuDevice, name, smCount, maxWarpsPerSm, maxBlocksPerSm, maxRegistersPerSm, maxShmemPerSm);
INSERT INTO TARGET_INFO_GPU VALUES (0, 0, 'Example GPU', 132, 64, 32, 65536, 233472);
CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO(nullStreamId, processId, deviceId, contextId);
INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (7, 5, 0, 1);
CREATE TABLE TARGET_INFO_CUDA_STREAM(streamId, processId, contextId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 5, 1, 0, 3), (13, 5, 1, 0, 1), (14, 5, 1, 0, 2);

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 1000000, 83886085, 1, 1), (1001000, 1005000, 83886085, 2, 2),
  (1006000, 1009000, 83886085, 3, 2), (1010000, 1013000, 83886085, 4, 5), (1014000, 1015000, 83886085, 5, 6),
  (1016000, 1017000, 83886085, 6, 7), (1018000, 1020000, 83886085, 7, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT(deviceId, contextId, streamId, correlationId, globalPid, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 1, 13, 5, 83886080, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION(start, end, deviceId, streamId, correlationId, globalPid, syncType, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (1016000, 1017000, 0, 14, 6, 83886080, 2, 1);

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName, shortName,
  registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1010000, 2010000, 0, 13, 2, 83886080, 3, 4, 16, 8, 1, 1, 256, 1, 1, 0, 0),
  (2012000, 3012000, 0, 7, 3, 83886080, 3, 4, 16, 8, 1, 1, 256, 1, 1, 0, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (5000, 1000000, 0, 13, 1, 83886080, 8388608, 1, 0, 2),
  (3020000, 3040000, 0, 14, 7, 83886080, 1048576, 2, 2, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET(start, end, deviceId, streamId, correlationId, globalPid, value, bytes);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (3014000, 3016000, 0, 13, 4, 83886080, 0, 4096);

CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid, textId);
INSERT INTO NVTX_EVENTS VALUES (0, 1020000, 59, NULL, 83886085, 8), (500, NULL, 34, 'a mark', 83886085, NULL);
