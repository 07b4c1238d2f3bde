package gpuprim

/*
#cgo noescape gpuprim_gather
#cgo nocallback gpuprim_gather
#cgo noescape gpuprim_scatter
#cgo nocallback gpuprim_scatter
#cgo noescape gpuprim_tile_copy
#cgo nocallback gpuprim_tile_copy
#include <gpuprim.h>
*/
import "C"

// GatherArgs describes a gather. A row is all that lies under one index of the leading axis.
type GatherArgs struct {
	Table   Tensor
	Indices Tensor // A vector of 32- or 64-bit integers. A negative one skips its row.
	Length  Tensor // Optional: one int64 that stands in for the number of indices.
	Rows    Tensor
}

// Gather queues Rows[i] = Table[Indices[i]].
func (q *Queue) Gather(args GatherArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_gather_args{
		struct_size: C.sizeof_gpuprim_gather_args,
		table:       *c.tensor("Table", args.Table),
		indices:     *c.tensor("Indices", args.Indices),
		length:      *c.tensor("Length", args.Length),
		rows:        *c.tensor("Rows", args.Rows),
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_gather(q.raw, &raw, &c.report))
}

// ScatterArgs describes a scatter. Its tensors are those of [GatherArgs].
type ScatterArgs struct {
	Rows    Tensor
	Indices Tensor
	Length  Tensor
	Table   Tensor
	Unique  bool // Promises that no index occurs twice. Otherwise the last one wins, whole.
}

// Scatter queues Table[Indices[i]] = Rows[i].
func (q *Queue) Scatter(args ScatterArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_scatter_args{
		struct_size: C.sizeof_gpuprim_scatter_args,
		flags:       flagIf(args.Unique, C.GPUPRIM_SCATTER_UNIQUE),
		rows:        *c.tensor("Rows", args.Rows),
		indices:     *c.tensor("Indices", args.Indices),
		length:      *c.tensor("Length", args.Length),
		table:       *c.tensor("Table", args.Table),
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_scatter(q.raw, &raw, &c.report))
}

// TileCopyArgs describes a copy of a window, between any two layouts.
type TileCopyArgs struct {
	Source      Tensor       // Of rank up to 5.
	Destination Tensor       // Of the same rank and type. Its shape is the window's.
	Origin      [MaxRank]int // May lie outside Source.
}

// TileCopy queues Destination[i] = Source[Origin+i], or 0 where that lies outside Source.
func (q *Queue) TileCopy(args TileCopyArgs) error {
	var c call
	c.begin(q)
	defer c.release()
	raw := C.gpuprim_tile_copy_args{
		struct_size: C.sizeof_gpuprim_tile_copy_args,
		source:      *c.tensor("Source", args.Source),
		destination: *c.tensor("Destination", args.Destination),
	}
	for axis, start := range args.Origin {
		raw.origin[axis] = C.int64_t(start)
	}
	if c.err != nil {
		return c.err
	}
	return c.queued(C.gpuprim_tile_copy(q.raw, &raw, &c.report))
}
