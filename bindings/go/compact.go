package gpuprim

/*
#cgo noescape gpuprim_compact
#cgo nocallback gpuprim_compact
#cgo noescape gpuprim_partition
#cgo nocallback gpuprim_partition
#cgo noescape gpuprim_scan
#cgo nocallback gpuprim_scan
#include <gpuprim.h>
*/
import "C"

// A Selector says which items [Queue.Compact] keeps.
type Selector int32

// The selectors.
const (
	Flags        Selector = C.GPUPRIM_SELECT_FLAGS // Keys holds one byte per item; any non-zero byte selects.
	Bits         Selector = C.GPUPRIM_SELECT_BITS  // Keys holds one bit per item, the lowest of each byte first.
	Equal        Selector = C.GPUPRIM_SELECT_EQUAL // key == Comparand, and so on.
	NotEqual     Selector = C.GPUPRIM_SELECT_NOT_EQUAL
	Less         Selector = C.GPUPRIM_SELECT_LESS
	LessEqual    Selector = C.GPUPRIM_SELECT_LESS_EQUAL
	Greater      Selector = C.GPUPRIM_SELECT_GREATER
	GreaterEqual Selector = C.GPUPRIM_SELECT_GREATER_EQUAL
	InRange      Selector = C.GPUPRIM_SELECT_IN_RANGE // Comparand <= key <= Upper
	AnyBits      Selector = C.GPUPRIM_SELECT_ANY_BITS // key&Comparand != 0, for integer keys.
)

// CompactArgs describes a compaction.
type CompactArgs struct {
	Select    Selector
	Keys      Tensor // A vector.
	Comparand Scalar // Exact against integer keys; rounded to the type of floating-point keys.
	Upper     Scalar // For InRange.
	BitOffset int    // For Bits: the bit of item 0.
	BitCount  int    // For Bits: the number of items.
	Values    Tensor // Optional: one item per index of its leading axis. May be the same view as Keys.
	Length    Tensor // Optional: one int64 that stands in for the number of items.

	OutIndices Tensor // Optional: a vector of 32- or 64-bit integers. Its size is its capacity.
	OutValues  Tensor // Given exactly when Values is. Its leading size is its capacity.
	Count      Tensor // One int64. Gets the true count, even if that exceeds the capacity.
	IndexBase  int64  // Added to every index written.

	Invert   bool // Keep what is not selected.
	Append   bool // Write after the Count items already there, and add to it.
	Truncate bool // An output that is too small is no fault.
}

// Compact queues keeping the selected items, in order.
func (q *Queue) Compact(args CompactArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_compact_args{
		struct_size: C.sizeof_gpuprim_compact_args,
		flags: flagIf(args.Invert, C.GPUPRIM_COMPACT_INVERT) | flagIf(args.Append, C.GPUPRIM_COMPACT_APPEND) |
			flagIf(args.Truncate, C.GPUPRIM_COMPACT_TRUNCATE),
		_select:     C.int32_t(args.Select),
		keys:        *c.tensor("Keys", args.Keys),
		values:      *c.tensor("Values", args.Values),
		length:      *c.tensor("Length", args.Length),
		out_indices: *c.tensor("OutIndices", args.OutIndices),
		out_values:  *c.tensor("OutValues", args.OutValues),
		count:       *c.tensor("Count", args.Count),
		bit_offset:  C.int64_t(args.BitOffset),
		bit_count:   C.int64_t(args.BitCount),
		index_base:  C.int64_t(args.IndexBase),
		comparand:   args.Comparand.raw,
		upper:       args.Upper.raw,
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_compact(q.raw, &raw, &c.report))
}

// PartitionArgs describes a partition.
type PartitionArgs struct {
	Keys       Tensor // A vector of integers. Negative keys are dropped; keys past the last bucket are a fault.
	Length     Tensor // Optional: one int64 that stands in for the number of keys.
	OutIndices Tensor // As many 32- or 64-bit integers as there are keys.
	OutOffsets Tensor // Buckets + 1 of 32- or 64-bit integers. Bucket b is [offsets[b], offsets[b+1]).
}

// Partition queues grouping indices by key, stably.
func (q *Queue) Partition(args PartitionArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_partition_args{
		struct_size: C.sizeof_gpuprim_partition_args,
		keys:        *c.tensor("Keys", args.Keys),
		length:      *c.tensor("Length", args.Length),
		out_indices: *c.tensor("OutIndices", args.OutIndices),
		out_offsets: *c.tensor("OutOffsets", args.OutOffsets),
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_partition(q.raw, &raw, &c.report))
}

// ScanArgs describes a running sum.
type ScanArgs struct {
	Input     Tensor // A vector of 32- or 64-bit integers.
	Output    Tensor // May start at Input. An exclusive scan may have one more element, for the total.
	Exclusive bool   // Item i gets the sum of the items before it. Otherwise it is included.
}

// Scan queues a running sum.
func (q *Queue) Scan(args ScanArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_scan_args{
		struct_size: C.sizeof_gpuprim_scan_args,
		flags:       flagIf(args.Exclusive, C.GPUPRIM_SCAN_EXCLUSIVE),
		input:       *c.tensor("Input", args.Input),
		output:      *c.tensor("Output", args.Output),
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_scan(q.raw, &raw, &c.report))
}
