package gpuprim_test

import (
	"math"
	"testing"

	. "gpuprim"
)

func TestCompactSelectors(t *testing.T) {
	onBoth(t, func(r rig) {
		keys, indices, count := vector[uint8](r, 0, 2, 3, 4, 9), zeros[int32](r, 5), zeros[int64](r)
		for _, test := range []struct {
			args CompactArgs
			want []int32
		}{
			{CompactArgs{Select: Flags}, []int32{1, 2, 3, 4}},
			{CompactArgs{Invert: true, IndexBase: 7}, []int32{7}},
			{CompactArgs{Length: vector[int64](r, 3)}, []int32{1, 2}},
			{CompactArgs{Select: Bits, BitOffset: 8, BitCount: 10}, []int32{1, 8, 9}},
			{CompactArgs{Select: Equal, Comparand: Int(3)}, []int32{2}},
			{CompactArgs{Select: NotEqual, Comparand: Int(3)}, []int32{0, 1, 3, 4}},
			{CompactArgs{Select: Less, Comparand: Int(3)}, []int32{0, 1}},
			{CompactArgs{Select: LessEqual, Comparand: Int(3)}, []int32{0, 1, 2}},
			{CompactArgs{Select: Greater, Comparand: Int(3)}, []int32{3, 4}},
			{CompactArgs{Select: GreaterEqual, Comparand: Int(3)}, []int32{2, 3, 4}},
			{CompactArgs{Select: InRange, Comparand: Float(2.5), Upper: Int(4)}, []int32{2, 3}},
			{CompactArgs{Select: AnyBits, Comparand: Int(1)}, []int32{2, 4}},
			{CompactArgs{Select: Less, Comparand: Uint(math.MaxUint64)}, []int32{0, 1, 2, 3, 4}},
			{CompactArgs{Select: Less, Comparand: Int(-1)}, nil},
		} {
			test.args.Keys, test.args.OutIndices, test.args.Count = keys, indices, count
			r.ok(r.q.Compact(test.args))
			holds(r, count, int64(len(test.want)))
			holds(r, indices.Slice(0, 0, len(test.want)), test.want...)
		}
	})
}

func TestCompactAppendsValuesUntilFull(t *testing.T) {
	onBoth(t, func(r rig) {
		kept, count := zeros[float64](r, 3), zeros[int64](r)
		args := CompactArgs{Keys: vector[uint8](r, 1, 0, 1), Values: vector(r, 0.5, 1.5, 2.5), OutValues: kept, Count: count, Append: true, Truncate: true}
		r.ok(r.q.Compact(args))
		r.ok(r.q.Compact(args))
		holds(r, count, 4)
		holds(r, kept, 0.5, 2.5, 0.5)

		args.OutValues, args.Append, args.Truncate = kept.Slice(0, 0, 1), false, false
		r.ok(r.q.Compact(args))
		r.fails(r.q.Synchronize(), ErrOutputTooSmall, "")
	})
}

func TestPartition(t *testing.T) {
	onBoth(t, func(r rig) {
		indices, offsets := zeros[int32](r, 6), zeros[int64](r, 5)
		args := PartitionArgs{Keys: vector[int8](r, 2, 0, -1, 2, 3, 0), OutIndices: indices, OutOffsets: offsets}
		r.ok(r.q.Partition(args))
		holds(r, indices, 1, 5, 0, 3, 4, 0)
		holds(r, offsets, 0, 2, 2, 4, 5)

		args.Length = vector[int64](r, 2)
		r.ok(r.q.Partition(args))
		holds(r, offsets, 0, 1, 1, 2, 2)
	})
}

func TestScan(t *testing.T) {
	onBoth(t, func(r rig) {
		lengths, offsets := vector[int32](r, 2, 0, 7), zeros[int64](r, 4)
		r.ok(r.q.Scan(ScanArgs{Input: lengths, Output: offsets, Exclusive: true}))
		holds(r, offsets, 0, 2, 2, 9)
		r.ok(r.q.Scan(ScanArgs{Input: lengths, Output: lengths}))
		holds(r, lengths, 2, 2, 9)
	})
}
