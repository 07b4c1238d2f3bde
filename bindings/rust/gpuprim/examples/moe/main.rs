//! A top-1 mixture-of-experts layer, an output projection and softmax as one graph, replayed on new tokens.
//!
//! usage: moe [--host] [--time]     --time takes 128 experts of 2,048 x 768, as ../moe_torch.py does.

mod reference;

use std::error::Error;
use std::time::Duration;

use gpuprim::{Activation, Bf16, Buffer, Device, Graph, Op, Queue, Result};
use reference::{Matrices, Sizes, Weights};

/// The weights, and room for every result between the tokens and their probabilities.
struct Model {
  queue: Queue,
  router: Buffer<Bf16>,
  up: Buffer<Bf16>,
  down: Buffer<Bf16>,
  projection: Buffer<Bf16>,
  tokens: Buffer<Bf16>,
  scores: Buffer<f32>,
  choices: Buffer<i32>,
  order: Buffer<i32>,
  offsets: Buffer<i32>,
  grouped: Buffer<Bf16>,
  hidden: Buffer<Bf16>,
  mixed: Buffer<Bf16>,
  probabilities: Buffer<Bf16>,
}

impl Model {
  fn new(queue: &Queue, weights: &Weights, tokens: usize) -> Result<Self> {
    let Sizes { width, experts, expert_width, classes } = weights.sizes;
    Ok(Self {
      queue: queue.clone(),
      router: queue.from_slice(&[experts, width], &weights.router.data)?,
      up: queue.from_slice(&[experts, expert_width, width], &weights.up.data)?,
      down: queue.from_slice(&[experts, width, expert_width], &weights.down.data)?,
      projection: queue.from_slice(&[classes, width], &weights.projection.data)?,
      tokens: queue.zeros(&[tokens, width])?,
      scores: queue.zeros(&[tokens, experts])?,
      choices: queue.zeros(&[tokens])?,
      order: queue.zeros(&[tokens])?,
      offsets: queue.zeros(&[experts + 1])?,
      grouped: queue.zeros(&[tokens, width])?,
      hidden: queue.zeros(&[tokens, expert_width])?,
      mixed: queue.zeros(&[tokens, width])?,
      probabilities: queue.zeros(&[tokens, classes])?,
    })
  }

  /// How many tokens each expert gets is known only to the device.
  fn mix_experts(&self) -> Result<()> {
    let Self { queue, tokens, scores, choices, order, offsets, grouped, hidden, mixed, .. } = self;
    let (up, down) = (self.up.view().transpose(1, 2)?, self.down.view().transpose(1, 2)?);
    queue.gemm(tokens, self.router.view().transpose(0, 1)?, scores).run()?;
    queue.reduce(Op::Argmax, scores, choices).axes(&[1]).run()?;
    queue.partition(choices, order, offsets).run()?;
    queue.gather(tokens, order, grouped).run()?;
    queue.gemm(grouped, up, hidden).group_offsets(offsets).activation(Activation::Silu).run()?;
    queue.gemm(hidden, down, grouped).group_offsets(offsets).run()?;
    queue.scatter(grouped, order, mixed).unique().run()
  }

  fn forward(&self) -> Result<()> {
    let Self { queue, mixed, probabilities, .. } = self;
    self.mix_experts()?;
    queue.gemm(mixed, self.projection.view().transpose(0, 1)?, probabilities).run()?;
    queue.softmax(probabilities, probabilities).run()
  }
}

fn median_time(queue: &Queue, graph: &Graph) -> Result<Duration> {
  const LAUNCHES: u32 = 10;
  let sample = |_| {
    let start = queue.record_event()?;
    (0..LAUNCHES).try_for_each(|_| graph.launch())?;
    Ok(queue.record_event()?.duration_since(&start)? / LAUNCHES)
  };
  let mut times = (0..9).map(sample).collect::<Result<Vec<_>>>()?;
  times.sort();
  Ok(times[times.len() / 2])
}

fn main() -> std::result::Result<(), Box<dyn Error>> {
  let (mut device, mut timed) = (Device::Gpu(0), false);
  for argument in std::env::args().skip(1) {
    match argument.as_str() {
      "--host" => device = Device::Host,
      "--time" => timed = true,
      _ => return Err(format!("unknown argument {argument}; usage: moe [--host] [--time]").into()),
    }
  }
  let queue = Queue::new(device)?;
  let (sizes, batches) = match timed {
    true => (Sizes { width: 2048, experts: 128, expert_width: 768, classes: 2048 }, [16_384, 64]),
    false => (Sizes { width: 72, experts: 12, expert_width: 40, classes: 50 }, [300, 5]),
  };
  let weights = Weights::random(sizes);

  for count in batches {
    let model = Model::new(&queue, &weights, count)?;
    let graph = queue.capture(|| model.forward())?;
    for seed in [10, 11] {
      let tokens = Matrices::random(seed, count, sizes.width, 1.0);
      model.tokens.write(&tokens.data)?;
      graph.launch()?;
      let choices = model.choices.to_vec()?;
      for token in (0..count).rev().step_by(if timed { count / 16 } else { 1 }) {
        let probabilities = queue.read(model.probabilities.view().index(0, token)?)?;
        let verdict = weights.check(tokens.row(token), choices[token] as usize, &probabilities);
        verdict.map_err(|mistake| format!("token {token} of {count}: {mistake}"))?;
      }
    }
    println!("{count} tokens match the reference");
    if timed {
      let layer = median_time(&queue, &queue.capture(|| model.mix_experts())?)?;
      println!("{count} tokens: layer {layer:.1?}, with projection and softmax {:.1?}", median_time(&queue, &graph)?);
    }
  }
  Ok(())
}
