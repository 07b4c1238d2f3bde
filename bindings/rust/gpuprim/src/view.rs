use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::error::{fetch, require};
use crate::layout::Layout;
use crate::resource::Resource;
use crate::{Dtype, Element, Result, sys};

/// A strided window on a [`Buffer`](crate::Buffer), or on another library's memory. Making one moves no data.
///
/// ```
/// # use gpuprim::*;
/// # let queue = Queue::new(Device::Host)?;
/// let matrix = queue.from_slice(&[2, 3], &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(queue.read(matrix.view().index(0, 1)?.slice(0, 1..)?)?, [5, 6]);
/// # Ok::<(), Error>(())
/// ```
///
/// It cannot outlive its buffer:
///
/// ```compile_fail,E0505
/// # use gpuprim::*;
/// # let queue = Queue::new(Device::Host)?;
/// let buffer = queue.zeros::<f32>(&[4])?;
/// let view = buffer.view();
/// drop(buffer);
/// queue.read(view)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
  pub(crate) layout: Layout,
  pub(crate) owner: Option<&'a Arc<Resource>>,
  element: PhantomData<T>,
}

/// What operations take as a tensor: a `&Buffer` or a `View`.
pub trait IntoView<'a> {
  /// The type of its elements.
  type Element: Element;

  /// A view of all of it.
  fn into_view(self) -> View<'a, Self::Element>;
}

impl<'a, T: Element> IntoView<'a> for View<'a, T> {
  type Element = T;

  fn into_view(self) -> Self {
    self
  }
}

impl<'a, T: Element> View<'a, T> {
  pub(crate) fn new(layout: Layout, owner: Option<&'a Arc<Resource>>) -> Self {
    Self { layout, owner, element: PhantomData }
  }

  /// A view of another library's memory, such as cudarc's. It is row-major unless `strides`, in elements, is given.
  ///
  /// # Safety
  /// Every element lies in initialised memory that stays allocated until all work and graphs that use the view are
  /// done, which may be after `'a` ends. Nothing else writes it meanwhile, or reads what that work writes, without
  /// being ordered with the queue.
  pub unsafe fn from_raw(address: u64, shape: &[usize], strides: Option<&[usize]>) -> Result<Self> {
    let layout = match strides {
      Some(strides) => Layout::strided(address, T::DTYPE, shape, strides),
      None => Layout::row_major(address, T::DTYPE, shape),
    };
    Ok(Self::new(layout?, None))
  }

  /// A view of a DLPack `DLTensor` of `T`. Booleans are `u8`.
  ///
  /// # Safety
  /// `dl_tensor` points to a valid `DLTensor`, whose memory is as [`from_raw`](Self::from_raw) needs it.
  pub unsafe fn from_dlpack(dl_tensor: *const c_void) -> Result<Self> {
    // SAFETY: the caller's promise.
    let tensor = fetch(|tensor: &mut sys::gpuprim_tensor, error| unsafe {
      sys::gpuprim_tensor_from_dlpack(dl_tensor, tensor, error)
    })?;
    let dtype = Dtype(tensor.dtype);
    require!(dtype == T::DTYPE, "dl_tensor holds {dtype}, not {}; make a view of that type", T::DTYPE);
    Ok(Self::new(Layout::from_raw(&tensor)?, None))
  }

  /// The address of its first element, for your own kernels.
  pub fn address(&self) -> u64 {
    self.layout.address
  }

  /// The size of each axis.
  pub fn shape(&self) -> &[usize] {
    self.layout.shape()
  }

  /// The step along each axis, in elements.
  pub fn strides(&self) -> &[usize] {
    self.layout.strides()
  }

  /// The same elements under another shape. The view must be contiguous.
  pub fn reshape(self, shape: &[usize]) -> Result<Self> {
    Ok(Self { layout: self.layout.reshape(shape)?, ..self })
  }

  /// Keeps a range of one axis.
  pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
    Ok(Self { layout: self.layout.slice(axis, range)?, ..self })
  }

  /// Keeps one index of an axis, and drops that axis.
  pub fn index(self, axis: usize, index: usize) -> Result<Self> {
    Ok(Self { layout: self.layout.index(axis, index)?, ..self })
  }

  /// Keeps every `step`th index of an axis, from the first.
  pub fn step_by(self, axis: usize, step: usize) -> Result<Self> {
    Ok(Self { layout: self.layout.step_by(axis, step)?, ..self })
  }

  /// Swaps two axes.
  pub fn transpose(self, first: usize, second: usize) -> Result<Self> {
    Ok(Self { layout: self.layout.transpose(first, second)?, ..self })
  }

  /// Repeats axes of size 1 and adds leading axes, as NumPy does. The result is for inputs only.
  pub fn broadcast(self, shape: &[usize]) -> Result<Self> {
    Ok(Self { layout: self.layout.broadcast(shape)?, ..self })
  }
}
