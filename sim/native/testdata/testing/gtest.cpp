// Tests that know nothing of the listener. testing_test.go says which must fail.
#include <cuda_runtime.h>
#include <gtest/gtest.h>
#include <streamsim.h>

namespace {

void reuseSourceTooEarly() {
  int *host = nullptr;
  int *device = nullptr;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaMallocHost(&host, sizeof *host);
  cudaMalloc(&device, sizeof *device);
  cudaMemcpyAsync(device, host, sizeof *host, cudaMemcpyHostToDevice, stream);
  *host = 1;
}

void expectABadDevice() {
  streamsimBeginExpected("misuse");
  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  EXPECT_EQ(streamsimEndExpected(), 1);
}

class Repeated : public testing::TestWithParam<int> {};

}  // namespace

TEST(Errors, Expected) { expectABadDevice(); }
TEST(Errors, ExpectedAgain) { expectABadDevice(); }

TEST(Errors, OfAnotherKind) {
  const streamsim::Expected scope("misuse");
  cudaSetDevice(99);
  reuseSourceTooEarly();
}

TEST(Errors, ThatNeverComes) { const streamsim::Expected scope("misuse"); }

TEST(Upload, SourceReusedTooEarly) { reuseSourceTooEarly(); }

TEST(Upload, Innocent) {
  const int before = streamsimCountFindings();
  cudaDeviceSynchronize();
  EXPECT_EQ(before, 3);
  EXPECT_EQ(streamsimCountFindings(), before);
}

TEST_P(Repeated, Races) { reuseSourceTooEarly(); }
INSTANTIATE_TEST_SUITE_P(Twice, Repeated, testing::Values(0, 1));
