package main

import (
	"math"
	"slices"
	"testing"

	"gpuprim"
	"gpuprim/internal/backends"
)

func TestKnownAnswer(t *testing.T) {
	backends.Each(t, func(t *testing.T, device gpuprim.Device) {
		table, err := Load(device, Sales{3, []int16{2, 0, 2, 1, 2}, []int32{1, 2, 9, 9, 3}, []int32{10, -20, 30, 40, 5}})
		if err != nil {
			t.Fatal(err)
		}
		defer table.Close()
		session, err := table.NewSession()
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		got, err := session.Totals(gpuprim.Less, 9)
		if want := []Total{{-20, -20}, {0, math.MinInt32}, {15, 10}}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestAgreesWithALoop(t *testing.T) {
	backends.Each(t, func(t *testing.T, device gpuprim.Device) {
		for _, w := range []workload{{20000, 100, 64, 2}, {0, 1, 2, 2}, {5000, 3000, 4, 26}} {
			if _, err := w.run(device); err != nil {
				t.Errorf("%+v: %v", w, err)
			}
		}
	})
}
