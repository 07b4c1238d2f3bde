package gpuprim_test

import (
	"testing"

	. "gpuprim"
)

func TestGather(t *testing.T) {
	onBoth(t, func(r rig) {
		rows := zeros[int16](r, 4, 2)
		r.ok(r.q.Gather(GatherArgs{
			Table: matrix[int16](r, 3, 1, 2, 3, 4, 5, 6), Indices: vector[int64](r, 2, -1, 0, 1), Length: vector[int64](r, 3), Rows: rows,
		}))
		holds(r, rows, 5, 6, 0, 0, 1, 2, 0, 0)
	})
}

func TestScatter(t *testing.T) {
	onBoth(t, func(r rig) {
		rows, indices, table := vector[uint16](r, 7, 8, 9), vector[int32](r, 2, 0, 2), zeros[uint16](r, 3)
		r.ok(r.q.Scatter(ScatterArgs{Rows: rows, Indices: indices, Table: table}))
		holds(r, table, 8, 0, 9)
		r.ok(r.q.Scatter(ScatterArgs{Rows: rows, Indices: indices, Length: vector[int64](r, 2), Table: table, Unique: true}))
		holds(r, table, 8, 0, 7)
	})
}

func TestTileCopy(t *testing.T) {
	onBoth(t, func(r rig) {
		window := zeros[uint32](r, 2, 2)
		r.ok(r.q.TileCopy(TileCopyArgs{Source: matrix[uint32](r, 2, 1, 2, 3, 4, 5, 6), Destination: window, Origin: [MaxRank]int{-1, 1}}))
		holds(r, window, 0, 0, 2, 3)
	})
}
