// Measures what the machine can do on all its cores.
//
//   machine                 prints 32-bit multiply-adds a millisecond
//   machine READ WRITTEN    prints the milliseconds to stream so many bytes in and out, with the better kind of store
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined __AVX512F__
typedef __m512 Vector;
#define STREAM _mm512_stream_ps
#else
typedef __m256 Vector;
#define STREAM _mm256_stream_ps
#endif

enum { CHAINS = 12, ROUNDS = 2000000, RUNS = 21, HUGE_PAGE = 2 << 20, LANES = sizeof(Vector) / sizeof(float) };
static volatile float sink = 0.5f;

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
  qsort(times, RUNS, sizeof *times, by_value);
  return times[RUNS / 2];
}

static double multiply_add(void) {
  double start = omp_get_wtime();
#pragma omp parallel
  {
    Vector chains[CHAINS], factor = sink + (Vector){0};
    for (int i = 0; i < CHAINS; i++) chains[i] = factor + (float)i;
    for (int round = 0; round < ROUNDS; round++)
      for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * factor + factor;
    for (int i = 1; i < CHAINS; i++) chains[0] += chains[i];
    if (chains[0][0] < 0) sink = 0;
  }
  return (omp_get_wtime() - start) * 1e3;
}

static Vector *vectors(size_t count) {
  size_t bytes = (count * sizeof(Vector) / HUGE_PAGE + 1) * HUGE_PAGE;
  Vector *memory = aligned_alloc(HUGE_PAGE, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memset(memory, 0, bytes);
}

// Reads the two halves of `in` side by side, and spreads the stores evenly among the loads.
static double move(const Vector *in, size_t reads, Vector *out, size_t writes, int streams) {
  memset(out, 0, writes * sizeof *out);
  double start = omp_get_wtime();
#pragma omp parallel
  {
    size_t threads = omp_get_num_threads(), pairs = reads / 2 / threads, stores = writes / threads;
    const Vector *from = in + omp_get_thread_num() * pairs;
    Vector sum = {0}, *to = out + omp_get_thread_num() * stores;
    size_t steps = pairs > stores ? pairs : stores, loads_due = 0, stores_due = 0;
    for (size_t step = 0; step < steps; step++) {
      if ((loads_due += pairs) >= steps) loads_due -= steps, sum += from[0] + from[reads / 2], from++;
      if ((stores_due += stores) < steps) continue;
      if (streams) STREAM((float *)to, sum);
      else *to = sum;
      stores_due -= steps, to++;
    }
    _mm_sfence();
    if (sum[0] < 0) sink = 0;
  }
  return (omp_get_wtime() - start) * 1e3;
}

int main(int argc, char **argv) {
  double times[2][RUNS];
  if (argc < 3) {
    for (int run = 0; run < RUNS; run++) times[0][run] = multiply_add();
    return printf("%f\n", (double)omp_get_max_threads() * ROUNDS * CHAINS * LANES / median(times[0])) < 0;
  }
  size_t reads = atol(argv[1]) / sizeof(Vector), writes = atol(argv[2]) / sizeof(Vector);
  Vector *in = vectors(reads), *out = vectors(writes);
  for (int streams = 0; streams < 2; streams++)
    for (int run = 0; run < RUNS; run++) times[streams][run] = move(in, reads, out, writes, streams);
  double plain = median(times[0]), streamed = median(times[1]);
  return printf("%f\n", plain < streamed ? plain : streamed) < 0;
}
