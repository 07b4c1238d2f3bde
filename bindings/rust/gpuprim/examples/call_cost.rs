//! Times every operation on a small and a large input: the host's time in one call, and the time until it has run.
//!
//! usage: call_cost [--host]

#[path = "support/driver.rs"]
mod driver;

use std::error::Error;
use std::time::Instant;

use gpuprim::{Bf16, Device, Kernel, Op, Queue, Result, Select};

struct Timer<'a> {
  queue: &'a Queue,
  /// Few enough that the driver's launch queue never fills.
  calls: u32,
  elements: usize,
}

impl Timer<'_> {
  fn report(&self, name: &str, call: impl Fn() -> Result<()>) -> Result<()> {
    let (mut host, mut total) = (Vec::new(), Vec::new());
    for _ in 0..21 {
      self.queue.synchronize()?;
      let start = Instant::now();
      (0..self.calls).try_for_each(|_| call())?;
      host.push(start.elapsed());
      self.queue.synchronize()?;
      total.push(start.elapsed());
    }
    let [host, total] = [host, total].map(|mut times| {
      times.sort();
      times[times.len() / 2].as_secs_f64() * 1e6 / f64::from(self.calls)
    });
    println!("{name:<18}{:>10}{host:>10.2}{total:>10.2}", self.elements);
    Ok(())
  }
}

fn time_launches(queue: &Queue) -> Result<()> {
  let (_, function) = driver::load(b".version 7.0\n.target sm_80\n.address_size 64\n.entry kernel() { ret; }\0");
  let stream = queue.stream()?;
  let timer = Timer { queue, calls: 100, elements: 0 };
  timer.report("bare launch", || {
    // SAFETY: the types are those of cuda.h, and the kernel does nothing.
    unsafe {
      driver::cuda!(c"cuLaunchKernel", function => u64, 1 => u32, 1 => u32, 1 => u32, 32 => u32, 1 => u32, 1 => u32,
                    0 => u32, stream => u64, 0 => u64, 0 => u64);
    }
    Ok(())
  })?;
  // SAFETY: the kernel is never unloaded, has no parameters and does nothing.
  timer.report("barrier_launch", || unsafe { Kernel::from_cufunction(function, [32, 1, 1]).launch(queue, [1; 3], &()) })
}

fn scramble(index: usize) -> usize {
  let product = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
  (product ^ (product >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
}

/// Each call builds its arguments anew, as most programs do.
fn time_operations(queue: &Queue, side: usize, calls: u32) -> Result<()> {
  let elements = side * side;
  let integers = |count, value: &dyn Fn(usize) -> usize| {
    queue.from_slice(&[count], &(0..count).map(|i| value(i) as i32).collect::<Vec<_>>())
  };
  let keys = integers(elements, &|i| scramble(i) % 16)?;
  let reals: Vec<f32> = (0..elements).map(|i| (scramble(i) % 2048) as f32 / 1024.0 - 1.0).collect();
  let halves: Vec<Bf16> = reals.iter().map(|real| Bf16((real.to_bits() >> 16) as u16)).collect();
  let segments = integers(side + 1, &|i| i * side)?;
  let rows = integers(side, &|i| side - 1 - i)?;
  let (indices, buckets) = (queue.zeros::<i32>(&[elements])?, queue.zeros::<i32>(&[17])?);
  let (input, output) = (queue.from_slice(&[side, side], &reals)?, queue.zeros::<f32>(&[side, side])?);
  let (factor, product) = (queue.from_slice(&[side, side], &halves)?, queue.zeros::<Bf16>(&[side, side])?);
  let (anchors, sums, count) = (queue.zeros::<f32>(&[side])?, queue.zeros::<f32>(&[side])?, queue.zeros(&[])?);
  let (flat, transposed) = (input.view().reshape(&[elements])?, input.view().transpose(0, 1)?);

  let timer = Timer { queue, calls, elements };
  timer.report("gemm", || queue.gemm(&factor, &factor, &product).run())?;
  timer.report("compact", || queue.compact(&keys, Select::Less(8.into()), &count).indices(&indices).run())?;
  timer.report("partition", || queue.partition(&keys, &indices, &buckets).run())?;
  timer.report("scan", || queue.scan(&keys, &indices).run())?;
  timer.report("reduce", || queue.reduce(Op::Sum, &input, &sums).axes(&[1]).run())?;
  timer.report("segmented_reduce", || queue.segmented_reduce(Op::Sum, flat, &segments, &sums).run())?;
  timer.report("rescaled_reduce", || queue.rescaled_reduce(&input, &anchors).sum(&sums).axes(&[1]).run())?;
  timer.report("softmax", || queue.softmax(&input, &output).run())?;
  timer.report("gather", || queue.gather(&input, &rows, &output).run())?;
  timer.report("scatter", || queue.scatter(&input, &rows, &output).unique().run())?;
  timer.report("tile_copy", || queue.tile_copy(transposed, &output).run())
}

fn main() -> std::result::Result<(), Box<dyn Error>> {
  let device = match std::env::args().nth(1).as_deref() {
    None => Device::Gpu(0),
    Some("--host") => Device::Host,
    Some(other) => return Err(format!("unknown argument {other}; usage: call_cost [--host]").into()),
  };
  let queue = Queue::new(device)?;
  println!("{}\n{:<18}{:>10}{:>10}{:>10}", device.info()?.name, "operation", "elements", "host us", "total us");
  if device == Device::Host {
    return Ok(time_operations(&queue, 8, 10)?);
  }
  time_launches(&queue)?;
  time_operations(&queue, 64, 100)?;
  Ok(time_operations(&queue, 4096, 20)?)
}
