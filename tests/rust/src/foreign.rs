//! Memory and streams of other libraries.

use gpuprim::{Queue, Result, View};

use crate::driver::{self, cuda};
use crate::support::*;

cases! {
  Host: strided_memory, dlpack_tensors;
  Gpu: the_drivers_memory_on_the_drivers_stream, ordinary_host_memory_is_refused;
  Both: an_unchecked_queue_works;
}

fn strided_memory(queue: &Queue) -> Result<()> {
  let (theirs, ours) = ([1, 2, 3, 4, 5, 6], queue.zeros::<i32>(&[3, 2])?);
  let address = theirs.as_ptr() as u64;
  // SAFETY: `theirs` is only read, and outlives the work.
  let (transposed, mistaken) =
    unsafe { (View::from_raw(address, &[3, 2], Some(&[1, 3]))?, View::<i32>::from_raw(address, &[3, 2], Some(&[1]))) };
  queue.tile_copy(transposed, &ours).run()?;
  assert_eq!(ours.to_vec()?, [1, 4, 2, 5, 3, 6]);
  assert_refused(mistaken, "one entry for each");
  Ok(())
}

#[repr(C)]
struct DlTensor {
  data: *const i16,
  device: [i32; 2],
  ndim: i32,
  code: u8,
  bits: u8,
  lanes: u16,
  shape: *const i64,
  strides: *const i64,
  byte_offset: u64,
}

fn dlpack_tensors(queue: &Queue) -> Result<()> {
  let (data, shape, strides) = ([0_i16, 1, 2, 3, 4], [2_i64, 2], [1_i64, 2]);
  for (strides, second_row) in [(std::ptr::null(), [3, 4]), (strides.as_ptr(), [2, 4])] {
    let (data, shape) = (data.as_ptr(), shape.as_ptr());
    let tensor =
      DlTensor { data, device: [1, 0], ndim: 2, code: 0, bits: 16, lanes: 1, shape, strides, byte_offset: 2 };
    let pointer = (&raw const tensor).cast();
    // SAFETY: the tensor is valid, and `data` is only read and outlives the work.
    let (view, mistaken) = unsafe { (View::<i16>::from_dlpack(pointer)?, View::<u16>::from_dlpack(pointer)) };
    let row = queue.zeros(&[2])?;
    queue.tile_copy(view.index(0, 1)?, &row).run()?;
    assert_eq!(row.to_vec()?, second_row);
    assert_refused(mistaken, "holds i16, not u16");
  }
  Ok(())
}

fn the_drivers_memory_on_the_drivers_stream(queue: &Queue) -> Result<()> {
  const NON_BLOCKING: u32 = 1;
  let (mut stream, mut address, mut result) = (0, 0, [0_i32; 3]);
  driver::enter_context();
  // SAFETY: the types are those of cuda.h. The stream and the memory outlive the queue and its work.
  unsafe {
    cuda!(c"cuStreamCreate", &mut stream => *mut u64, NON_BLOCKING => u32);
    cuda!(c"cuMemAlloc_v2", &mut address => *mut u64, 12 => usize);
    let borrowing = Queue::from_stream(queue.device(), stream)?;
    assert_eq!(borrowing.stream()?, stream);
    let items = View::<i32>::from_raw(address, &[3], None)?;
    cuda!(c"cuMemsetD32Async", address => u64, 2 => u32, 3 => usize, stream => u64);
    borrowing.scan(items, items).run()?;
    cuda!(c"cuMemcpyDtoHAsync_v2", result.as_mut_ptr() => *mut i32, address => u64, 12 => usize, stream => u64);
    drop(borrowing);
    cuda!(c"cuMemFree_v2", address => u64);
    cuda!(c"cuStreamDestroy_v2", stream => u64);
  }
  assert_eq!(result, [2, 4, 6]);
  Ok(())
}

fn ordinary_host_memory_is_refused(queue: &Queue) -> Result<()> {
  let (theirs, ours) = ([1, 2], queue.zeros::<i32>(&[2])?);
  // SAFETY: `theirs` is only read, and outlives the work.
  let view = unsafe { View::<i32>::from_raw(theirs.as_ptr() as u64, &[2], None)? };
  assert_refused(queue.scan(view, &ours).run(), "input");
  Ok(())
}

fn an_unchecked_queue_works(queue: &Queue) -> Result<()> {
  // SAFETY: it gets no foreign view or stream.
  let unchecked = unsafe { Queue::with_unchecked_pointers(queue.device(), None)? };
  let items = counting(&unchecked, &[4])?;
  unchecked.scan(&items, &items).run()?;
  assert_eq!(items.to_vec()?, [0, 1, 3, 6]);
  Ok(())
}
