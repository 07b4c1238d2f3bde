// Package backends runs tests on the host back end and on the GPU.
package backends

import (
	"os"
	"testing"

	"gpuprim"
)

// NeedGPU skips a test if there is no GPU, or fails it under GPUPRIM_REQUIRE_GPU=1.
func NeedGPU(t *testing.T) {
	t.Helper()
	if _, err := gpuprim.DeviceCount(); err != nil {
		if os.Getenv("GPUPRIM_REQUIRE_GPU") == "1" {
			t.Fatal("GPUPRIM_REQUIRE_GPU=1, but ", err)
		}
		t.Skip("needs a GPU")
	}
}

// Each runs test as one subtest for each back end.
func Each(t *testing.T, test func(t *testing.T, device gpuprim.Device)) {
	t.Run("host", func(t *testing.T) { test(t, gpuprim.Host) })
	t.Run("gpu", func(t *testing.T) {
		NeedGPU(t)
		test(t, 0)
	})
}
