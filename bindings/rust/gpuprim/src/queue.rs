use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::{check, create, fetch, require};
use crate::resource::{Handle, Resource};
use crate::{Device, Result, sys};

/// A device, a stream, and the scratch memory for work on it. Work runs in the order it was queued.
///
/// Clones are the same queue, and any thread may use them. It lives until its buffers and graphs are gone too.
#[derive(Clone, Debug)]
pub struct Queue(Arc<Shared>);

#[derive(Debug)]
struct Shared {
  raw: *mut sys::gpuprim_queue,
  device: Device,
  // Held across each call that may be recorded, so that none slips into a capture unnoticed.
  capture: Mutex<Option<Capture>>,
}

// SAFETY: the library lets any thread make any call.
unsafe impl Send for Shared {}
// SAFETY: calls on one queue take turns.
unsafe impl Sync for Shared {}

/// What happened since a capture began.
#[derive(Debug, Default)]
pub(crate) struct Capture {
  pub used: Vec<Arc<Resource>>,
  /// The library refuses to free these until the capture ends.
  pub dropped: Vec<Handle>,
}

/// How much memory a device has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryInfo {
  /// What can still be allocated.
  pub free_bytes: u64,
  /// All of it.
  pub total_bytes: u64,
}

impl Queue {
  /// A queue with a stream of its own.
  pub fn new(device: Device) -> Result<Self> {
    Self::create(device, 0, 0)
  }

  /// A queue on another library's `CUstream`, such as cudarc's `stream.cu_stream() as u64`. 0 is the default stream.
  ///
  /// # Safety
  /// The stream outlives this queue and its buffers, barriers and graphs.
  ///
  /// This queue sees only its own captures. If anything else captures the stream, another `Queue` included, no buffer
  /// is made or dropped meanwhile, and that graph is launched on this stream only. The buffers and barriers that it
  /// recorded outlive it, and are neither moved nor lent by [`host_slice`](crate::Buffer::host_slice) while it exists.
  pub unsafe fn from_stream(device: Device, stream: u64) -> Result<Self> {
    Self::create(device, sys::GPUPRIM_QUEUE_BORROW_STREAM, stream)
  }

  /// A queue that skips the pointer checks, for memory that the driver does not know. It borrows `stream` if given.
  ///
  /// # Safety
  /// The device can address every foreign view used on it. For a stream, see [`from_stream`](Self::from_stream).
  pub unsafe fn with_unchecked_pointers(device: Device, stream: Option<u64>) -> Result<Self> {
    let borrow = stream.map_or(0, |_| sys::GPUPRIM_QUEUE_BORROW_STREAM);
    Self::create(device, borrow | sys::GPUPRIM_QUEUE_UNCHECKED_POINTERS, stream.unwrap_or(0))
  }

  fn create(device: Device, flags: i32, stream: u64) -> Result<Self> {
    let args = sized!(gpuprim_queue_args, flags: flags as u32, stream: stream, device: device.number());
    // SAFETY: the pointers are valid, and the callers vouch for the stream.
    let raw = create(|queue, error| unsafe { sys::gpuprim_queue_create(&args, queue, error) })?;
    Ok(Self(Arc::new(Shared { raw, device, capture: Mutex::new(None) })))
  }

  /// Where its work runs.
  pub fn device(&self) -> Device {
    self.0.device
  }

  /// Waits for the queue's work, then reports any fault.
  pub fn synchronize(&self) -> Result<()> {
    // SAFETY: the queue is alive.
    check(|error| unsafe { sys::gpuprim_queue_synchronize(self.raw(), error) })
  }

  /// The queue's `CUstream`, for your own kernels; 0 on the host back end.
  pub fn stream(&self) -> Result<u64> {
    // SAFETY: the queue is alive.
    fetch(|stream: &mut u64, error| unsafe { sys::gpuprim_queue_get_stream(self.raw(), stream, error) })
  }

  /// How much memory the device has.
  pub fn memory_info(&self) -> Result<MemoryInfo> {
    // SAFETY: the queue is alive.
    fetch(|info: &mut MemoryInfo, error| unsafe {
      sys::gpuprim_memory_info(self.raw(), &mut info.free_bytes, &mut info.total_bytes, error)
    })
  }

  pub(crate) fn raw(&self) -> *mut sys::gpuprim_queue {
    self.0.raw
  }

  /// Dropping a [`Resource`] takes this lock too.
  pub(crate) fn lock(&self) -> MutexGuard<'_, Option<Capture>> {
    self.0.capture.lock().unwrap_or_else(PoisonError::into_inner)
  }

  /// Makes a call whose work touches `used`. They then live until it has run, since their release waits for this queue
  /// and a graph holds on to them.
  pub(crate) fn submit<'a>(
    &self,
    used: impl IntoIterator<Item = &'a Arc<Resource>>,
    call: impl FnOnce(*mut sys::gpuprim_queue, *mut sys::gpuprim_error) -> sys::gpuprim_status,
  ) -> Result<()> {
    let mut capture = self.lock();
    for resource in used {
      let Resource { queue, handle } = &**resource;
      require!(queue.raw() == self.raw(), "{handle} belongs to another queue; hand it over with Buffer::move_to");
      if let Some(capture) = &mut *capture {
        capture.used.push(Arc::clone(resource));
      }
    }
    check(|error| call(self.raw(), error))
  }
}

impl Drop for Shared {
  fn drop(&mut self) {
    // SAFETY: nothing else refers to the queue. If refused, it leaks.
    unsafe { sys::gpuprim_queue_destroy(self.raw, std::ptr::null_mut()) };
  }
}
