// The values that intrinsics compute, and the accesses that they make.
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuComplex.h>

#include "common.cuh"

namespace cg = cooperative_groups;

// The second warp is partial.
static __global__ void acrossLanes() {
  int lane = threadIdx.x % 32, lanes = threadIdx.x < 32 ? 32 : 8, alike;
  unsigned all = ~0u >> (32 - lanes), alternate = all & 0x55555555u << lane % 2;
  assert(__reduce_add_sync(all, lane) == lanes * (lanes - 1) / 2);
  assert(__reduce_min_sync(all, lane - 1) == -1 && __reduce_min_sync(all, lane - 1u) == 0);
  assert(__reduce_max_sync(all, lane - 1) == lanes - 2 && __reduce_max_sync(all, lane - 1u) == ~0u);
  assert(__reduce_or_sync(alternate, 1u << lane) == alternate);
  assert(__reduce_and_sync(all, ~(1u << lane)) == ~all && __reduce_xor_sync(all, 3u << lane) == (all ^ all << 1));
  assert(__match_any_sync(all, lane % 2) == alternate && __match_any_sync(all, 1ull * lane << 40) == 1u << lane);
  assert(__match_all_sync(all, 1.5, &alike) == all && alike);
  assert(__match_all_sync(all, lane == 3, &alike) == 0 && !alike);

  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int first = lane & ~7;
  assert(cg::reduce(tile, lane + .5, cg::plus<double>()) == 8 * first + 32);
  assert(cg::reduce(tile, lane, cg::less<int>()) == first && cg::reduce(tile, lane, cg::greater<int>()) == first + 7);
  assert(cg::reduce(tile, 2, [](int a, int b) { return a * b; }) == 256);
}

WORKS(intrinsics_across_lanes) {
  acrossLanes<<<1, 40>>>();
  OK(cudaDeviceSynchronize());
}

static __global__ void inGroups() {
  const cg::grid_group grid = cg::this_grid();
  const int rank = threadIdx.x, lane = rank % 32;
  assert(grid.size() == 2 * 256 && grid.thread_rank() == blockIdx.x * 256 + rank);

  const auto wide = cg::tiled_partition<128>(cg::this_thread_block());
  const auto narrow = cg::tiled_partition<4>(wide);
  assert(wide.meta_group_rank() == rank / 128 && narrow.meta_group_rank() == rank % 128 / 4 && narrow.meta_group_size() == 32);
  // Only one of the tiles takes part.
  if (rank >= 128) assert(cg::reduce(wide, rank, cg::plus<int>()) == 128 * 128 + 127 * 64);
  assert(cg::inclusive_scan(narrow, 2) == 2 * (rank % 4 + 1) && cg::exclusive_scan(narrow, 2) == 2 * (rank % 4));
  assert(narrow.ballot(rank % 2) == 0b1010 && narrow.match_any(rank / 2) == 3u << (rank & 2));

  __shared__ int first[256], second[256];
  first[rank] = rank, second[rank] = -1;
  __syncthreads();
  cg::memcpy_async(cg::this_thread_block(), second, first + 1, 201 * sizeof(int));
  cg::wait(cg::this_thread_block());
  assert(second[rank] == (rank < 201 ? rank + 1 : -1));

  if (lane % 3 != 0) return;
  const cg::coalesced_group thirds = cg::coalesced_threads();
  assert(thirds.size() == 11 && thirds.thread_rank() == lane / 3 && thirds.shfl(lane, 2) == 6);
  assert(thirds.shfl_down(lane, 1) == min(lane + 3, 30) && thirds.ballot(lane >= 27) == 0b11000000000);
  assert(cg::reduce(thirds, lane, cg::plus<int>()) == 165);
  const cg::coalesced_group side = cg::binary_partition(thirds, lane % 2), four = cg::tiled_partition(thirds, 4);
  assert(side.size() == 6 - lane % 2 && cg::reduce(side, lane, cg::greater<int>()) == (lane % 2 ? 27 : 30));
  assert(four.size() == (lane < 24 ? 4 : 3) && four.shfl(lane, 0) == lane / 12 * 12);
}

WORKS(groups_of_threads) {
  inGroups<<<2, 256>>>();
  OK(cudaDeviceSynchronize());
}

static __device__ bool near(double value, double want, double error) { return fabs(value - want) <= error * fabs(want); }

static __global__ void ofNumbers() {
  assert(__byte_perm(0x33221100, 0x77665544, 0xffff7250) == 0x77225500);
  assert(__dp4a(int(0xff020304), 0x05010101, 10) == 14 && __dp4a(0xff020304u, 0x05010101u, 10u) == 1294);
  assert(__dp4a(make_char4(-1, 2, 3, 4), make_char4(5, 1, 1, 1), 10) == 14);
  assert(__umul64hi(~0ull, ~0ull) == ~1ull && __mul64hi(-1, 1) == -1 && __brevll(6) == 3ull << 61);
  assert(__double2hiint(-2) == int(0xc0000000) && __double2loint(0.1) == int(0x9999999a));
  assert(__hiloint2double(0x3fb99999, int(0x9999999a)) == 0.1);
  assert(__float2int_rn(2.5f) == 2 && __float2int_rd(-0.5f) == -1 && __float2uint_rz(-3) == 0 && __float2int_rz(1e20f) == 0x7fffffff);
  assert(__fadd_ru(1, 0x1p-30f) > 1 && __fadd_rn(1, 0x1p-30f) == 1 && __ll2float_rd(-16777217) == -16777218 && __dsqrt_rd(2) < __dsqrt_ru(2));
  assert(__vsubss4(0x80017f05, 0x0102ff03) == 0x80ff7f02 && __vmaxu2(0xffff0001, 0x00020003) == 0xffff0003 && __vcmpeq4(0x0102, 0x0103) == ~0xffu);
  assert(__funnelshift_r(0x10, 1, 36) == 0x10000001 && __funnelshift_lc(7, 9, 40) == 7);

  float sine, cosine;
  sincospif(1001, &sine, &cosine);
  assert(sine == 0 && cosine == -1 && cospif(-.5f) == 0 && near(sinpi(-1.25), M_SQRT1_2, 1e-15));
  assert(erfinvf(0) == 0 && erfinvf(-1) == -INFINITY && isnan(erfinvf(1.5f)) && near(erfinvf(.5f), 0.47693628, 1e-7));
  for (double x = 0x1p-50; x < 1; x *= 2) {
    assert(near(erf(erfinv(-x)), -x, 1e-15) && near(erfc(erfinv(1 - x)), x, 1e-13));
  }

  cuComplex a = make_cuComplex(3, 4), product = cuCmulf(a, cuConjf(cuCaddf(a, make_cuComplex(1, 0))));
  assert(cuCabsf(a) == 5 && cuCrealf(product) == 28 && cuCimagf(product) == 4);
  cuDoubleComplex quotient = cuCdiv(make_cuDoubleComplex(0, 0x1p1001), make_cuDoubleComplex(0x1p1000, 0x1p1000));
  assert(cuCreal(quotient) == 1 && cuCimag(quotient) == 1);
}

WORKS(intrinsics_of_numbers) {
  ofNumbers<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
}

static __global__ void storeStreaming(float *x) { __stcs(x, 7); }
static __global__ void loadStreaming(float *x) { __stwt(x + 1, __ldcs(x) + __ldcg(x)); }

BUG(intrinsics_with_cache_hints, "race(.|\n)*at .*intrinsics.cu(.|\n)*at .*intrinsics.cu") {
  float *x = reinterpret_cast<float *>(onDevice());
  cudaStream_t a = newStream(), b = newStream();
  storeStreaming<<<1, 1, 0, a>>>(x);  // <-
  if (fixed) follow(b, a);
  loadStreaming<<<1, 1, 0, b>>>(x);  // <-
  CHECK(valueAt(x + 1) == 14);
}

static __global__ void claim(unsigned short *x, unsigned short value) { atomicCAS(x, 0, value); }

BUG(intrinsics_swap_16_bits, "race on 2 bytes") {
  unsigned short *x = reinterpret_cast<unsigned short *>(pinned());
  x[0] = x[1] = 0;
  claim<<<1, 1, 0, newStream()>>>(x, 7);
  claim<<<1, 1, 0, newStream()>>>(x, 9);
  x[1] = 1;
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7 || x[0] == 9);  // <-
}
