package gpuprim_test

import (
	"testing"

	. "gpuprim"
)

func TestGemm(t *testing.T) {
	onBoth(t, func(r rig) {
		a, b := matrix[float32](r, 2, 1, 2, 3, 4, 5, 6), matrix[float32](r, 3, 7, 8, 9, 10, 11, 12)
		d := zeros[float32](r, 2, 2)
		r.ok(r.q.Gemm(GemmArgs{A: a, B: b, D: d}))
		holds(r, d, 58, 64, 139, 154)

		r.ok(r.q.Gemm(GemmArgs{A: b.Permute(1, 0), B: a.Permute(1, 0), D: d}))
		holds(r, d, 58, 139, 64, 154)

		alpha := float32(-1)
		r.ok(r.q.Gemm(GemmArgs{A: a, B: b, C: d, D: d, Alpha: &alpha, Beta: 2, Bias: vector[float32](r, 1, 2), Activation: ReLU}))
		holds(r, d, 59, 216, 0, 156)

		r.ok(r.q.Gemm(GemmArgs{A: a, B: b, D: d, Alpha: new(float32), Length: vector[int64](r, 1)}))
		holds(r, d, 0, 0, 0, 156)
	})
}

func TestGemmActivations(t *testing.T) {
	onBoth(t, func(r rig) {
		a, b, d := matrix[float32](r, 1, 1), matrix[float32](r, 1, -1), zeros[float32](r, 1, 1)
		for activation, want := range map[Activation]float64{NoActivation: -1, ReLU: 0, GELU: -0.1586553, SiLU: -0.2689414} {
			r.ok(r.q.Gemm(GemmArgs{A: a, B: b, D: d, Activation: activation}))
			holdsAbout(r, d, want)
		}
	})
}

func TestGemmOfSixteenBitTypes(t *testing.T) {
	onBoth(t, func(r rig) {
		brain, half := matrix[BFloat16](r, 1, 0x3f80, 0x4000), matrix[Float16](r, 1, 0x3c00, 0x4200) // 1, 2 and 1, 3.
		d := zeros[float32](r, 1, 1)
		r.ok(r.q.Gemm(GemmArgs{A: brain, B: brain.Permute(1, 0), D: d}))
		holds(r, d, 5)
		r.ok(r.q.Gemm(GemmArgs{A: half, B: half.Permute(1, 0), D: d}))
		holds(r, d, 10)
	})
}

func TestGroupedGemm(t *testing.T) {
	onBoth(t, func(r rig) {
		d := zeros[float32](r, 3, 1)
		r.ok(r.q.Gemm(GemmArgs{
			A: matrix[float32](r, 3, 1, 2, 3), B: vector[float32](r, 10, 100).Reshape(2, 1, 1), D: d,
			GroupOffsets: vector[int32](r, 0, 1, 3),
		}))
		holds(r, d, 10, 200, 300)
	})
}
