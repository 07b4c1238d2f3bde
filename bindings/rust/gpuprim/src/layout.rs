//! Shapes and strides. Every transformation yields a subset of the elements that it started from, which is what keeps
//! a view inside its buffer.

use std::ops::{Bound, RangeBounds};

use crate::error::require;
use crate::{Dtype, Result, sys};

pub(crate) const MAX_RANK: usize = sys::GPUPRIM_MAX_RANK as usize;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
  pub address: u64,
  dtype: Dtype,
  rank: usize,
  shape: [usize; MAX_RANK],
  strides: [usize; MAX_RANK],
}

impl Layout {
  pub fn row_major(address: u64, dtype: Dtype, shape: &[usize]) -> Result<Self> {
    let rank = shape.len();
    require!(rank <= MAX_RANK, "shape {shape:?} has {rank} axes; the limit is {MAX_RANK}");
    let mut layout = Self { address, dtype, rank, shape: [0; MAX_RANK], strides: [0; MAX_RANK] };
    let mut stride = 1_usize;
    for axis in (0..rank).rev() {
      (layout.shape[axis], layout.strides[axis]) = (shape[axis], stride);
      stride = stride.saturating_mul(shape[axis].max(1));
    }
    require!(stride <= isize::MAX as usize / dtype.size(), "shape {shape:?} of {dtype} overflows the address space");
    Ok(layout)
  }

  pub fn strided(address: u64, dtype: Dtype, shape: &[usize], strides: &[usize]) -> Result<Self> {
    require!(strides.len() == shape.len(), "strides {strides:?} must have one entry for each of shape {shape:?}");
    let mut layout = Self::row_major(address, dtype, shape)?;
    layout.strides[..strides.len()].copy_from_slice(strides);
    Ok(layout)
  }

  pub fn from_raw(tensor: &sys::gpuprim_tensor) -> Result<Self> {
    let (dtype, rank) = (Dtype(tensor.dtype), tensor.rank as usize);
    let [shape, strides] = [tensor.shape, tensor.strides].map(|sizes| sizes.map(|size| size as usize));
    match tensor.flags & sys::GPUPRIM_TENSOR_STRIDED as u64 {
      0 => Self::row_major(tensor.address, dtype, &shape[..rank]),
      _ => Self::strided(tensor.address, dtype, &shape[..rank], &strides[..rank]),
    }
  }

  #[inline]
  pub fn to_raw(self) -> sys::gpuprim_tensor {
    sys::gpuprim_tensor {
      address: self.address,
      dtype: self.dtype.0,
      rank: self.rank as i32,
      flags: sys::GPUPRIM_TENSOR_STRIDED as u64,
      shape: self.shape.map(|size| size as i64),
      strides: self.strides.map(|stride| stride as i64),
    }
  }

  pub fn shape(&self) -> &[usize] {
    &self.shape[..self.rank]
  }

  pub fn strides(&self) -> &[usize] {
    &self.strides[..self.rank]
  }

  pub fn len(&self) -> usize {
    self.shape().iter().product()
  }

  /// Its size in bytes, if it has no gaps and is in row-major order.
  pub fn contiguous_bytes(&self) -> Result<u64> {
    let (shape, strides) = (self.shape(), self.strides());
    let packed = Self::row_major(0, self.dtype, shape)?;
    let contiguous = (0..self.rank).all(|axis| shape[axis] == 1 || strides[axis] == packed.strides[axis]);
    require!(
      contiguous || self.len() == 0,
      "a view of shape {shape:?} with strides {strides:?} is not contiguous; pack it with tile_copy first"
    );
    Ok((self.len() * self.dtype.size()) as u64)
  }

  pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
    self.contiguous_bytes()?;
    let reshaped = Self::row_major(self.address, self.dtype, shape)?;
    require!(reshaped.len() == self.len(), "shape {shape:?} must have the view's {} elements", self.len());
    Ok(reshaped)
  }

  pub fn slice(mut self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
    let size = self.size(axis)?;
    let start = match range.start_bound() {
      Bound::Included(&start) => start,
      Bound::Excluded(&before) => before.saturating_add(1),
      Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
      Bound::Included(&last) => last.saturating_add(1),
      Bound::Excluded(&end) => end,
      Bound::Unbounded => size,
    };
    require!(start <= end && end <= size, "range {start}..{end} must lie within axis {axis}, of size {size}");
    self.shape[axis] = end - start;
    if self.len() != 0 {
      self.address += (start * self.strides[axis] * self.dtype.size()) as u64;
    }
    Ok(self)
  }

  pub fn index(self, axis: usize, index: usize) -> Result<Self> {
    let mut layout = self.slice(axis, index..=index)?;
    layout.shape.copy_within(axis + 1.., axis);
    layout.strides.copy_within(axis + 1.., axis);
    layout.rank -= 1;
    Ok(layout)
  }

  pub fn step_by(mut self, axis: usize, step: usize) -> Result<Self> {
    let size = self.size(axis)?;
    require!(step != 0, "step is 0; it must be at least 1");
    self.shape[axis] = size.div_ceil(step);
    if step < size {
      self.strides[axis] *= step;
    }
    Ok(self)
  }

  pub fn transpose(mut self, first: usize, second: usize) -> Result<Self> {
    self.size(first.max(second))?;
    self.shape.swap(first, second);
    self.strides.swap(first, second);
    Ok(self)
  }

  pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
    let fits = self.shape().iter().rev().zip(shape.iter().rev()).all(|(&from, &to)| from == to || from == 1);
    require!(fits && shape.len() >= self.rank, "shape {:?} does not broadcast to {shape:?}", self.shape());
    let mut layout = Self::row_major(self.address, self.dtype, shape)?;
    for (axis, &size) in shape.iter().enumerate() {
      let old_axis = axis.checked_sub(shape.len() - self.rank).filter(|&old| self.shape[old] == size);
      layout.strides[axis] = old_axis.map_or(0, |old| self.strides[old]);
    }
    Ok(layout)
  }

  fn size(&self, axis: usize) -> Result<usize> {
    require!(axis < self.rank, "axis is {axis}, but shape {:?} has {} axes", self.shape(), self.rank);
    Ok(self.shape[axis])
  }
}
