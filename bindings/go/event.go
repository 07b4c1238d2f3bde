package gpuprim

// #include <gpuprim.h>
import "C"

import (
	"math"
	"time"
)

// An Event is a point in a queue's work, for timing and for ordering queues. It may outlive its queue.
type Event struct {
	life lifetime
	raw  *C.gpuprim_event
}

// NewEvent makes an event for the queue's device.
func (q *Queue) NewEvent() (*Event, error) {
	var raw *C.gpuprim_event
	err := q.do(func(report *C.gpuprim_error) C.gpuprim_status { return C.gpuprim_event_create(q.raw, &raw, report) })
	if err != nil {
		return nil, err
	}
	return &Event{raw: raw}, nil
}

// Close destroys the event.
func (e *Event) Close() error {
	return e.life.close(func() error {
		C.gpuprim_event_destroy(e.raw)
		return nil
	})
}

// Record places the event after the queue's work so far.
func (q *Queue) Record(e *Event) error {
	var c call
	c.begin(q)
	c.hold("the event", &e.life)
	return c.run(func(report *C.gpuprim_error) C.gpuprim_status { return C.gpuprim_event_record(q.raw, e.raw, report) })
}

// Wait makes the queue's later work start after the event. The caller does not wait.
func (q *Queue) Wait(e *Event) error {
	var c call
	c.begin(q)
	c.hold("the event", &e.life)
	return c.run(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_queue_wait_event(q.raw, e.raw, report)
	})
}

// Synchronize waits for the event.
func (e *Event) Synchronize() error {
	var c call
	c.hold("the event", &e.life)
	return c.run(func(report *C.gpuprim_error) C.gpuprim_status { return C.gpuprim_event_synchronize(e.raw, report) })
}

// Since waits for both events, and returns the time from start to e.
func (e *Event) Since(start *Event) (time.Duration, error) {
	var c call
	c.hold("the event", &e.life)
	c.hold("start", &start.life)
	var microseconds C.double
	err := c.run(func(report *C.gpuprim_error) C.gpuprim_status {
		return C.gpuprim_event_elapsed(start.raw, e.raw, &microseconds, report)
	})
	return time.Duration(math.Round(float64(microseconds) * float64(time.Microsecond))), err
}
