// Accesses that a compiler, or a library that it did not compile, would keep from the checker.
#include <fcntl.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "common.cuh"

BUG(field_of_a_local, "race on 4 bytes of pageable host memory") {
  struct Job {
    int id, result;
  } job{1, 0};
  OK(cudaLaunchHostFunc(0, [](void *job) { static_cast<Job *>(job)->result = 7; }, &job));  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(job.result == 7);  // <-
  OK(cudaDeviceSynchronize());
}

BUG(element_of_a_local, "race on 4 bytes") {
  int local[N], *x = onDevice();
  fill<<<1, N>>>(x, 7);
  OK(cudaHostRegister(local, BYTES, 0));
  OK(cudaMemcpyAsync(local, x, BYTES, cudaMemcpyDeviceToHost));  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(local[3] == 7);  // <-
  OK(cudaDeviceSynchronize());
  OK(cudaHostUnregister(local));
}

// Returns memory that a kernel is filling with 7, unless the case is fixed.
static int *beingFilled() {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);
  if (fixed) OK(cudaDeviceSynchronize());
  return x;
}

// Keeps a copy from being optimised away.
static void use(const void *data) { asm volatile("" : : "r"(data) : "memory"); }

BUG(long_constant_copy, "race on 256 bytes") {
  int *x = beingFilled();
  use(std::vector<int>(x, x + N).data());
}

BUG(short_constant_copy, "race on 24 bytes") {
  int to[6];
  __builtin_memcpy(to, beingFilled(), sizeof to);
  use(to);
}

BUG(constant_fill, "race on 24 bytes") { std::fill_n(reinterpret_cast<char *>(beingFilled()), 24, char(1)); }

BUG(constant_comparison, "race on 8 bytes") {
  const int sevens[] = {7, 7};
  CHECK(std::equal(sevens, sevens + 2, beingFilled()));
}

BUG(string_assignment, "race on 64 bytes") {
  std::string text;
  use(text.assign(reinterpret_cast<char *>(beingFilled()), 64).data());
}

BUG(string_copy_of_a_fixed_size, "race on 64 bytes") { strncpy(reinterpret_cast<char *>(beingFilled()), "text", 64); }

BUG(zeroing, "race on 64 bytes") { bzero(beingFilled(), 64); }

BUG(read_at_a_large_offset, "race on 64 bytes") { CHECK(pread64(open("/dev/zero", O_RDONLY), beingFilled(), 64, 0) == 64); }

BUG(send_on_a_socket, "race on 64 bytes") {
  int pair[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && send(pair[0], beingFilled(), 64, 0) == 64);
}

__global__ void paint(uchar3 *pixel) { *pixel = make_uchar3(1, 2, 3); }

BUG(store_of_three_bytes, "race on 1 byte") {
  uchar3 *pixel = reinterpret_cast<uchar3 *>(pinned());
  paint<<<1, 1>>>(pixel);  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(pixel->x == 1);  // <-
}

BUG(load_of_ten_bytes, "race on 1[06] bytes") {
  volatile long double copy = *reinterpret_cast<long double *>(beingFilled());
  (void)copy;
}

BUG(store_of_a_wide_vector, "race on 32 bytes") {
  typedef int Wide __attribute__((vector_size(32)));
  *reinterpret_cast<Wide *>(beingFilled()) = Wide{1, 2, 3, 4, 5, 6, 7, 8};
}

template <int Length>
struct Ints {
  int values[Length];
};

template <int Length>
__attribute__((noinline)) int last(Ints<Length> ints) {
  use(&ints);
  return ints.values[Length - 1];
}

BUG(small_struct_by_value, "race on (8|12) bytes") {
  CHECK(last(*reinterpret_cast<Ints<3> *>(beingFilled())) == 7);  // <-
}

BUG(large_struct_by_value, "race on 40 bytes") {
  std::string needsCleanUp(100, ' ');
  CHECK(last(*reinterpret_cast<Ints<10> *>(beingFilled())) == 7);  // <-
}

BUG(end_of_a_local, "race on 4 bytes of pageable host memory") {
  {
    int job = 7;
    OK(cudaLaunchHostFunc(0, [](void *job) { CHECK(*static_cast<int *>(job) == 7); }, &job));  // <-
    if (fixed) OK(cudaDeviceSynchronize());
  }  // <-
  OK(cudaDeviceSynchronize());
}

__attribute__((noinline)) static void checkLater(int job) {
  OK(cudaLaunchHostFunc(0, [](void *job) { CHECK(*static_cast<int *>(job) == 7); }, &job));
  if (fixed) OK(cudaDeviceSynchronize());
}

BUG(end_of_a_parameter, "race on 4 bytes of pageable host memory") {
  checkLater(7);
  OK(cudaDeviceSynchronize());
}

WORKS(end_of_a_relaxed_counter) {
  {
    std::atomic<int> done{0};
    OK(cudaLaunchHostFunc(0, [](void *n) { static_cast<std::atomic<int> *>(n)->fetch_add(1, std::memory_order_relaxed); }, &done));
    while (!done.load()) continue;
  }
  OK(cudaDeviceSynchronize());
}

BUG(first_call_from_another_thread, "thread t1") {
  std::thread([] { CHECK(*beingFilled() == 7); }).join();
}

BUG(reallocation, "race on 4 bytes of pageable host memory") {
  void *block = malloc(BYTES);
  OK(cudaLaunchHostFunc(0, [](void *block) { *static_cast<int *>(block) = 7; }, block));  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(*static_cast<int *>(realloc(block, 100 * BYTES)) == 7);  // <-
}

BUG(deletion_of_an_aligned_object, "race on 4 bytes of pageable host memory") {
  struct alignas(128) Line {
    int value;
  } *line = new Line;
  OK(cudaLaunchHostFunc(0, [](void *line) { static_cast<Line *>(line)->value = 7; }, line));  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  delete line;  // <-
}

template <class T, class Function>
__global__ void apply(T *result, double x, Function function) {
  volatile auto unused = function(x, result);
  (void)unused;
}

// Has a kernel call a function of 6.5 that gives a result through a pointer.
template <class T, class Function>
static void expectResult(T expected, Function function) {
  T *result = reinterpret_cast<T *>(pinned());
  apply<<<1, 1>>>(result, 6.5, function);
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(fabs(*result - expected) < 1e-4);
}

BUG(result_of_sincosf, "race on 4 bytes") {
  expectResult(0.21512f, [](float x, float *sine) { return sincosf(x, sine, sine + 1), 0; });
}

BUG(result_of_sincos, "race on 8 bytes") {
  expectResult(0.97659, [](double x, double *cosine) { return sincos(x, cosine + 1, cosine), 0; });
}

BUG(result_of_frexpf, "race on 4 bytes") {
  expectResult(3, [](float x, int *exponent) { return frexpf(x, exponent); });
}

BUG(result_of_modf, "race on 8 bytes") {
  expectResult(6.0, [](double x, double *whole) { return modf(x, whole); });
}

BUG(result_of_remquo, "race on 4 bytes") {
  expectResult(3, [](float x, int *quotient) { return std::remquo(x, 2.f, quotient); });
}
