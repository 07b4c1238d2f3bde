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
