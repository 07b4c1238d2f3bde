/* Prints the devices that a queue can be made on. */
#include <gpuprim.h>
#include <stdio.h>

int main(void) {
  gpuprim_error error;
  int32_t gpus = 0;
  if (gpuprim_device_count(&gpus, &error) != GPUPRIM_OK) printf("No GPU: %s\n", error.message);

  for (int32_t device = GPUPRIM_DEVICE_HOST; device < gpus; ++device) {
    gpuprim_device_info info = {.struct_size = sizeof(info)};
    if (gpuprim_device_get_info(device, &info, &error) != GPUPRIM_OK) {
      fprintf(stderr, "%s\n", error.message);
      return 1;
    }
    printf("%d: %s\n", device, info.name);
  }
  return 0;
}
