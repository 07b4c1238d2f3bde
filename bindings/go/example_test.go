package gpuprim_test

import (
	"errors"
	"fmt"
	"log"

	"gpuprim"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// Multiply a matrix by its own transpose. Pass 0 instead of Host for the first GPU.
func Example() {
	q := must(gpuprim.NewQueue(gpuprim.Host))
	defer q.Close() // Closes its buffers too.

	a := must(gpuprim.FromSlice(q, []float32{1, 2, 3, 4, 5, 6}, 2, 3))
	d := must(gpuprim.Alloc[float32](q, 2, 2))
	check(q.Gemm(gpuprim.GemmArgs{A: a, B: a.Permute(1, 0), D: d}))
	fmt.Println(must(d.Read(q)))
	// Output: [14 32 32 77]
}

// Sum the positive numbers as one graph. The count never leaves the device.
func ExampleQueue_Capture() {
	q := must(gpuprim.NewQueue(gpuprim.Host))
	defer q.Close()

	numbers, kept := must(gpuprim.Alloc[int32](q, 4)), must(gpuprim.Alloc[int32](q, 4))
	count, sum := must(gpuprim.Alloc[int64](q)), must(gpuprim.Alloc[int64](q))
	graph := must(q.Capture(func() error {
		return errors.Join(
			q.Compact(gpuprim.CompactArgs{Select: gpuprim.Greater, Keys: numbers, Values: numbers, OutValues: kept, Count: count}),
			q.Reduce(gpuprim.ReduceArgs{Op: gpuprim.Sum, Input: kept, Length: count, Output: sum}),
		)
	}))
	defer graph.Close()

	for _, batch := range [][]int32{{1, -2, 3, -4}, {-5, 6, 7, 8}} {
		check(numbers.Upload(q, batch))
		check(q.Launch(graph))
		fmt.Println(must(sum.Read(q)))
	}
	// Output:
	// [4]
	// [21]
}

// A mistake in the data is returned by a later call.
func ExampleStatus() {
	q := must(gpuprim.NewQueue(gpuprim.Host))
	defer q.Close()

	table, indices := must(gpuprim.FromSlice(q, []float32{1, 2})), must(gpuprim.FromSlice(q, []int32{5}))
	check(q.Gather(gpuprim.GatherArgs{Table: table, Indices: indices, Rows: must(gpuprim.Alloc[float32](q, 1))}))
	fmt.Println(errors.Is(q.Synchronize(), gpuprim.ErrIndexOutOfRange))
	// Output: true
}
