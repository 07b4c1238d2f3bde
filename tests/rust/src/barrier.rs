use std::time::Duration;

use gpuprim::{Barrier, ErrorKind, Kernel, Memory, Queue, Result};

use crate::driver;
use crate::support::*;

cases! {
  Host: the_host_has_no_barriers;
  Gpu: blocks_meet, a_timeout_lasts_until_the_reset;
}

const NOBODY: u64 = u64::MAX;

/// barrier_kernel.cu, by each kind of handle.
fn kernels() -> [Kernel; 2] {
  let (kernel, function) = driver::load(&std::fs::read(built("share/rust_barrier_kernel.fatbin")).unwrap());
  // SAFETY: they are never unloaded.
  unsafe { [Kernel::from_cukernel(kernel, [64, 1, 1]), Kernel::from_cufunction(function, [64, 1, 1])] }
}

fn sum_block_numbers(queue: &Queue, kernel: Kernel, barrier: &Barrier, blocks: u32, absent: u64) -> Result<Vec<u32>> {
  let sums = queue.zeros(&[blocks as usize])?;
  // SAFETY: these are its parameters, and each block writes one element.
  unsafe { kernel.launch(queue, [blocks, 1, 1], &[barrier.handle()?, sums.view().address(), absent])? };
  sums.to_vec()
}

fn the_host_has_no_barriers(queue: &Queue) -> Result<()> {
  assert_fails(Barrier::new(queue, 2), ErrorKind::Unsupported, "GPU");
  Ok(())
}

fn blocks_meet(queue: &Queue) -> Result<()> {
  for kernel in kernels() {
    let roomy = kernel.shared_bytes(40_000);
    let blocks = roomy.max_blocks(queue)?;
    assert!(blocks < kernel.max_blocks(queue)?);
    let barrier = Barrier::new(queue, blocks)?;
    let sums = sum_block_numbers(queue, roomy, &barrier, blocks, NOBODY)?;
    assert_eq!(sums, vec![blocks * (blocks - 1) / 2; blocks as usize]);
    assert_fails(sum_block_numbers(queue, kernel, &barrier, 3, NOBODY), ErrorKind::BarrierMismatch, "3 blocks");
  }
  Ok(())
}

fn a_timeout_lasts_until_the_reset(queue: &Queue) -> Result<()> {
  let [kernel, _] = kernels();
  let barrier = Barrier::with_options(queue, 4, Memory::Pinned, Some(Duration::from_millis(500)))?;
  for absent in [2, NOBODY] {
    assert_fails(sum_block_numbers(queue, kernel, &barrier, 4, absent), ErrorKind::BarrierTimeout, "reset");
  }
  barrier.reset()?;
  assert_eq!(sum_block_numbers(queue, kernel, &barrier, 4, NOBODY)?, [6; 4]);
  Ok(())
}
