"""The declarations of gpuprim.h. Generated: run `bindings/python/lint --fix` instead of editing."""

# ruff: noqa: N801
# fmt: off
import ctypes as c
from typing import Any

GPUPRIM_VERSION_MAJOR = 0
GPUPRIM_VERSION_MINOR = 1
GPUPRIM_VERSION_PATCH = 0
GPUPRIM_OK = 0
GPUPRIM_ERROR_INVALID_ARGUMENT = 1
GPUPRIM_ERROR_UNSUPPORTED = 2
GPUPRIM_ERROR_NO_DRIVER = 3
GPUPRIM_ERROR_DRIVER_TOO_OLD = 4
GPUPRIM_ERROR_NO_DEVICE = 5
GPUPRIM_ERROR_OUT_OF_MEMORY = 6
GPUPRIM_ERROR_FORKED = 7
GPUPRIM_ERROR_CUDA = 8
GPUPRIM_ERROR_INTERNAL = 9
GPUPRIM_FAULT_INDEX_OUT_OF_RANGE = 101
GPUPRIM_FAULT_BAD_OFFSETS = 102
GPUPRIM_FAULT_BAD_LENGTH = 103
GPUPRIM_FAULT_OUTPUT_TOO_SMALL = 104
GPUPRIM_FAULT_BARRIER_TIMEOUT = 105
GPUPRIM_FAULT_BARRIER_MISMATCH = 106
GPUPRIM_DTYPE_NONE = 0
GPUPRIM_DTYPE_U8 = 1
GPUPRIM_DTYPE_I8 = 2
GPUPRIM_DTYPE_U16 = 3
GPUPRIM_DTYPE_I16 = 4
GPUPRIM_DTYPE_U32 = 5
GPUPRIM_DTYPE_I32 = 6
GPUPRIM_DTYPE_U64 = 7
GPUPRIM_DTYPE_I64 = 8
GPUPRIM_DTYPE_F16 = 9
GPUPRIM_DTYPE_BF16 = 10
GPUPRIM_DTYPE_F32 = 11
GPUPRIM_DTYPE_F64 = 12
GPUPRIM_MAX_RANK = 8
GPUPRIM_TENSOR_STRIDED = 1
GPUPRIM_DEVICE_HOST = -1
GPUPRIM_QUEUE_BORROW_STREAM = 1
GPUPRIM_QUEUE_UNCHECKED_POINTERS = 2
GPUPRIM_PLAN_CAPACITY = 512
GPUPRIM_MEMORY_DEVICE = 0
GPUPRIM_MEMORY_PINNED = 1
GPUPRIM_GEMM_ALPHA_GIVEN = 1
GPUPRIM_ACTIVATION_NONE = 0
GPUPRIM_ACTIVATION_RELU = 1
GPUPRIM_ACTIVATION_GELU = 2
GPUPRIM_ACTIVATION_SILU = 3
GPUPRIM_SELECT_FLAGS = 0
GPUPRIM_SELECT_BITS = 1
GPUPRIM_SELECT_EQUAL = 2
GPUPRIM_SELECT_NOT_EQUAL = 3
GPUPRIM_SELECT_LESS = 4
GPUPRIM_SELECT_LESS_EQUAL = 5
GPUPRIM_SELECT_GREATER = 6
GPUPRIM_SELECT_GREATER_EQUAL = 7
GPUPRIM_SELECT_IN_RANGE = 8
GPUPRIM_SELECT_ANY_BITS = 9
GPUPRIM_COMPACT_INVERT = 1
GPUPRIM_COMPACT_APPEND = 2
GPUPRIM_COMPACT_TRUNCATE = 4
GPUPRIM_SCAN_EXCLUSIVE = 1
GPUPRIM_BARRIER_CUKERNEL = 1
GPUPRIM_OP_SUM = 1
GPUPRIM_OP_PRODUCT = 2
GPUPRIM_OP_MIN = 3
GPUPRIM_OP_MAX = 4
GPUPRIM_OP_ARGMIN = 5
GPUPRIM_OP_ARGMAX = 6
GPUPRIM_OP_MEAN = 7
GPUPRIM_OP_VARIANCE = 8
GPUPRIM_OP_SUM_OF_SQUARES = 9
GPUPRIM_OP_COUNT_NONZERO = 10
GPUPRIM_OP_LOGSUMEXP = 11
GPUPRIM_OP_MIN_MAX = 12
GPUPRIM_OP_MEAN_VARIANCE = 13
GPUPRIM_REDUCE_SKIP_NAN = 1
GPUPRIM_REDUCE_ACCUMULATE = 2
GPUPRIM_MAX_WEIGHTS = 4
GPUPRIM_SOFTMAX_LOG = 1
GPUPRIM_SOFTMAX_SCALE_GIVEN = 2
GPUPRIM_SOFTMAX_ZERO_MASKED = 4
GPUPRIM_SCATTER_UNIQUE = 1

gpuprim_status = c.c_int32
gpuprim_dtype = c.c_int32

class gpuprim_error(c.Structure):
    _fields_ = (
        ("status", gpuprim_status),
        ("cuda_error", c.c_int32),
        ("message", c.c_char * 504),
    )

class gpuprim_tensor(c.Structure):
    _fields_ = (
        ("address", c.c_uint64),
        ("dtype", gpuprim_dtype),
        ("rank", c.c_int32),
        ("flags", c.c_uint64),
        ("shape", c.c_int64 * 8),
        ("strides", c.c_int64 * 8),
    )

class gpuprim_scalar(c.Structure):
    _fields_ = (
        ("dtype", gpuprim_dtype),
        ("reserved", c.c_uint32),
        ("integer", c.c_int64),
        ("real", c.c_double),
    )

class gpuprim_device_info(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("compute_capability", c.c_int32),
        ("multiprocessors", c.c_int32),
        ("shared_bytes_per_block", c.c_int32),
        ("driver_version", c.c_int32),
        ("toolkit_version", c.c_int32),
        ("memory_bytes", c.c_uint64),
        ("l2_bytes", c.c_uint64),
        ("name", c.c_char * 256),
    )

class gpuprim_queue(c.Structure):
    pass

class gpuprim_queue_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("stream", c.c_uint64),
        ("device", c.c_int32),
        ("reserved", c.c_uint32),
    )

class gpuprim_option_info(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("reserved", c.c_uint32),
        ("name", c.c_char * 64),
        ("values", c.c_char * 256),
        ("description", c.c_char * 256),
    )

class gpuprim_event(c.Structure):
    pass

class gpuprim_graph(c.Structure):
    pass

class gpuprim_gemm_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("a", gpuprim_tensor),
        ("b", gpuprim_tensor),
        ("c", gpuprim_tensor),
        ("d", gpuprim_tensor),
        ("alpha", c.c_float),
        ("beta", c.c_float),
        ("activation", c.c_int32),
        ("reserved", c.c_uint32),
        ("bias", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("group_offsets", gpuprim_tensor),
    )

class gpuprim_compact_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("select", c.c_int32),
        ("reserved", c.c_uint32),
        ("keys", gpuprim_tensor),
        ("values", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("out_indices", gpuprim_tensor),
        ("out_values", gpuprim_tensor),
        ("count", gpuprim_tensor),
        ("bit_offset", c.c_int64),
        ("bit_count", c.c_int64),
        ("index_base", c.c_int64),
        ("comparand", gpuprim_scalar),
        ("upper", gpuprim_scalar),
    )

class gpuprim_partition_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("keys", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("out_indices", gpuprim_tensor),
        ("out_offsets", gpuprim_tensor),
    )

class gpuprim_scan_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("input", gpuprim_tensor),
        ("output", gpuprim_tensor),
    )

class gpuprim_barrier(c.Structure):
    pass

class gpuprim_barrier_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("blocks", c.c_int32),
        ("memory", c.c_int32),
        ("timeout_microseconds", c.c_uint64),
    )

class gpuprim_barrier_launch_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("function", c.c_uint64),
        ("grid", c.c_uint32 * 3),
        ("block", c.c_uint32 * 3),
        ("shared_bytes", c.c_uint64),
    )

class gpuprim_reduce_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("op", c.c_int32),
        ("axes", c.c_uint32),
        ("input", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("output", gpuprim_tensor),
        ("second", gpuprim_tensor),
        ("correction", c.c_double),
    )

class gpuprim_segmented_reduce_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("op", c.c_int32),
        ("reserved", c.c_uint32),
        ("input", gpuprim_tensor),
        ("offsets", gpuprim_tensor),
        ("output", gpuprim_tensor),
        ("second", gpuprim_tensor),
        ("correction", c.c_double),
    )

class gpuprim_rescaled_reduce_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("axes", c.c_uint32),
        ("reserved", c.c_uint32),
        ("x", gpuprim_tensor),
        ("weights", gpuprim_tensor * 4),
        ("length", gpuprim_tensor),
        ("anchor", gpuprim_tensor),
        ("sum", gpuprim_tensor),
        ("weighted_sums", gpuprim_tensor * 4),
        ("base", c.c_double),
    )

class gpuprim_softmax_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("axes", c.c_uint32),
        ("reserved", c.c_uint32),
        ("input", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("output", gpuprim_tensor),
        ("scale", c.c_double),
    )

class gpuprim_gather_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("table", gpuprim_tensor),
        ("indices", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("rows", gpuprim_tensor),
    )

class gpuprim_scatter_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("rows", gpuprim_tensor),
        ("indices", gpuprim_tensor),
        ("length", gpuprim_tensor),
        ("table", gpuprim_tensor),
    )

class gpuprim_tile_copy_args(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("flags", c.c_uint32),
        ("source", gpuprim_tensor),
        ("destination", gpuprim_tensor),
        ("origin", c.c_int64 * 8),
    )

# The result and the parameters of each function.
PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "gpuprim_version": (c.c_uint32, []),
    "gpuprim_status_name": (c.c_char_p, [gpuprim_status]),
    "gpuprim_dtype_name": (c.c_char_p, [gpuprim_dtype]),
    "gpuprim_dtype_size": (c.c_uint32, [gpuprim_dtype]),
    "gpuprim_tensor_from_dlpack": (gpuprim_status, [c.c_void_p, c.POINTER(gpuprim_tensor), c.POINTER(gpuprim_error)]),
    "gpuprim_device_count": (gpuprim_status, [c.POINTER(c.c_int32), c.POINTER(gpuprim_error)]),
    "gpuprim_device_get_info": (gpuprim_status, [c.c_int32, c.POINTER(gpuprim_device_info), c.POINTER(gpuprim_error)]),
    "gpuprim_queue_create": (gpuprim_status, [c.POINTER(gpuprim_queue_args), c.POINTER(c.POINTER(gpuprim_queue)), c.POINTER(gpuprim_error)]),
    "gpuprim_queue_destroy": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_error)]),
    "gpuprim_queue_synchronize": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_error)]),
    "gpuprim_queue_get_stream": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(c.c_uint64), c.POINTER(gpuprim_error)]),
    "gpuprim_option_count": (c.c_uint32, []),
    "gpuprim_option_get_info": (gpuprim_status, [c.c_uint32, c.POINTER(gpuprim_option_info), c.POINTER(gpuprim_error)]),
    "gpuprim_queue_set_option": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_char_p, c.c_char_p, c.POINTER(gpuprim_error)]),
    "gpuprim_queue_get_plan": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_char_p, c.c_size_t, c.POINTER(gpuprim_error)]),
    "gpuprim_allocate": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_int32, c.c_uint64, c.POINTER(c.c_uint64), c.POINTER(gpuprim_error)]),
    "gpuprim_free": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_uint64, c.POINTER(gpuprim_error)]),
    "gpuprim_memory_info": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(c.c_uint64), c.POINTER(c.c_uint64), c.POINTER(gpuprim_error)]),
    "gpuprim_copy": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_uint64, c.c_uint64, c.c_uint64, c.POINTER(gpuprim_error)]),
    "gpuprim_fill": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_uint64, c.c_uint8, c.c_uint64, c.POINTER(gpuprim_error)]),
    "gpuprim_upload": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_uint64, c.c_void_p, c.c_uint64, c.POINTER(gpuprim_error)]),
    "gpuprim_download": (gpuprim_status, [c.POINTER(gpuprim_queue), c.c_void_p, c.c_uint64, c.c_uint64, c.POINTER(gpuprim_error)]),
    "gpuprim_event_create": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(c.POINTER(gpuprim_event)), c.POINTER(gpuprim_error)]),
    "gpuprim_event_destroy": (None, [c.POINTER(gpuprim_event)]),
    "gpuprim_event_record": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_event), c.POINTER(gpuprim_error)]),
    "gpuprim_queue_wait_event": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_event), c.POINTER(gpuprim_error)]),
    "gpuprim_event_synchronize": (gpuprim_status, [c.POINTER(gpuprim_event), c.POINTER(gpuprim_error)]),
    "gpuprim_event_elapsed": (gpuprim_status, [c.POINTER(gpuprim_event), c.POINTER(gpuprim_event), c.POINTER(c.c_double), c.POINTER(gpuprim_error)]),
    "gpuprim_capture_begin": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_error)]),
    "gpuprim_capture_end": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(c.POINTER(gpuprim_graph)), c.POINTER(gpuprim_error)]),
    "gpuprim_graph_launch": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_graph), c.POINTER(gpuprim_error)]),
    "gpuprim_graph_destroy": (None, [c.POINTER(gpuprim_graph)]),
    "gpuprim_gemm": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_gemm_args), c.POINTER(gpuprim_error)]),
    "gpuprim_compact": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_compact_args), c.POINTER(gpuprim_error)]),
    "gpuprim_partition": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_partition_args), c.POINTER(gpuprim_error)]),
    "gpuprim_scan": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_scan_args), c.POINTER(gpuprim_error)]),
    "gpuprim_barrier_create": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_barrier_args), c.POINTER(c.POINTER(gpuprim_barrier)), c.POINTER(gpuprim_error)]),
    "gpuprim_barrier_destroy": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_barrier), c.POINTER(gpuprim_error)]),
    "gpuprim_barrier_get_handle": (gpuprim_status, [c.POINTER(gpuprim_barrier), c.POINTER(c.c_uint64), c.POINTER(gpuprim_error)]),
    "gpuprim_barrier_reset": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_barrier), c.POINTER(gpuprim_error)]),
    "gpuprim_barrier_max_blocks": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_barrier_launch_args), c.POINTER(c.c_int32), c.POINTER(gpuprim_error)]),
    "gpuprim_barrier_launch": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_barrier_launch_args), c.c_void_p, c.c_size_t, c.POINTER(gpuprim_error)]),
    "gpuprim_reduce": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_reduce_args), c.POINTER(gpuprim_error)]),
    "gpuprim_segmented_reduce": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_segmented_reduce_args), c.POINTER(gpuprim_error)]),
    "gpuprim_rescaled_reduce": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_rescaled_reduce_args), c.POINTER(gpuprim_error)]),
    "gpuprim_softmax": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_softmax_args), c.POINTER(gpuprim_error)]),
    "gpuprim_gather": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_gather_args), c.POINTER(gpuprim_error)]),
    "gpuprim_scatter": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_scatter_args), c.POINTER(gpuprim_error)]),
    "gpuprim_tile_copy": (gpuprim_status, [c.POINTER(gpuprim_queue), c.POINTER(gpuprim_tile_copy_args), c.POINTER(gpuprim_error)]),
}
