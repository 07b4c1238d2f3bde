// Query filters a table, groups it by key and takes each group's sum and maximum, from many goroutines at once. Every
// answer is checked against a plain loop.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"gpuprim"
)

const mostQuantity = 100

type workload struct {
	rows, stores, goroutines, queries int
}

// Low-numbered stores sell the most, so groups differ widely in size.
func randomSales(rows, stores int) Sales {
	random := rand.New(rand.NewPCG(1, 1))
	sales := Sales{stores, make([]int16, rows), make([]int32, rows), make([]int32, rows)}
	for row := range rows {
		sales.Store[row] = int16(random.IntN(1 + random.IntN(stores)))
		sales.Quantity[row] = 1 + random.Int32N(mostQuantity)
		sales.Cents[row] = random.Int32() - math.MaxInt32/4
	}
	return sales
}

func totalsByLoop(sales Sales, leastQuantity int32) []Total {
	totals := slices.Repeat([]Total{{Max: math.MinInt32}}, sales.Stores)
	for row, store := range sales.Store {
		if sales.Quantity[row] >= leastQuantity {
			totals[store] = Total{totals[store].Sum + int64(sales.Cents[row]), max(totals[store].Max, sales.Cents[row])}
		}
	}
	return totals
}

// ask runs one goroutine's queries. want[n] is the answer for a quantity of at least n.
func ask(table *Table, want [][]Total, first, queries int) (err error) {
	session, err := table.NewSession()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	for query := first; query < first+queries; query++ {
		least := query % len(want)
		got, err := session.Totals(gpuprim.GreaterEqual, int64(least))
		if err != nil {
			return err
		}
		if !slices.Equal(got, want[least]) {
			return fmt.Errorf("the totals for a quantity of at least %d differ from the loop's", least)
		}
	}
	return nil
}

// run returns the time that the goroutines took, from making their sessions to closing them.
func (w workload) run(device gpuprim.Device) (time.Duration, error) {
	if w.rows < 0 || w.stores < 1 || w.stores > math.MaxInt16 || w.goroutines < 1 || w.queries < 1 {
		return 0, fmt.Errorf("cannot run %+v: give 1 to %d stores, a goroutine and a query", w, math.MaxInt16)
	}
	sales := randomSales(w.rows, w.stores)
	table, err := Load(device, sales)
	if err != nil {
		return 0, err
	}
	want := make([][]Total, mostQuantity+2) // From every row to none.
	for least := range want {
		want[least] = totalsByLoop(sales, int32(least))
	}

	start := time.Now()
	var group sync.WaitGroup
	failures := make([]error, w.goroutines)
	for id := range w.goroutines {
		group.Add(1)
		go func() {
			defer group.Done()
			failures[id] = ask(table, want, id*w.queries, w.queries)
		}()
	}
	group.Wait()
	return time.Since(start), errors.Join(append(failures, table.Close())...)
}

func main() {
	var w workload
	device := flag.Int("device", 0, "the GPU, or -1 for the host back end")
	flag.IntVar(&w.rows, "rows", 1<<20, "rows in the table")
	flag.IntVar(&w.stores, "stores", 1000, "groups")
	flag.IntVar(&w.goroutines, "goroutines", 64, "goroutines, each with a session")
	flag.IntVar(&w.queries, "queries", 100, "queries from each goroutine")
	flag.Parse()
	log.SetFlags(0)

	elapsed, err := w.run(gpuprim.Device(*device))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d queries of %d rows from %d goroutines took %v, and all agree with a plain loop\n",
		w.goroutines*w.queries, w.rows, w.goroutines, elapsed.Round(time.Millisecond))
}
