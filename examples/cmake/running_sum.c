/* Prints the running sum of four numbers, computed on GPU 0, or on the host back end if there is no GPU. */
#include <gpuprim.h>
#include <stdio.h>
#include <stdlib.h>

static gpuprim_error error;

static void check(gpuprim_status status) {
  if (status == GPUPRIM_OK) return;
  fprintf(stderr, "%s\n", error.message);
  exit(1);
}

int main(void) {
  gpuprim_queue_args queue_args = {.struct_size = sizeof(queue_args)};
  int32_t gpus = 0;
  if (gpuprim_device_count(&gpus, &error) != GPUPRIM_OK) {
    printf("Using the host back end: %s\n", error.message);
    queue_args.device = GPUPRIM_DEVICE_HOST;
  }
  gpuprim_queue* queue = NULL;
  check(gpuprim_queue_create(&queue_args, &queue, &error));

  int32_t numbers[] = {1, 2, 3, 4};
  gpuprim_tensor vector = {.dtype = GPUPRIM_DTYPE_I32, .rank = 1, .shape = {4}};
  check(gpuprim_allocate(queue, GPUPRIM_MEMORY_DEVICE, sizeof(numbers), &vector.address, &error));
  check(gpuprim_upload(queue, vector.address, numbers, sizeof(numbers), &error));

  const gpuprim_scan_args scan = {.struct_size = sizeof(scan), .input = vector, .output = vector};
  check(gpuprim_scan(queue, &scan, &error));
  check(gpuprim_download(queue, numbers, vector.address, sizeof(numbers), &error));
  printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3]);

  check(gpuprim_free(queue, vector.address, &error));
  check(gpuprim_queue_destroy(queue, &error));
  return 0;
}
