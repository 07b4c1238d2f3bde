package gpuprim

/*
#cgo noescape gpuprim_graph_launch
#cgo nocallback gpuprim_graph_launch
#include <gpuprim.h>
*/
import "C"

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A Graph is recorded work, with scratch memory of its own. It may outlive its queue, but cannot be launched once a
// buffer that it uses is closed.
type Graph struct {
	life lifetime
	raw  *C.gpuprim_graph
	uses []*lifetime
}

// A recording collects the buffers and barriers that captured work uses.
type recording struct {
	lock sync.Mutex
	uses map[*lifetime]struct{}
}

func (r *recording) add(uses []*lifetime) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, l := range uses {
		r.uses[l] = struct{}{}
	}
}

// doAlone is do while no other call uses the queue.
func (q *Queue) doAlone(function cFunction) error {
	var c call
	c.hold("the queue", &q.life)
	q.recordingLock.Lock()
	defer q.recordingLock.Unlock()
	return c.run(function)
}

// Capture calls record, and returns as a graph the work that is queued meanwhile, instead of running it. That includes
// other goroutines' work on this queue. The capture ends even if record fails or panics.
func (q *Queue) Capture(record func() error) (*Graph, error) {
	used := &recording{uses: map[*lifetime]struct{}{}}
	err := q.doAlone(func(report *C.gpuprim_error) C.gpuprim_status {
		status := C.gpuprim_capture_begin(q.raw, report)
		if status == C.GPUPRIM_OK {
			q.recording = used
		}
		return status
	})
	if err != nil {
		return nil, err
	}
	end := func() (*C.gpuprim_graph, error) {
		var raw *C.gpuprim_graph
		err := q.doAlone(func(report *C.gpuprim_error) C.gpuprim_status {
			q.recording = nil
			return C.gpuprim_capture_end(q.raw, &raw, report)
		})
		return raw, err
	}

	recorded := false
	defer func() {
		if !recorded {
			if raw, err := end(); err == nil {
				C.gpuprim_graph_destroy(raw)
			}
		}
	}()
	if err := record(); err != nil {
		return nil, err
	}
	recorded = true
	raw, err := end()
	if err != nil {
		return nil, err
	}
	return &Graph{raw: raw, uses: slices.Collect(maps.Keys(used.uses))}, nil
}

// Launch queues a graph that was captured on the same device. Launches of one graph run one after another.
func (q *Queue) Launch(g *Graph) error {
	var c call
	c.begin(q)
	defer c.release()
	c.hold("the graph", &g.life)
	if c.err != nil {
		return c.err
	}
	for i, l := range g.uses {
		if !l.users.TryRLock() {
			releaseAll(g.uses[:i])
			return fmt.Errorf("gpuprim: a buffer or barrier that the graph uses %w", ErrClosed)
		}
	}
	defer releaseAll(g.uses)
	return c.result(C.gpuprim_graph_launch(q.raw, g.raw, &c.report))
}

// Close waits for the launches already queued, and destroys the graph.
func (g *Graph) Close() error {
	return g.life.close(func() error {
		C.gpuprim_graph_destroy(g.raw)
		return nil
	})
}
