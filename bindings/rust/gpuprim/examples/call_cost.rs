//! Times every operation on a small and a large input: the host's time in one call, and the time until it has run.
//! The calls are those of the repository's examples/call_cost.cu.
//!
//! usage: call_cost [--host]

#[path = "support/driver.rs"]
mod driver;

use std::error::Error;
use std::time::Instant;

use gpuprim::{Bf16, Device, Kernel, Op, Queue, Result, Select};

const EMPTY_KERNEL: &[u8] = b".version 7.0\n.target sm_80\n.address_size 64\n.entry kernel() { ret; }\0";

struct Timer<'a> {
  queue: &'a Queue,
  /// The empty kernel's `CUfunction`, on a GPU.
  function: Option<u64>,
  /// Few enough that the driver's launch queue never fills.
  calls: u32,
  side: usize,
}

impl Timer<'_> {
  /// Microseconds per call: on the host, and until all have run.
  fn time_batch(&self, call: impl Fn() -> Result<()>) -> Result<(f64, f64)> {
    self.queue.synchronize()?;
    let start = Instant::now();
    let per_call = || start.elapsed().as_secs_f64() * 1e6 / f64::from(self.calls);
    (0..self.calls).try_for_each(|_| call())?;
    let host = per_call();
    self.queue.synchronize()?;
    Ok((host, per_call()))
  }

  /// The cheapest launch there is: an empty kernel without parameters, straight through the driver.
  fn time_bare_launches(&self) -> Result<f64> {
    let Some(function) = self.function else { return Ok(0.0) };
    let stream = self.queue.stream()?;
    let (host, _) = self.time_batch(|| {
      // SAFETY: the types are those of cuda.h, and the kernel does nothing.
      unsafe {
        driver::cuda!(c"cuLaunchKernel", function => u64, 1 => u32, 1 => u32, 1 => u32, 32 => u32, 1 => u32, 1 => u32,
                      0 => u32, stream => u64, 0 => u64, 0 => u64);
      }
      Ok(())
    })?;
    Ok(host)
  }

  /// The cost of a launch drifts by tenths of a microsecond, so bare ones take turns with the operation.
  fn report(&self, name: &str, call: impl Fn() -> Result<()>) -> Result<()> {
    let (mut bare, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..21 {
      bare.push(self.time_bare_launches()?);
      ours.push(self.time_batch(&call)?);
    }
    let (host, total) = ours.into_iter().unzip();
    let [bare, host, total] = [bare, host, total].map(|mut times| {
      times.sort_by(f64::total_cmp);
      times[times.len() / 2]
    });
    println!("{name:<18}{:>10}{bare:>10.2}{host:>10.2}{total:>10.2}", self.side * self.side);
    Ok(())
  }
}

/// Each call builds its arguments anew, as most programs do.
fn time_operations(timer: &Timer) -> Result<()> {
  let Timer { queue, side, .. } = *timer;
  let elements = side * side;
  let integers = |count, value: &dyn Fn(usize) -> usize| {
    queue.from_slice(&[count], &(0..count).map(|i| value(i) as i32).collect::<Vec<_>>())
  };
  let keys = integers(elements, &|i| i * 2_654_435_761 / 1024 % 16)?;
  let segments = integers(side + 1, &|i| i * side)?;
  let rows = integers(side, &|i| side - 1 - i)?;
  let (indices, buckets) = (queue.zeros::<i32>(&[elements])?, queue.zeros::<i32>(&[17])?);
  let (input, output) = (queue.zeros::<f32>(&[side, side])?, queue.zeros::<f32>(&[side, side])?);
  let (factor, product) = (queue.zeros::<Bf16>(&[side, side])?, queue.zeros::<Bf16>(&[side, side])?);
  let (anchors, sums, count) = (queue.zeros::<f32>(&[side])?, queue.zeros::<f32>(&[side])?, queue.zeros(&[])?);
  let (flat, transposed) = (input.view().reshape(&[elements])?, input.view().transpose(0, 1)?);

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
  let queue = &Queue::new(device)?;
  println!("{}\noperation           elements   bare us   host us  total us", device.info()?.name);
  if device == Device::Host {
    return Ok(time_operations(&Timer { queue, function: None, calls: 10, side: 8 })?);
  }
  let (_, function) = driver::load(EMPTY_KERNEL);
  let small = Timer { queue, function: Some(function), calls: 100, side: 64 };
  // SAFETY: the kernel is never unloaded, has no parameters and does nothing.
  let launch = || unsafe { Kernel::from_cufunction(function, [32, 1, 1]).launch(queue, [1; 3], &()) };
  small.report("barrier_launch", launch)?;
  time_operations(&small)?;
  Ok(time_operations(&Timer { calls: 20, side: 4096, ..small })?)
}
