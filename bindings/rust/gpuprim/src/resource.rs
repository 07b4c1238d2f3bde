use std::fmt;
use std::ptr::null_mut;

use crate::{Queue, sys};

/// Something that queued work may refer to. All such work is on `queue`.
pub(crate) struct Resource {
  pub queue: Queue,
  pub handle: Handle,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Handle {
  Memory(u64),
  Barrier(*mut sys::gpuprim_barrier),
}

// SAFETY: the library lets any thread make any call.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Handle {
  /// Waits for the queue's work, then frees. If that fails it leaks, which is safe.
  ///
  /// # Safety
  /// No graph, other queue or later call uses the handle.
  pub unsafe fn release(self, queue: &Queue) {
    // SAFETY: the caller's promise.
    unsafe {
      match self {
        Handle::Memory(address) => sys::gpuprim_free(queue.raw(), address, null_mut()),
        Handle::Barrier(barrier) => sys::gpuprim_barrier_destroy(queue.raw(), barrier, null_mut()),
      }
    };
  }
}

impl fmt::Display for Handle {
  fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    match self {
      Handle::Memory(address) => write!(formatter, "the buffer at {address:#x}"),
      Handle::Barrier(_) => write!(formatter, "the barrier"),
    }
  }
}

// Leaves out the queue, whose capture may lead back here.
impl fmt::Debug for Resource {
  fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(formatter, "{}", self.handle)
  }
}

impl Drop for Resource {
  fn drop(&mut self) {
    match &mut *self.queue.lock() {
      Some(capture) => capture.dropped.push(self.handle),
      // SAFETY: a graph that used it would still own it.
      None => unsafe { self.handle.release(&self.queue) },
    }
  }
}
