package gpuprim_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	. "gpuprim"
	"gpuprim/internal/driver"
)

func inGoroutines(r rig, count int, work func(id int) error) {
	var group sync.WaitGroup
	failures := make([]error, count)
	for id := range count {
		group.Add(1)
		go func() {
			defer group.Done()
			failures[id] = work(id)
		}()
	}
	group.Wait()
	r.ok(errors.Join(failures...))
}

func TestOneQueueFrom64UnlockedGoroutines(t *testing.T) {
	const items = 20000 // Several blocks, which meet in the queue's control words.
	onBoth(t, func(r rig) {
		keys := vector(r, upTo[int32](items)...)
		inGoroutines(r, 64, func(id int) error {
			count, err := Alloc[int64](r.q)
			if err != nil {
				return err
			}
			for round := range 10 {
				want := int64(300*id + round)
				err := r.q.Compact(CompactArgs{Select: Less, Keys: keys, Comparand: Int(want), Count: count})
				runtime.Gosched()
				got, readErr := count.Read(r.q)
				if err != nil || readErr != nil || got[0] != want {
					return fmt.Errorf("got %v, %v, %v; want %d", got, err, readErr, want)
				}
				if r.device != Host && driver.CurrentContext() != 0 {
					return errors.New("a thread was left with a current context")
				}
			}
			return count.Close()
		})
	})
}

func TestEachGoroutineGetsItsOwnError(t *testing.T) {
	onBoth(t, func(r rig) {
		inGoroutines(r, 64, func(id int) error {
			name := fmt.Sprintf("missing%dx", id)
			r.fails(r.q.SetOption(name, "1"), ErrInvalidArgument, name)
			return nil
		})
	})
}

func TestCloseDuringCalls(t *testing.T) {
	onBoth(t, func(r rig) {
		for round := range 10 {
			owner := newRig(r.T, r.device)
			b := zeros[int32](owner, 1000)
			inGoroutines(r, 8, func(id int) error {
				for call := 0; ; call++ {
					if id < 2 && call == round {
						return []func() error{b.Close, owner.q.Close}[id]()
					}
					if err := owner.q.Scan(ScanArgs{Input: b, Output: b}); errors.Is(err, ErrClosed) {
						return nil
					} else if err != nil {
						return err
					}
				}
			})
		}
	})
}

// The graph must know every buffer that it recorded, or a launch could write to a closed one.
func TestCaptureSeesCallsThatRaceWithIt(t *testing.T) {
	r := newRig(t, Host)
	var buffers [32]*Buffer[uint8]
	for i := range buffers {
		buffers[i] = zeros[uint8](r)
	}
	for range 1000 {
		var graph *Graph
		started := make(chan struct{})
		inGoroutines(r, 2, func(id int) (err error) {
			if id == 0 {
				<-started
				graph, err = r.q.Capture(func() error { runtime.Gosched(); return nil })
				return err
			}
			close(started)
			for _, b := range buffers {
				err = errors.Join(err, b.FillBytes(r.q, 1))
			}
			return err
		})
		recorded := 0
		for _, b := range buffers {
			got, err := b.Read(r.q)
			r.ok(errors.Join(err, b.FillBytes(r.q, 0)))
			recorded += 1 - int(got[0])
		}
		if graph.Watched() != recorded {
			t.Fatalf("the graph recorded work on %d buffers, but watches %d", recorded, graph.Watched())
		}
		r.ok(graph.Close())
	}
}
