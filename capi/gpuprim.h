/* gpuprim: GPU primitives behind a stable C ABI. docs/c-api.md has the rules that all calls share.
 *
 * - A call that can fail returns a status, 0 for success, and describes a failure in `error`, which may be NULL.
 * - A refused call has written nothing.
 * - Start an args struct from all zeros, set `struct_size` to its sizeof, then set what you need.
 * - Any thread may make any call, and finds its current CUDA context unchanged afterwards.
 */
#ifndef GPUPRIM_H
#define GPUPRIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Version ---- */

#define GPUPRIM_VERSION_MAJOR 0
#define GPUPRIM_VERSION_MINOR 1
#define GPUPRIM_VERSION_PATCH 0

/* The loaded library's version, as major * 1000000 + minor * 1000 + patch. */
uint32_t gpuprim_version(void);

/* ---- Errors ---- */

typedef int32_t gpuprim_status;

#define GPUPRIM_OK 0
#define GPUPRIM_ERROR_INVALID_ARGUMENT 1
#define GPUPRIM_ERROR_UNSUPPORTED 2 /* A valid request that this version, build or device cannot serve. */
#define GPUPRIM_ERROR_NO_DRIVER 3
#define GPUPRIM_ERROR_DRIVER_TOO_OLD 4
#define GPUPRIM_ERROR_NO_DEVICE 5
#define GPUPRIM_ERROR_OUT_OF_MEMORY 6
#define GPUPRIM_ERROR_FORKED 7 /* CUDA was initialised before this process was forked. */
#define GPUPRIM_ERROR_CUDA 8
#define GPUPRIM_ERROR_INTERNAL 9

/* Faults are found while queued work runs. The next call that uses the queue returns the fault, once, and does
 * nothing else. */
#define GPUPRIM_FAULT_INDEX_OUT_OF_RANGE 101
#define GPUPRIM_FAULT_BAD_OFFSETS 102
#define GPUPRIM_FAULT_BAD_LENGTH 103
#define GPUPRIM_FAULT_OUTPUT_TOO_SMALL 104
#define GPUPRIM_FAULT_BARRIER_TIMEOUT 105

/* Written only when a call fails. */
typedef struct gpuprim_error {
  gpuprim_status status;
  int32_t cuda_error; /* CUDA's own code, or 0. */
  char message[504];  /* Zero-terminated. */
} gpuprim_error;

/* The constant's name, such as "GPUPRIM_ERROR_NO_DRIVER". Static, and never NULL. */
const char* gpuprim_status_name(gpuprim_status status);

/* ---- Tensors ---- */

typedef int32_t gpuprim_dtype;

#define GPUPRIM_DTYPE_NONE 0 /* Marks an optional tensor that is left out; the whole view is then zero. */
#define GPUPRIM_DTYPE_U8 1
#define GPUPRIM_DTYPE_I8 2
#define GPUPRIM_DTYPE_U16 3
#define GPUPRIM_DTYPE_I16 4
#define GPUPRIM_DTYPE_U32 5
#define GPUPRIM_DTYPE_I32 6
#define GPUPRIM_DTYPE_U64 7
#define GPUPRIM_DTYPE_I64 8
#define GPUPRIM_DTYPE_F16 9
#define GPUPRIM_DTYPE_BF16 10
#define GPUPRIM_DTYPE_F32 11
#define GPUPRIM_DTYPE_F64 12

/* A short name, such as "bf16". Static, and never NULL. */
const char* gpuprim_dtype_name(gpuprim_dtype dtype);
/* Bytes per element, or 0 for an unknown dtype. */
uint32_t gpuprim_dtype_size(gpuprim_dtype dtype);

#define GPUPRIM_MAX_RANK 8
#define GPUPRIM_TENSOR_STRIDED 1 /* `strides` is given. Otherwise the view is row-major and `strides` is zero. */

/* A view of memory that the caller owns. This struct never grows. Entries past `rank` are not read. */
typedef struct gpuprim_tensor {
  uint64_t address; /* Of the first element, aligned to the element size. May be 0 if there are no elements. */
  gpuprim_dtype dtype;
  int32_t rank;
  uint64_t flags;
  int64_t shape[GPUPRIM_MAX_RANK];
  int64_t strides[GPUPRIM_MAX_RANK]; /* In elements, never negative. 0 broadcasts, on inputs only. */
} gpuprim_tensor;

/* Fills `tensor` from a DLPack `DLTensor`. Booleans become u8. The view owns nothing. */
gpuprim_status gpuprim_tensor_from_dlpack(const void* dl_tensor, gpuprim_tensor* tensor, gpuprim_error* error);

/* ---- Devices ---- */

#define GPUPRIM_DEVICE_HOST (-1) /* The plain CPU back end. GPUs are numbered from 0, as CUDA numbers them. */

/* Set `struct_size` before the call. What does not apply to the host back end is 0 there. */
typedef struct gpuprim_device_info {
  uint32_t struct_size;
  int32_t compute_capability; /* major * 10 + minor */
  int32_t multiprocessors;
  int32_t shared_bytes_per_block;
  int32_t driver_version;  /* The newest CUDA that the driver runs, as major * 1000 + minor * 10. */
  int32_t toolkit_version; /* The CUDA that built the library, likewise. */
  uint64_t memory_bytes;
  uint64_t l2_bytes;
  char name[256];
} gpuprim_device_info;

/* Fails, saying why, when there is no usable driver or no GPU. */
gpuprim_status gpuprim_device_count(int32_t* count, gpuprim_error* error);
gpuprim_status gpuprim_device_get_info(int32_t device, gpuprim_device_info* info, gpuprim_error* error);

/* ---- Queues ---- */

/* A device, a stream, and the scratch memory for work on that stream. Work runs in the order it was queued. */
typedef struct gpuprim_queue gpuprim_queue;

#define GPUPRIM_QUEUE_BORROW_STREAM 1      /* Use `stream`, which must outlive the queue. 0 is the default stream. */
#define GPUPRIM_QUEUE_UNCHECKED_POINTERS 2 /* Trust that addresses are usable and that tensors fit their memory. */

typedef struct gpuprim_queue_args {
  uint32_t struct_size;
  uint32_t flags;
  uint64_t stream; /* A CUstream or cudaStream_t of `device`. */
  int32_t device;
  uint32_t reserved;
} gpuprim_queue_args;

/* NULL `args` gives a queue on GPU 0 with a stream of its own. */
gpuprim_status gpuprim_queue_create(const gpuprim_queue_args* args, gpuprim_queue** queue, gpuprim_error* error);
/* Waits for the queue's work. Its buffers, events and graphs stay valid. NULL is ignored. Refused, leaving the queue
 * alive, only while the owner of a borrowed stream is capturing it. */
gpuprim_status gpuprim_queue_destroy(gpuprim_queue* queue, gpuprim_error* error);
/* Waits for the queue's work, then reports any fault. */
gpuprim_status gpuprim_queue_synchronize(gpuprim_queue* queue, gpuprim_error* error);
/* The queue's CUstream, for the caller's own kernels; 0 on the host back end. */
gpuprim_status gpuprim_queue_get_stream(gpuprim_queue* queue, uint64_t* stream, gpuprim_error* error);

/* ---- Tuning. Option names, their values and the text of plans may change in any version. ---- */

/* Set `struct_size` before the call. */
typedef struct gpuprim_option_info {
  uint32_t struct_size;
  uint32_t reserved;
  char name[64];    /* "gemm.tile"; options that apply to every operation have no dot. */
  char values[256]; /* Choices separated by commas, or an integer range such as "2..8". */
  char description[256];
} gpuprim_option_info;

#define GPUPRIM_PLAN_CAPACITY 512 /* Bytes that hold any plan. */

uint32_t gpuprim_option_count(void);
gpuprim_status gpuprim_option_get_info(uint32_t index, gpuprim_option_info* info, gpuprim_error* error);
/* Forces a choice for later calls on this queue. The value "auto" hands it back to the planner. */
gpuprim_status gpuprim_queue_set_option(gpuprim_queue* queue, const char* name, const char* value,
                                        gpuprim_error* error);
/* How the queue's last operation ran, as zero-terminated `name=value` pairs separated by spaces. */
gpuprim_status gpuprim_queue_get_plan(gpuprim_queue* queue, char* text, size_t capacity, gpuprim_error* error);

/* ---- Memory. Tensors may equally live in memory from any other CUDA allocator. ---- */

#define GPUPRIM_MEMORY_DEVICE 0
#define GPUPRIM_MEMORY_PINNED 1 /* Host memory that the GPU can address too. */

/* Uninitialised, and aligned to 256 bytes. 0 bytes give address 0. */
gpuprim_status gpuprim_allocate(gpuprim_queue* queue, int32_t kind, uint64_t bytes, uint64_t* address,
                                gpuprim_error* error);
/* Waits for the queue's work, then frees. Any queue of the same device will do. Address 0 is ignored. */
gpuprim_status gpuprim_free(gpuprim_queue* queue, uint64_t address, gpuprim_error* error);
gpuprim_status gpuprim_memory_info(gpuprim_queue* queue, uint64_t* free_bytes, uint64_t* total_bytes,
                                   gpuprim_error* error);

/* Queued like an operation, on device or pinned memory. */
gpuprim_status gpuprim_copy(gpuprim_queue* queue, uint64_t destination, uint64_t source, uint64_t bytes,
                            gpuprim_error* error);
gpuprim_status gpuprim_fill(gpuprim_queue* queue, uint64_t destination, uint8_t value, uint64_t bytes,
                            gpuprim_error* error);

/* From and to ordinary host memory, after the queue's earlier work. They return when the copy is done, so they cannot
 * be captured. */
gpuprim_status gpuprim_upload(gpuprim_queue* queue, uint64_t destination, const void* source, uint64_t bytes,
                              gpuprim_error* error);
gpuprim_status gpuprim_download(gpuprim_queue* queue, void* destination, uint64_t source, uint64_t bytes,
                                gpuprim_error* error);

/* ---- Events ---- */

/* A point in a queue's work, for timing and for ordering queues. Not for use during capture. */
typedef struct gpuprim_event gpuprim_event;

gpuprim_status gpuprim_event_create(gpuprim_queue* queue, gpuprim_event** event, gpuprim_error* error);
void gpuprim_event_destroy(gpuprim_event* event);
gpuprim_status gpuprim_event_record(gpuprim_queue* queue, gpuprim_event* event, gpuprim_error* error);
/* Later work on `queue` starts after the event. The host does not wait. */
gpuprim_status gpuprim_queue_wait_event(gpuprim_queue* queue, gpuprim_event* event, gpuprim_error* error);
gpuprim_status gpuprim_event_synchronize(gpuprim_event* event, gpuprim_error* error);
/* Waits for both events. */
gpuprim_status gpuprim_event_elapsed(gpuprim_event* start, gpuprim_event* end, double* microseconds,
                                     gpuprim_error* error);

/* ---- Graphs. Operations also work inside a capture that the owner of a borrowed stream began. ---- */

/* Recorded work, with scratch memory of its own. It may outlive its queue, but not the tensors that it uses. */
typedef struct gpuprim_graph gpuprim_graph;

/* Until the capture ends, on any thread, work on the queue is checked and recorded instead of run. */
gpuprim_status gpuprim_capture_begin(gpuprim_queue* queue, gpuprim_error* error);
gpuprim_status gpuprim_capture_end(gpuprim_queue* queue, gpuprim_graph** graph, gpuprim_error* error);
/* On any queue of the same device. Launches of one graph run one after another. */
gpuprim_status gpuprim_graph_launch(gpuprim_queue* queue, gpuprim_graph* graph, gpuprim_error* error);
/* Launches already queued still finish. */
void gpuprim_graph_destroy(gpuprim_graph* graph);

/* ---- GEMM: D = alpha * A * B + beta * C. See docs/gemm.md. ---- */

#define GPUPRIM_GEMM_ALPHA_GIVEN 1 /* Use `alpha`. Otherwise alpha is 1 and the field is 0. */

typedef struct gpuprim_gemm_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor a; /* M x K, bf16 or f16. Not read when alpha is 0. */
  gpuprim_tensor b; /* K x N, of A's dtype. Not read when alpha is 0. */
  gpuprim_tensor c; /* M x N, of D's dtype. Optional and not read when beta is 0. May be the same view as D. */
  gpuprim_tensor d; /* M x N, bf16, f16 or f32. */
  float alpha;
  float beta;
} gpuprim_gemm_args;

gpuprim_status gpuprim_gemm(gpuprim_queue* queue, const gpuprim_gemm_args* args, gpuprim_error* error);

#ifdef __cplusplus
}
#endif

#endif /* GPUPRIM_H */
