// What a reset of a device ends and what it leaves, and calls that a capture refuses.
#include "pending.h"

WORKS(reset_leaves_stream_ordered_memory) {
  void *block = nullptr;
  OK(cudaMallocAsync(&block, BYTES, nullptr));
  OK(cudaDeviceReset());
  OK(cudaFree(block));
}

WORKS(reset_ends_a_registration) {
  alignas(4096) static char page[4096];
  OK(cudaHostRegister(page, sizeof page, 0));
  OK(cudaDeviceReset());
  OK(cudaHostRegister(page, sizeof page, 0));
}

WORKS(reset_ends_peer_access_to_the_device) {
  OK(cudaDeviceEnablePeerAccess(1, 0));
  OK(cudaSetDevice(1));
  OK(cudaDeviceReset());
  OK(cudaSetDevice(0));
  OK(cudaDeviceEnablePeerAccess(1, 0));
}

BUG(old_kind_of_callback_in_a_capture, "cudaStreamAddCallback: .*cannot be captured") {
  cudaStream_t stream = newStream();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (fixed) {
    OK(cudaLaunchHostFunc(stream, [](void * /*unused*/) {}, nullptr));
  } else {
    cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void *) {}, nullptr, 0);  // <-
  }
  OK(cudaStreamEndCapture(stream, &graph));
}

BUG(asking_the_legacy_stream_during_a_capture, "cudaStreamIsCapturing: ") {
  cudaStream_t stream = newStream(fixed ? cudaStreamNonBlocking : cudaStreamDefault);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaStreamIsCapturing(nullptr, &status);  // <-
  OK(cudaStreamEndCapture(stream, &graph));
}
