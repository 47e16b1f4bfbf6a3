// `sort KEYS ROUNDS` prints the seconds of processor time that Thrust takes to sort so many random keys.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <random>
#include <vector>

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  std::vector<unsigned> keys(atoi(argv[1])), sorted(keys.size());
  std::generate(keys.begin(), keys.end(), std::mt19937());
  const int rounds = atoi(argv[2]);
  clock_t spent = 0;
  for (int i = 0; i < rounds; i++) {
    thrust::device_vector<unsigned> onDevice(keys);
    const clock_t start = clock();
    thrust::sort(onDevice.begin(), onDevice.end());
    spent += clock() - start;
    thrust::copy(onDevice.begin(), onDevice.end(), sorted.begin());
  }
  std::sort(keys.begin(), keys.end());
  printf("%.3f\n", double(spent) / CLOCKS_PER_SEC / rounds);
  return sorted != keys;
}
