__device__ int twice(int value);

__global__ void doubling(int *x) { *x = twice(*x); }

void launchDoubling(int *x) { doubling<<<1, 1>>>(x); }
