use std::marker::PhantomData;
use std::sync::Arc;

use crate::error::{check, fetch, require};
use crate::layout::Layout;
use crate::resource::{Handle, Resource};
use crate::{Element, Error, IntoView, Queue, Result, View, sys};

/// Where an allocation lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(i32)]
pub enum Memory {
  /// The device's own memory.
  #[default]
  Device = sys::GPUPRIM_MEMORY_DEVICE,
  /// Host memory that the GPU can address too.
  Pinned = sys::GPUPRIM_MEMORY_PINNED,
}

/// A row-major tensor that owns its memory and belongs to one queue.
///
/// Dropping it waits for that queue's work. If a graph uses it, the memory lasts until the graph is dropped too.
#[derive(Debug)]
pub struct Buffer<T> {
  resource: Arc<Resource>,
  layout: Layout,
  memory: Memory,
  element: PhantomData<T>,
}

impl Queue {
  /// A buffer of zeros in device memory. The shape `&[]` holds one element.
  pub fn zeros<T: Element>(&self, shape: &[usize]) -> Result<Buffer<T>> {
    self.zeros_in(Memory::Device, shape)
  }

  /// A buffer of zeros in the given kind of memory.
  pub fn zeros_in<T: Element>(&self, memory: Memory, shape: &[usize]) -> Result<Buffer<T>> {
    let buffer = self.uninitialised(memory, shape)?;
    let bytes = buffer.layout.contiguous_bytes()?;
    let capture = self.lock();
    // The fill would only be recorded.
    require!(capture.is_none(), "cannot make a buffer while the queue is being captured; make it beforehand");
    // SAFETY: these are the buffer's bytes, and its release waits for this queue.
    check(|error| unsafe { sys::gpuprim_fill(self.raw(), buffer.layout.address, 0, bytes, error) })?;
    Ok(buffer)
  }

  /// A buffer in device memory that holds a copy of `data`.
  pub fn from_slice<T: Element>(&self, shape: &[usize], data: &[T]) -> Result<Buffer<T>> {
    let buffer = self.uninitialised(Memory::Device, shape)?;
    buffer.write(data)?;
    Ok(buffer)
  }

  fn uninitialised<T: Element>(&self, memory: Memory, shape: &[usize]) -> Result<Buffer<T>> {
    let mut layout = Layout::row_major(0, T::DTYPE, shape)?;
    let bytes = layout.contiguous_bytes()?;
    // SAFETY: the queue is alive.
    layout.address = fetch(|address: &mut u64, error| unsafe {
      sys::gpuprim_allocate(self.raw(), memory as i32, bytes, address, error)
    })?;
    let resource = Arc::new(Resource { queue: self.clone(), handle: Handle::Memory(layout.address) });
    Ok(Buffer { resource, layout, memory, element: PhantomData })
  }

  /// Copies `data` to a contiguous tensor after the queue's earlier work, and waits for that.
  pub fn write<'a, T: Element>(&self, destination: impl IntoView<'a, Element = T>, data: &[T]) -> Result<()> {
    let view = destination.into_view();
    let bytes = view.bytes_for(data.len())?;
    // SAFETY: both sides have that many bytes, and the copy is over on return.
    self.submit(view.owner, |queue, error| unsafe {
      sys::gpuprim_upload(queue, view.address(), data.as_ptr().cast(), bytes, error)
    })
  }

  /// Waits for the queue's work, reports any fault, and copies a contiguous tensor to `data`.
  pub fn read_into<'a, T: Element>(&self, source: impl IntoView<'a, Element = T>, data: &mut [T]) -> Result<()> {
    let view = source.into_view();
    let bytes = view.bytes_for(data.len())?;
    // SAFETY: both sides have that many bytes, any bits are a valid T, and the copy is over on return.
    self.submit(view.owner, |queue, error| unsafe {
      sys::gpuprim_download(queue, data.as_mut_ptr().cast(), view.address(), bytes, error)
    })
  }

  /// Like [`read_into`](Self::read_into), to a new vector.
  pub fn read<'a, T: Element>(&self, source: impl IntoView<'a, Element = T>) -> Result<Vec<T>> {
    let view = source.into_view();
    view.layout.contiguous_bytes()?; // A broadcast can be larger than any memory.
    let mut data = vec![T::default(); view.layout.len()];
    self.read_into(view, &mut data)?;
    Ok(data)
  }

  /// Queues a copy between contiguous tensors with equally many elements.
  pub fn copy<'a, T: Element>(
    &self,
    source: impl IntoView<'a, Element = T>,
    destination: impl IntoView<'a, Element = T>,
  ) -> Result<()> {
    let (source, destination) = (source.into_view(), destination.into_view());
    source.layout.contiguous_bytes()?;
    let bytes = destination.bytes_for(source.layout.len())?;
    // SAFETY: both sides have that many bytes.
    self.submit(source.owner.into_iter().chain(destination.owner), |queue, error| unsafe {
      sys::gpuprim_copy(queue, destination.address(), source.address(), bytes, error)
    })
  }

  /// Queues setting every byte of a contiguous tensor.
  pub fn fill_bytes<'a>(&self, destination: impl IntoView<'a>, byte: u8) -> Result<()> {
    let view = destination.into_view();
    let bytes = view.layout.contiguous_bytes()?;
    // SAFETY: the view has that many bytes.
    self.submit(view.owner, |queue, error| unsafe { sys::gpuprim_fill(queue, view.address(), byte, bytes, error) })
  }
}

impl<T: Element> View<'_, T> {
  fn bytes_for(&self, elements: usize) -> Result<u64> {
    require!(elements == self.layout.len(), "shape {:?} must have the other side's {elements} elements", self.shape());
    self.layout.contiguous_bytes()
  }
}

impl<T: Element> Buffer<T> {
  /// A view of all of it, to slice, transpose or reshape.
  pub fn view(&self) -> View<'_, T> {
    View::new(self.layout, Some(&self.resource))
  }

  /// The size of each axis.
  pub fn shape(&self) -> &[usize] {
    self.layout.shape()
  }

  /// The queue that it belongs to.
  pub fn queue(&self) -> &Queue {
    &self.resource.queue
  }

  /// [`Queue::write`] on its own queue.
  pub fn write(&self, data: &[T]) -> Result<()> {
    self.queue().write(self, data)
  }

  /// [`Queue::read`] on its own queue.
  pub fn to_vec(&self) -> Result<Vec<T>> {
    self.queue().read(self)
  }

  /// Waits for the queue's work, and lends a pinned buffer's elements in place. Refused while a graph uses it.
  ///
  /// No work can be queued on the buffer meanwhile:
  ///
  /// ```compile_fail,E0502
  /// # use gpuprim::*;
  /// # let queue = Queue::new(Device::Host)?;
  /// let mut buffer = queue.zeros_in::<u8>(Memory::Pinned, &[4])?;
  /// let bytes = buffer.host_slice()?;
  /// queue.fill_bytes(&buffer, 1)?;
  /// bytes[0] = 2;
  /// # Ok::<(), Error>(())
  /// ```
  pub fn host_slice(&mut self) -> Result<&mut [T]> {
    require!(self.memory == Memory::Pinned, "the buffer is in device memory; make it with Memory::Pinned");
    self.unshared()?.queue.synchronize()?;
    Ok(match self.layout.len() {
      0 => &mut [],
      // SAFETY: it is initialised host memory. Earlier work is over, and no view or graph exists to queue more.
      len => unsafe { std::slice::from_raw_parts_mut(self.layout.address as *mut T, len) },
    })
  }

  /// Hands it to another queue of the same device, whose later work then follows the old queue's earlier work. The
  /// host does not wait. Refused while a graph uses it.
  pub fn move_to(&mut self, queue: &Queue) -> Result<()> {
    let resource = self.unshared()?;
    queue.wait_for(&resource.queue.record_event()?)?;
    resource.queue = queue.clone();
    Ok(())
  }

  fn unshared(&mut self) -> Result<&mut Resource> {
    let handle = self.resource.handle;
    Arc::get_mut(&mut self.resource).ok_or_else(|| Error::invalid(format!("a graph uses {handle}; drop that first")))
  }
}

impl<'a, T: Element> IntoView<'a> for &'a Buffer<T> {
  type Element = T;

  fn into_view(self) -> View<'a, T> {
    self.view()
  }
}
