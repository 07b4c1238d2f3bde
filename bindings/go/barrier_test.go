package gpuprim_test

import (
	"os"
	"slices"
	"testing"
	"time"

	. "gpuprim"
	"gpuprim/internal/driver"
)

// The parameters of tests/go/meet.cu.
type meeting struct {
	barrier uint64
	sums    uintptr
	absent  uint32
}

func loadMeet(t *testing.T) uintptr {
	path := os.Getenv("GPUPRIM_TEST_PTX")
	if path == "" {
		t.Skip("needs GPUPRIM_TEST_PTX, which bin/test_go sets")
	}
	ptx, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return driver.LoadKernel(string(ptx), "meet")
}

func TestBarrier(t *testing.T) {
	r := onGPU(t)
	kernel := Kernel{Function: loadMeet(t), IsCUkernel: true, Grid: [3]uint32{8}, Block: [3]uint32{32, 2}}
	barrier, err := r.q.NewBarrier(BarrierArgs{Blocks: 8, Timeout: 200 * time.Millisecond})
	r.ok(err)
	handle, err := barrier.Handle()
	r.ok(err)
	sums := zeros[uint32](r, 8)

	r.ok(LaunchResident(r.q, kernel, meeting{handle, sums.Address(), 3}))
	r.fails(r.q.Synchronize(), ErrBarrierTimeout, "")
	r.ok(barrier.Reset(r.q))

	driver.InPrimaryContext(func() { kernel.Function, kernel.IsCUkernel = driver.FunctionOf(kernel.Function), false })
	r.ok(LaunchResident(r.q, kernel, meeting{handle, sums.Address(), 8}))
	holds(r, sums, slices.Repeat([]uint32{28}, 8)...)

	most, err := r.q.MaxBlocks(kernel)
	r.ok(err)
	kernel.SharedBytes = 40000
	if fewer, err := r.q.MaxBlocks(kernel); err != nil || fewer < 8 || fewer >= most {
		t.Errorf("%d blocks fit, and with shared memory %d, %v", most, fewer, err)
	}
	kernel.Grid[0] = uint32(most)
	if LaunchResident(r.q, kernel, meeting{handle, sums.Address(), 8}) == nil {
		t.Error("more blocks were launched than can be resident")
	}

	r.ok(barrier.Close())
	r.fails(barrier.Reset(r.q), ErrClosed, "barrier")
}

func TestBarrierRefusals(t *testing.T) {
	r := newRig(t, Host)
	_, err := r.q.NewBarrier(BarrierArgs{Blocks: 1})
	r.fails(err, ErrUnsupported, "")
	_, err = r.q.NewBarrier(BarrierArgs{Blocks: 1<<32 + 1})
	r.fails(err, ErrInvalidArgument, "Blocks")
	_, err = r.q.NewBarrier(BarrierArgs{Blocks: 1, Timeout: -1})
	r.fails(err, ErrInvalidArgument, "Timeout")
}
