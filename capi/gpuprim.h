/* gpuprim: GPU primitives behind a stable C ABI. docs/c-api.md has the rules that all calls share.
 *
 * - A call that can fail returns a status, 0 for success, and describes a failure in `error`, which may be NULL.
 * - A call refused for its arguments has written nothing.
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
#define GPUPRIM_FAULT_BARRIER_MISMATCH 106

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

/* A number that keeps 64-bit integers exact. All zeros is 0. */
typedef struct gpuprim_scalar {
  gpuprim_dtype dtype; /* i64 or u64 to use `integer` (u64 by its bits), f64 to use `real`. The other field is 0. */
  uint32_t reserved;
  int64_t integer;
  double real;
} gpuprim_scalar;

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
/* Waits for the launches already queued. */
void gpuprim_graph_destroy(gpuprim_graph* graph);

/* ---- Operations. They return once the work is queued.
 *
 * An optional `length` is one i64 in the queue's memory, read when the work runs. It stands in for the size of the
 * leading axis and is at most that size; what lies beyond it is neither used nor written. ---- */

/* ---- GEMM: D = activation(alpha * A * B + beta * C + bias). See docs/gemm.md.
 *
 * For a batch, A, B, C and D all get one more leading axis. ---- */

#define GPUPRIM_GEMM_ALPHA_GIVEN 1 /* Use `alpha`. Otherwise alpha is 1 and the field is 0. */

#define GPUPRIM_ACTIVATION_NONE 0
#define GPUPRIM_ACTIVATION_RELU 1
#define GPUPRIM_ACTIVATION_GELU 2 /* The exact form, x * Phi(x). */
#define GPUPRIM_ACTIVATION_SILU 3

typedef struct gpuprim_gemm_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor a; /* M x K, bf16, f16 or f32. Not read when alpha is 0. */
  gpuprim_tensor b; /* K x N, of A's dtype. Not read when alpha is 0. */
  gpuprim_tensor c; /* M x N, of D's dtype. Optional and not read when beta is 0. May be the same view as D. */
  gpuprim_tensor d; /* M x N, bf16, f16 or f32. */
  float alpha;
  float beta;
  int32_t activation;
  uint32_t reserved;
  gpuprim_tensor bias;          /* Optional: N elements, of D's dtype or f32, added to every row. */
  gpuprim_tensor length;        /* Optional: of M. */
  gpuprim_tensor group_offsets; /* Optional: G + 1 of 32- or 64-bit integers. B is then G x K x N, and B[g] multiplies
                                   the rows [offsets[g], offsets[g + 1]) of A. The bias may then be G x N. */
} gpuprim_gemm_args;

gpuprim_status gpuprim_gemm(gpuprim_queue* queue, const gpuprim_gemm_args* args, gpuprim_error* error);

/* ---- Compaction: keeps the selected items, in order. See docs/compaction.md. ---- */

#define GPUPRIM_SELECT_FLAGS 0 /* `keys` holds one byte per item; any non-zero byte selects. */
#define GPUPRIM_SELECT_BITS 1  /* `keys` holds one bit per item, the lowest bit of each byte first. */
#define GPUPRIM_SELECT_EQUAL 2 /* key == comparand, and so on. */
#define GPUPRIM_SELECT_NOT_EQUAL 3
#define GPUPRIM_SELECT_LESS 4
#define GPUPRIM_SELECT_LESS_EQUAL 5
#define GPUPRIM_SELECT_GREATER 6
#define GPUPRIM_SELECT_GREATER_EQUAL 7
#define GPUPRIM_SELECT_IN_RANGE 8 /* comparand <= key <= upper */
#define GPUPRIM_SELECT_ANY_BITS 9 /* (key & comparand) != 0, for integer keys. */

#define GPUPRIM_COMPACT_INVERT 1   /* Keep what is not selected. */
#define GPUPRIM_COMPACT_APPEND 2   /* Write after the `count` items already there, and add to it. */
#define GPUPRIM_COMPACT_TRUNCATE 4 /* An output that is too small is no fault. */

typedef struct gpuprim_compact_args {
  uint32_t struct_size;
  uint32_t flags;
  int32_t select;
  uint32_t reserved;
  gpuprim_tensor keys;        /* Rank 1. */
  gpuprim_tensor values;      /* Optional: one item per index of its leading axis. May be the same view as `keys`. */
  gpuprim_tensor length;      /* Optional. */
  gpuprim_tensor out_indices; /* Optional: rank 1, of 32- or 64-bit integers. Its size is its capacity. */
  gpuprim_tensor out_values;  /* Given exactly when `values` is. Its leading size is its capacity. */
  gpuprim_tensor count;       /* One i64. Gets the true count, even if that exceeds the capacity. */
  int64_t bit_offset;         /* For GPUPRIM_SELECT_BITS: the bit of item 0. */
  int64_t bit_count;          /* For GPUPRIM_SELECT_BITS: the number of items. */
  int64_t index_base;         /* Added to every index written. */
  gpuprim_scalar comparand;   /* Exact against integer keys; rounded to the dtype of floating-point keys. */
  gpuprim_scalar upper;
} gpuprim_compact_args;

gpuprim_status gpuprim_compact(gpuprim_queue* queue, const gpuprim_compact_args* args, gpuprim_error* error);

/* ---- Partition: groups indices by key, stably. See docs/compaction.md. ---- */

typedef struct gpuprim_partition_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor keys;        /* Rank 1, integers. Negative keys are dropped; keys past the last bucket are a fault. */
  gpuprim_tensor length;      /* Optional. */
  gpuprim_tensor out_indices; /* As many 32- or 64-bit integers as there are keys. */
  gpuprim_tensor out_offsets; /* Buckets + 1 of 32- or 64-bit integers. Bucket b is [offsets[b], offsets[b + 1]). */
} gpuprim_partition_args;

gpuprim_status gpuprim_partition(gpuprim_queue* queue, const gpuprim_partition_args* args, gpuprim_error* error);

/* ---- Scan: running sums. See docs/compaction.md. ---- */

#define GPUPRIM_SCAN_EXCLUSIVE 1 /* Item i gets the sum of the items before it. Otherwise it is included. */

typedef struct gpuprim_scan_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor input;  /* Rank 1, of 32- or 64-bit integers. */
  gpuprim_tensor output; /* May start at `input`. An exclusive scan may have one more element, for the total. */
} gpuprim_scan_args;

gpuprim_status gpuprim_scan(gpuprim_queue* queue, const gpuprim_scan_args* args, gpuprim_error* error);

/* ---- Grid barriers for the caller's own kernels, with <gpuprim/grid_barrier.cuh>. See docs/barrier.md. ---- */

typedef struct gpuprim_barrier gpuprim_barrier;

typedef struct gpuprim_barrier_args {
  uint32_t struct_size;
  uint32_t flags;
  int32_t blocks;                /* How many blocks meet at it. */
  int32_t memory;                /* GPUPRIM_MEMORY_*: where its state lives. */
  uint64_t timeout_microseconds; /* 0 is the default of 30 s. */
} gpuprim_barrier_args;

#define GPUPRIM_BARRIER_CUKERNEL 1 /* `function` is a CUkernel, which can be loaded with no context current. */

typedef struct gpuprim_barrier_launch_args {
  uint32_t struct_size;
  uint32_t flags;
  uint64_t function; /* A CUfunction of the queue's context. */
  uint32_t grid[3];  /* In the last two of each, 0 means 1. */
  uint32_t block[3];
  uint64_t shared_bytes; /* Dynamic shared memory. */
} gpuprim_barrier_launch_args;

/* `queue` reports the barrier's timeouts. */
gpuprim_status gpuprim_barrier_create(gpuprim_queue* queue, const gpuprim_barrier_args* args, gpuprim_barrier** barrier,
                                      gpuprim_error* error);
/* Waits for the queue's work, then frees. Any queue of the same device will do. A NULL barrier is ignored. */
gpuprim_status gpuprim_barrier_destroy(gpuprim_queue* queue, gpuprim_barrier* barrier, gpuprim_error* error);
/* The 8-byte value to pass to a kernel. */
gpuprim_status gpuprim_barrier_get_handle(gpuprim_barrier* barrier, uint64_t* handle, gpuprim_error* error);
/* Queues what makes the barrier usable again after a timeout. */
gpuprim_status gpuprim_barrier_reset(gpuprim_queue* queue, gpuprim_barrier* barrier, gpuprim_error* error);
/* The most blocks of this kernel that can be resident at once. `grid` is not read. */
gpuprim_status gpuprim_barrier_max_blocks(gpuprim_queue* queue, const gpuprim_barrier_launch_args* args,
                                          int32_t* blocks, gpuprim_error* error);
/* Launches so that all blocks are resident. `parameters` holds the kernel's parameters, laid out as a C struct. */
gpuprim_status gpuprim_barrier_launch(gpuprim_queue* queue, const gpuprim_barrier_launch_args* args,
                                      const void* parameters, size_t parameter_bytes, gpuprim_error* error);

/* ---- Reductions. See docs/reductions.md. ---- */

#define GPUPRIM_OP_SUM 1
#define GPUPRIM_OP_PRODUCT 2
#define GPUPRIM_OP_MIN 3
#define GPUPRIM_OP_MAX 4
#define GPUPRIM_OP_ARGMIN 5 /* `output` gets the index and the optional `second` the value. */
#define GPUPRIM_OP_ARGMAX 6
#define GPUPRIM_OP_MEAN 7
#define GPUPRIM_OP_VARIANCE 8
#define GPUPRIM_OP_SUM_OF_SQUARES 9
#define GPUPRIM_OP_COUNT_NONZERO 10
#define GPUPRIM_OP_LOGSUMEXP 11
#define GPUPRIM_OP_MIN_MAX 12       /* `output` gets the minimum and `second` the maximum. */
#define GPUPRIM_OP_MEAN_VARIANCE 13 /* `output` gets the mean and `second` the variance. */

#define GPUPRIM_REDUCE_SKIP_NAN 1   /* Leave NaNs out instead of propagating them. */
#define GPUPRIM_REDUCE_ACCUMULATE 2 /* Combine the result with what the outputs hold. */

typedef struct gpuprim_reduce_args {
  uint32_t struct_size;
  uint32_t flags;
  int32_t op;
  uint32_t axes; /* Bit i reduces axis i; 0 reduces them all. */
  gpuprim_tensor input;
  gpuprim_tensor length; /* Optional. */
  gpuprim_tensor output; /* The input's shape, with the reduced axes left out or of size 1. */
  gpuprim_tensor second; /* Of the same shape, for operators with two results. */
  double correction;     /* A variance divides by the count minus this. */
} gpuprim_reduce_args;

gpuprim_status gpuprim_reduce(gpuprim_queue* queue, const gpuprim_reduce_args* args, gpuprim_error* error);

typedef struct gpuprim_segmented_reduce_args {
  uint32_t struct_size;
  uint32_t flags; /* GPUPRIM_REDUCE_* */
  int32_t op;
  uint32_t reserved;
  gpuprim_tensor input;   /* Rank 1. */
  gpuprim_tensor offsets; /* Segments + 1 of 32- or 64-bit integers. Segment s is [offsets[s], offsets[s + 1]). */
  gpuprim_tensor output;  /* One element per segment. */
  gpuprim_tensor second;
  double correction;
} gpuprim_segmented_reduce_args;

gpuprim_status gpuprim_segmented_reduce(gpuprim_queue* queue, const gpuprim_segmented_reduce_args* args,
                                        gpuprim_error* error);

#define GPUPRIM_MAX_WEIGHTS 4

/* anchor = max x, sum = sum of base^(x - anchor), weighted_sums[j] = sum of weights[j] * base^(x - anchor). */
typedef struct gpuprim_rescaled_reduce_args {
  uint32_t struct_size;
  uint32_t flags; /* GPUPRIM_REDUCE_* */
  uint32_t axes;  /* As for gpuprim_reduce. */
  uint32_t reserved;
  gpuprim_tensor x;
  gpuprim_tensor weights[GPUPRIM_MAX_WEIGHTS]; /* Optional, of x's shape. */
  gpuprim_tensor length;                       /* Optional. */
  gpuprim_tensor anchor;
  gpuprim_tensor sum;                                /* Optional. */
  gpuprim_tensor weighted_sums[GPUPRIM_MAX_WEIGHTS]; /* One for each weight given. */
  double base;                                       /* Above 1; 0 means e. */
} gpuprim_rescaled_reduce_args;

gpuprim_status gpuprim_rescaled_reduce(gpuprim_queue* queue, const gpuprim_rescaled_reduce_args* args,
                                       gpuprim_error* error);

#define GPUPRIM_SOFTMAX_LOG 1
#define GPUPRIM_SOFTMAX_SCALE_GIVEN 2 /* Multiply the input by `scale`. Otherwise that field is 0. */
#define GPUPRIM_SOFTMAX_ZERO_MASKED 4 /* A row of nothing but -inf gives probabilities of 0, not NaN. */

typedef struct gpuprim_softmax_args {
  uint32_t struct_size;
  uint32_t flags;
  uint32_t axes; /* Bit i alone is set for axis i; 0 means the last axis. */
  uint32_t reserved;
  gpuprim_tensor input;
  gpuprim_tensor length; /* Optional. */
  gpuprim_tensor output; /* Of the input's shape. May be the same view. */
  double scale;
} gpuprim_softmax_args;

gpuprim_status gpuprim_softmax(gpuprim_queue* queue, const gpuprim_softmax_args* args, gpuprim_error* error);

/* ---- Moving data. A row is all that lies under one index of the leading axis. See docs/moving-data.md. ---- */

/* rows[i] = table[indices[i]] */
typedef struct gpuprim_gather_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor table;
  gpuprim_tensor indices; /* Rank 1, of 32- or 64-bit integers. A negative one skips its row. */
  gpuprim_tensor length;  /* Optional: of `indices`. */
  gpuprim_tensor rows;
} gpuprim_gather_args;

gpuprim_status gpuprim_gather(gpuprim_queue* queue, const gpuprim_gather_args* args, gpuprim_error* error);

#define GPUPRIM_SCATTER_UNIQUE 1 /* Promises that no index occurs twice. Otherwise the last one wins, whole. */

/* table[indices[i]] = rows[i] */
typedef struct gpuprim_scatter_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor rows;
  gpuprim_tensor indices; /* As for gpuprim_gather. */
  gpuprim_tensor length;  /* Optional: of `indices`. */
  gpuprim_tensor table;
} gpuprim_scatter_args;

gpuprim_status gpuprim_scatter(gpuprim_queue* queue, const gpuprim_scatter_args* args, gpuprim_error* error);

/* destination[i] = source[origin + i], or 0 where that lies outside the source. */
typedef struct gpuprim_tile_copy_args {
  uint32_t struct_size;
  uint32_t flags;
  gpuprim_tensor source;      /* Rank up to 5. Transpose it by swapping its shape and strides. */
  gpuprim_tensor destination; /* Of the same rank and dtype. Its shape is the window's. */
  int64_t origin[GPUPRIM_MAX_RANK];
} gpuprim_tile_copy_args;

gpuprim_status gpuprim_tile_copy(gpuprim_queue* queue, const gpuprim_tile_copy_args* args, gpuprim_error* error);

#ifdef __cplusplus
}
#endif

#endif /* GPUPRIM_H */
