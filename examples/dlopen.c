/* Loads gpuprim at run time and multiplies two small matrices. It needs gpuprim.h, but no CUDA toolkit.
 *
 *   cc -I PREFIX/include dlopen.c -ldl -o example
 *   ./example PREFIX/lib/libgpuprim.so.0 [host]
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpuprim.h"

static void* library;
static gpuprim_error error;

static void check(gpuprim_status status) {
  if (status == GPUPRIM_OK) return;
  fprintf(stderr, "%s\n", error.message);
  exit(1);
}

/* Finds a function, gives it the header's type, and calls it. */
#define CALL(function, ...) check((__extension__(__typeof__(&function)) dlsym(library, #function))(__VA_ARGS__, &error))

static gpuprim_tensor new_matrix(gpuprim_queue* queue, int64_t rows, int64_t columns, const float* values) {
  gpuprim_tensor matrix = {.dtype = GPUPRIM_DTYPE_F32, .rank = 2, .shape = {rows, columns}};
  const uint64_t bytes = rows * columns * sizeof(float);
  CALL(gpuprim_allocate, queue, GPUPRIM_MEMORY_DEVICE, bytes, &matrix.address);
  if (values != NULL) CALL(gpuprim_upload, queue, matrix.address, values, bytes);
  return matrix;
}

int main(int argc, char** argv) {
  library = dlopen(argc > 1 ? argv[1] : "libgpuprim.so.0", RTLD_NOW);
  if (library == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }

  gpuprim_queue_args queue_args = {.struct_size = sizeof(queue_args)};
  queue_args.device = argc > 2 && strcmp(argv[2], "host") == 0 ? GPUPRIM_DEVICE_HOST : 0;
  gpuprim_queue* queue = NULL;
  CALL(gpuprim_queue_create, &queue_args, &queue);

  const float a[] = {1, 2, 3, 4, 5, 6};
  const float b[] = {7, 8, 9, 10, 11, 12};
  gpuprim_gemm_args gemm = {.struct_size = sizeof(gemm)};
  gemm.a = new_matrix(queue, 2, 3, a);
  gemm.b = new_matrix(queue, 3, 2, b);
  gemm.d = new_matrix(queue, 2, 2, NULL);
  CALL(gpuprim_gemm, queue, &gemm);

  float d[4];
  CALL(gpuprim_download, queue, d, gemm.d.address, sizeof(d));
  printf("%g %g\n%g %g\n", d[0], d[1], d[2], d[3]);

  CALL(gpuprim_free, queue, gemm.a.address);
  CALL(gpuprim_free, queue, gemm.b.address);
  CALL(gpuprim_free, queue, gemm.d.address);
  CALL(gpuprim_queue_destroy, queue);
  return dlclose(library);
}
