package main

import (
	"errors"

	"gpuprim"
)

// Sales is a table in Go's memory, column by column.
type Sales struct {
	Stores   int // Every Store is below this.
	Store    []int16
	Quantity []int32
	Cents    []int32
}

// A Total is the answer for one store. With no sales, Max is the lowest int32.
type Total struct {
	Sum int64
	Max int32
}

// A Table is Sales on a device, which any number of sessions may read at once.
type Table struct {
	device          gpuprim.Device
	stores          int
	store           *gpuprim.Buffer[int16]
	quantity, cents *gpuprim.Buffer[int32]
	*gpuprim.Queue  // Owns the columns.
}

// Load copies sales to a device.
func Load(device gpuprim.Device, sales Sales) (*Table, error) {
	q, err := gpuprim.NewQueue(device)
	if err != nil {
		return nil, err
	}
	store, storeErr := gpuprim.FromSlice(q, sales.Store)
	quantity, quantityErr := gpuprim.FromSlice(q, sales.Quantity)
	cents, centsErr := gpuprim.FromSlice(q, sales.Cents)
	if err := errors.Join(storeErr, quantityErr, centsErr); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return &Table{device, sales.Stores, store, quantity, cents, q}, nil
}

// A Session answers one query at a time, with a queue and working memory of its own.
type Session struct {
	table                                   *Table
	store                                   *gpuprim.Buffer[int16]
	rows, order, groupedRows, cents, maxima *gpuprim.Buffer[int32]
	count, offsets, sums                    *gpuprim.Buffer[int64]
	*gpuprim.Queue
}

func allocate[T gpuprim.Element](q *gpuprim.Queue, size int, buffers ...**gpuprim.Buffer[T]) (err error) {
	for _, buffer := range buffers {
		if *buffer, err = gpuprim.Alloc[T](q, size); err != nil {
			break
		}
	}
	return err
}

// NewSession makes a session, which must be closed before the table is.
func (t *Table) NewSession() (*Session, error) {
	q, err := gpuprim.NewQueue(t.device)
	if err != nil {
		return nil, err
	}
	s := &Session{table: t, Queue: q}
	if err := errors.Join(
		allocate(q, t.store.Len(), &s.store),
		allocate(q, t.store.Len(), &s.rows, &s.order, &s.groupedRows, &s.cents),
		allocate(q, 1, &s.count),
		allocate(q, t.stores+1, &s.offsets),
		allocate(q, t.stores, &s.sums),
		allocate(q, t.stores, &s.maxima),
	); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return s, nil
}

// Totals answers SELECT SUM(Cents), MAX(Cents) WHERE Quantity <comparison> value GROUP BY Store, for every store.
// The number of matching rows stays on the device, so the host waits only for the answer.
func (s *Session) Totals(comparison gpuprim.Selector, value int64) ([]Total, error) {
	if err := errors.Join(
		s.Compact(gpuprim.CompactArgs{
			Keys: s.table.quantity, Select: comparison, Comparand: gpuprim.Int(value),
			Values: s.table.store, OutValues: s.store, OutIndices: s.rows, Count: s.count,
		}),
		s.Partition(gpuprim.PartitionArgs{Keys: s.store, Length: s.count, OutIndices: s.order, OutOffsets: s.offsets}),
		s.Gather(gpuprim.GatherArgs{Table: s.rows, Indices: s.order, Length: s.count, Rows: s.groupedRows}),
		s.Gather(gpuprim.GatherArgs{Table: s.table.cents, Indices: s.groupedRows, Length: s.count, Rows: s.cents}),
		s.SegmentedReduce(gpuprim.SegmentedReduceArgs{Op: gpuprim.Sum, Input: s.cents, Offsets: s.offsets, Output: s.sums}),
		s.SegmentedReduce(gpuprim.SegmentedReduceArgs{Op: gpuprim.Max, Input: s.cents, Offsets: s.offsets, Output: s.maxima}),
	); err != nil {
		return nil, err
	}

	sums, sumsErr := s.sums.Read(s.Queue)
	maxima, maximaErr := s.maxima.Read(s.Queue)
	if err := errors.Join(sumsErr, maximaErr); err != nil {
		return nil, err
	}
	totals := make([]Total, len(sums))
	for store := range totals {
		totals[store] = Total{sums[store], maxima[store]}
	}
	return totals, nil
}
