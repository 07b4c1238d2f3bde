// Callcost times every operation on a small and a large input: the host's time in one call, and the time until it has
// run. examples/call_cost.cu does the same from C.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"gpuprim"
	"gpuprim/internal/driver"
)

const batches = 21

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// Microseconds per call, in each batch.
type times struct{ host, total []float64 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

type timer struct {
	q        *gpuprim.Queue
	calls    int // Few enough that the driver's launch queue never fills.
	elements int
	timeBare func(t timer, into *times)
}

func (t timer) timeBatch(call func() error, into *times) {
	check(t.q.Synchronize())
	start := time.Now()
	perCall := func() float64 { return time.Since(start).Seconds() * 1e6 / float64(t.calls) }
	for range t.calls {
		check(call())
	}
	into.host = append(into.host, perCall())
	check(t.q.Synchronize())
	into.total = append(into.total, perCall())
}

// The cost of a launch drifts by tenths of a microsecond, so bare ones take turns with the operation.
func (t timer) report(name string, call func() error) {
	var bare, ours times
	for range batches {
		t.timeBare(t, &bare)
		t.timeBatch(call, &ours)
	}
	fmt.Printf("%-18s%10d%10.2f%10.2f%10.2f\n", name, t.elements, median(bare.host), median(ours.host), median(ours.total))
}

// A bare launch is of an empty kernel without parameters, through the driver, from a locked thread with a context.
func bareLaunches(q *gpuprim.Queue) func(t timer, into *times) {
	kernel := driver.LoadKernel(".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry empty() { ret; }", "empty")
	return func(t timer, into *times) {
		driver.InPrimaryContext(func() {
			launch := driver.Launcher(driver.FunctionOf(kernel), must(q.Stream()))
			t.timeBatch(func() error { launch(); return nil }, into)
		})
	}
}

func zeros[T gpuprim.Element](q *gpuprim.Queue, shape ...int) *gpuprim.Buffer[T] {
	b := must(gpuprim.Alloc[T](q, shape...))
	check(b.FillBytes(q, 0))
	return b
}

func integers(q *gpuprim.Queue, count int, value func(i int) int) *gpuprim.Buffer[int32] {
	data := make([]int32, count)
	for i := range data {
		data[i] = int32(value(i))
	}
	return must(gpuprim.FromSlice(q, data))
}

// Each call builds its arguments anew, as most programs do.
func timeOperations(q *gpuprim.Queue, side, calls int, timeBare func(timer, *times)) {
	elements := side * side
	keys := integers(q, elements, func(i int) int { return i * 2654435761 / 1024 % 16 })
	segments := integers(q, side+1, func(i int) int { return i * side })
	rows := integers(q, side, func(i int) int { return side - 1 - i })
	indices, buckets, count := zeros[int32](q, elements), zeros[int32](q, 17), zeros[int64](q)
	input, output := zeros[float32](q, side, side), zeros[float32](q, side, side)
	factor, product := zeros[gpuprim.BFloat16](q, side, side), zeros[gpuprim.BFloat16](q, side, side)
	anchors, sums := zeros[float32](q, side), zeros[float32](q, side)
	flat, transposed := input.Reshape(elements), input.Permute(1, 0)

	t := timer{q, calls, elements, timeBare}
	t.report("gemm", func() error { return q.Gemm(gpuprim.GemmArgs{A: factor, B: factor, D: product}) })
	t.report("compact", func() error {
		return q.Compact(gpuprim.CompactArgs{Keys: keys, Select: gpuprim.Less, Comparand: gpuprim.Int(8), OutIndices: indices, Count: count})
	})
	t.report("partition", func() error {
		return q.Partition(gpuprim.PartitionArgs{Keys: keys, OutIndices: indices, OutOffsets: buckets})
	})
	t.report("scan", func() error { return q.Scan(gpuprim.ScanArgs{Input: keys, Output: indices}) })
	t.report("reduce", func() error {
		return q.Reduce(gpuprim.ReduceArgs{Op: gpuprim.Sum, Axes: gpuprim.Axis(1), Input: input, Output: sums})
	})
	t.report("segmented_reduce", func() error {
		return q.SegmentedReduce(gpuprim.SegmentedReduceArgs{Op: gpuprim.Sum, Input: flat, Offsets: segments, Output: sums})
	})
	t.report("rescaled_reduce", func() error {
		return q.RescaledReduce(gpuprim.RescaledReduceArgs{Axes: gpuprim.Axis(1), X: input, Anchor: anchors, Sum: sums})
	})
	t.report("softmax", func() error { return q.Softmax(gpuprim.SoftmaxArgs{Input: input, Output: output}) })
	t.report("gather", func() error { return q.Gather(gpuprim.GatherArgs{Table: input, Indices: rows, Rows: output}) })
	t.report("scatter", func() error {
		return q.Scatter(gpuprim.ScatterArgs{Rows: input, Indices: rows, Table: output, Unique: true})
	})
	t.report("tile_copy", func() error { return q.TileCopy(gpuprim.TileCopyArgs{Source: transposed, Destination: output}) })
}

func main() {
	host := flag.Bool("host", false, "use the host back end, on tiny inputs")
	flag.Parse()
	log.SetFlags(0)

	device := gpuprim.Device(0)
	if *host {
		device = gpuprim.Host
	}
	q := must(gpuprim.NewQueue(device))
	fmt.Printf("%s\n%-18s%10s%10s%10s%10s\n", must(device.Info()).Name, "operation", "elements", "bare us", "host us", "total us")
	if *host {
		timeOperations(q, 8, 10, func(t timer, into *times) { t.timeBatch(func() error { return nil }, into) })
	} else {
		timeOperations(q, 64, 100, bareLaunches(q))
		timeOperations(q, 4096, 20, bareLaunches(q))
	}
	check(q.Close())
}
