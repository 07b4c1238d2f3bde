//! Random weights, and the same model for one token in plain f64 arithmetic.

use gpuprim::Bf16;

#[derive(Clone, Copy)]
pub struct Sizes {
  pub width: usize,
  pub experts: usize,
  pub expert_width: usize,
  pub classes: usize,
}

/// The rows of one matrix, or of several stacked. As in PyTorch, a row of weights makes one output.
pub struct Matrices {
  pub data: Vec<Bf16>,
  columns: usize,
}

fn widen(number: Bf16) -> f64 {
  f32::from_bits(u32::from(number.0) << 16).into()
}

impl Matrices {
  /// Uniform around 0.
  pub fn random(seed: u64, rows: usize, columns: usize, variance: f32) -> Self {
    let scale = (3.0 * variance).sqrt() / i32::MAX as f32;
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let draw = |_| {
      state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
      Bf16((((state >> 32) as i32 as f32 * scale).to_bits() >> 16) as u16)
    };
    Self { data: (0..rows * columns).map(draw).collect(), columns }
  }

  pub fn row(&self, index: usize) -> &[Bf16] {
    &self.data[index * self.columns..][..self.columns]
  }

  fn apply(&self, matrix: usize, rows: usize, input: &[f64]) -> Vec<f64> {
    let dot = |row| self.row(matrix * rows + row).iter().zip(input).map(|(&weight, x)| widen(weight) * x).sum();
    (0..rows).map(dot).collect()
  }
}

pub struct Weights {
  pub sizes: Sizes,
  pub router: Matrices,
  pub up: Matrices,
  pub down: Matrices,
  pub projection: Matrices,
}

impl Weights {
  pub fn random(sizes: Sizes) -> Self {
    let Sizes { width, experts, expert_width, classes } = sizes;
    let layer = |seed, rows, columns| Matrices::random(seed, rows, columns, 1.0 / columns as f32);
    Self {
      sizes,
      router: layer(1, experts, width),
      up: layer(2, experts * expert_width, width),
      down: layer(3, experts * width, expert_width),
      projection: layer(4, classes, width),
    }
  }

  /// The device's choice of expert stands if it is within rounding of the best.
  pub fn check(&self, token: &[Bf16], expert: usize, probabilities: &[Bf16]) -> Result<(), String> {
    const TOLERANCE: f64 = 0.03; // Four results on the way are rounded to bf16's 8 bits.
    let Sizes { width, experts, expert_width, classes } = self.sizes;
    let token: Vec<f64> = token.iter().copied().map(widen).collect();
    let scores = self.router.apply(0, experts, &token);
    if let Some(better) = scores.iter().position(|&score| score > scores[expert] + 1e-4) {
      return Err(format!("went to expert {expert}, but {better} scores higher"));
    }
    let hidden: Vec<f64> = self.up.apply(expert, expert_width, &token).iter().map(|x| x / (1.0 + (-x).exp())).collect();
    let logits = self.projection.apply(0, classes, &self.down.apply(expert, width, &hidden));
    let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
    for (class, logit) in logits.iter().enumerate() {
      let (actual, expected) = (widen(probabilities[class]), logit.exp() / total);
      if actual.is_nan() || (actual - expected).abs() > TOLERANCE * expected {
        return Err(format!("class {class} has probability {actual}, not {expected}"));
      }
    }
    Ok(())
  }
}
