// `sort KEYS ROUNDS` prints the seconds that Thrust takes to sort so many random keys.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  std::vector<unsigned> keys(atoi(argv[1])), sorted(keys.size());
  std::generate(keys.begin(), keys.end(), std::mt19937());
  const int rounds = atoi(argv[2]);
  std::chrono::duration<double> spent{};
  for (int i = 0; i < rounds; i++) {
    thrust::device_vector<unsigned> onDevice(keys);
    const auto start = std::chrono::steady_clock::now();
    thrust::sort(onDevice.begin(), onDevice.end());
    spent += std::chrono::steady_clock::now() - start;
    thrust::copy(onDevice.begin(), onDevice.end(), sorted.begin());
  }
  std::sort(keys.begin(), keys.end());
  printf("%.3f\n", spent.count() / rounds);
  return sorted != keys;
}
