use std::sync::Arc;
use std::time::Duration;

use crate::error::{create, fetch};
use crate::resource::{Handle, Resource};
use crate::{Memory, Queue, Result, sys};

/// A grid barrier for your own kernels, which use it through `<gpuprim/grid_barrier.cuh>`.
///
/// Dropping it waits for its queue's work.
#[derive(Debug)]
pub struct Barrier(Arc<Resource>);

impl Barrier {
  /// A barrier for this many blocks, in device memory, that times out after 30 s.
  pub fn new(queue: &Queue, blocks: u32) -> Result<Self> {
    Self::with_options(queue, blocks, Memory::Device, None)
  }

  /// A barrier whose state lies in `memory`. `queue` reports its timeouts.
  pub fn with_options(queue: &Queue, blocks: u32, memory: Memory, timeout: Option<Duration>) -> Result<Self> {
    let microseconds = timeout.map_or(0, |timeout| timeout.as_micros().clamp(1, u64::MAX.into()) as u64);
    let blocks = blocks.try_into().unwrap_or(i32::MAX);
    let args = sized!(gpuprim_barrier_args, blocks: blocks, memory: memory as i32, timeout_microseconds: microseconds);
    // SAFETY: the queue is alive.
    let raw = create(|barrier, error| unsafe { sys::gpuprim_barrier_create(queue.raw(), &args, barrier, error) })?;
    Ok(Self(Arc::new(Resource { queue: queue.clone(), handle: Handle::Barrier(raw) })))
  }

  /// The value to pass to a kernel.
  pub fn handle(&self) -> Result<u64> {
    // SAFETY: the barrier is alive.
    fetch(|handle: &mut u64, error| unsafe { sys::gpuprim_barrier_get_handle(self.raw(), handle, error) })
  }

  /// Queues what makes it usable again after a timeout.
  pub fn reset(&self) -> Result<()> {
    // SAFETY: the barrier is alive.
    self.0.queue.submit([&self.0], |queue, error| unsafe { sys::gpuprim_barrier_reset(queue, self.raw(), error) })
  }

  fn raw(&self) -> *mut sys::gpuprim_barrier {
    let Handle::Barrier(raw) = self.0.handle else { unreachable!("a barrier holds a barrier's handle") };
    raw
  }
}

/// One of your own kernels with the shape of its blocks, for a launch that makes all blocks resident.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(sys::gpuprim_barrier_launch_args);

impl Kernel {
  /// # Safety
  /// `function` is a `CUfunction` of the context of each queue that it is used on, and stays loaded meanwhile.
  pub unsafe fn from_cufunction(function: u64, block: [u32; 3]) -> Self {
    Self(sized!(gpuprim_barrier_launch_args, function: function, block: block))
  }

  /// # Safety
  /// `kernel` is a `CUkernel`, and stays loaded while this is used.
  pub unsafe fn from_cukernel(kernel: u64, block: [u32; 3]) -> Self {
    let flags = sys::GPUPRIM_BARRIER_CUKERNEL as u32;
    Self(sized!(gpuprim_barrier_launch_args, function: kernel, block: block, flags: flags))
  }

  /// Gives each block this much dynamic shared memory.
  #[must_use]
  pub fn shared_bytes(mut self, bytes: u64) -> Self {
    self.0.shared_bytes = bytes;
    self
  }

  /// The most blocks that can be resident at once.
  pub fn max_blocks(&self, queue: &Queue) -> Result<u32> {
    // SAFETY: the constructor's caller vouched for the function.
    let blocks =
      fetch(|blocks: &mut i32, error| unsafe { sys::gpuprim_barrier_max_blocks(queue.raw(), &self.0, blocks, error) })?;
    Ok(blocks as u32)
  }

  /// Queues the kernel.
  ///
  /// # Safety
  /// `parameters` is a `#[repr(C)]` struct of the kernel's parameters, and the kernel is sound with them. The buffers
  /// and barriers that it reaches belong to `queue`. A graph does not know of them: they outlive any graph that records
  /// this launch, and are neither lent by `host_slice` nor moved while it exists.
  pub unsafe fn launch<P: Copy>(&self, queue: &Queue, grid: [u32; 3], parameters: &P) -> Result<()> {
    let args = sys::gpuprim_barrier_launch_args { grid, ..self.0 };
    // SAFETY: the caller's promise.
    queue.submit([], |queue, error| unsafe {
      sys::gpuprim_barrier_launch(queue, &args, std::ptr::from_ref(parameters).cast(), size_of::<P>(), error)
    })
  }
}
