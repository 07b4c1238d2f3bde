package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"fmt"
	"sync"
)

// A lifetime keeps a C object from being destroyed while a call uses it, and from being used afterwards.
type lifetime struct {
	users   sync.RWMutex // Calls hold it to read. Closing takes it to write, and keeps it.
	closing sync.Mutex
	closed  bool
}

// close runs destroy once no call uses the object, unless it is closed already. If that fails the object stays open.
func (l *lifetime) close(destroy func() error) error {
	l.closing.Lock()
	defer l.closing.Unlock()
	if l.closed {
		return nil
	}
	l.users.Lock()
	if err := destroy(); err != nil {
		l.users.Unlock()
		return err
	}
	l.closed = true
	return nil
}

// The queue and the tensors of RescaledReduce.
const mostHeld = 5 + 2*MaxWeights

// A call is one use of the library: what it keeps alive, and how it failed.
type call struct {
	queue  *Queue // Set while its recordingLock is held.
	held   [mostHeld]*lifetime
	count  int
	err    error
	report C.gpuprim_error
}

// hold keeps an object open until release. It never blocks, so no order of holding can deadlock.
func (c *call) hold(name string, l *lifetime) {
	if c.err != nil {
		return
	}
	if !l.users.TryRLock() {
		c.err = fmt.Errorf("gpuprim: %s %w", name, ErrClosed)
		return
	}
	c.held[c.count] = l
	c.count++
}

func (c *call) release() {
	if c.queue != nil {
		c.queue.recordingLock.RUnlock()
	}
	releaseAll(c.held[:c.count])
}

func releaseAll(held []*lifetime) {
	for _, l := range held {
		l.users.RUnlock()
	}
}

func (c *call) begin(q *Queue) {
	c.hold("the queue", &q.life)
	q.recordingLock.RLock()
	c.queue = q
}

var leftOut C.gpuprim_tensor

// tensor returns the C form of an argument, and holds its buffer.
func (c *call) tensor(name string, t Tensor) *C.gpuprim_tensor {
	if t == nil {
		return &leftOut
	}
	l := t.layout()
	if l == nil {
		return &leftOut
	}
	if c.err == nil {
		c.err = l.err
	}
	if l.owner != nil {
		c.hold(name, l.owner)
	}
	return &l.raw
}

func (c *call) result(status C.gpuprim_status) error {
	if status == C.GPUPRIM_OK {
		return nil
	}
	return &Error{Status(c.report.status), int(c.report.cuda_error), text(c.report.message[:])}
}

type cFunction func(report *C.gpuprim_error) C.gpuprim_status

// run ends the call with a C function, unless an argument was bad. The closure moves the call to the heap, so
// operations spell these steps out instead.
func (c *call) run(function cFunction) error {
	defer c.release()
	if c.err != nil {
		return c.err
	}
	return c.result(function(&c.report))
}

// queued is result for work that a graph can capture.
func (c *call) queued(status C.gpuprim_status) error {
	if recording := c.queue.recording; recording != nil && status == C.GPUPRIM_OK {
		recording.add(c.held[1:c.count])
	}
	return c.result(status)
}

// text copies a zero-terminated string. C.GoString would move its argument to the heap.
func text(characters []C.char) string {
	var bytes []byte
	for _, character := range characters {
		if character == 0 {
			break
		}
		bytes = append(bytes, byte(character))
	}
	return string(bytes)
}

func flagIf(set bool, flag C.uint32_t) C.uint32_t {
	if set {
		return flag
	}
	return 0
}
