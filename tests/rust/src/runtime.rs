//! Devices, buffers, errors, events and tuning.

use std::time::Duration;

use gpuprim::{Device, ErrorKind, Memory, Queue, Result, tuning_options};

use crate::support::*;

cases! {
  Host: a_missing_gpu_is_an_error;
  Both: devices_describe_themselves, buffers_start_as_zeros, copies_and_fills, wrong_sizes_are_refused,
    impossible_buffers_are_errors, errors_carry_the_librarys_message, a_fault_is_returned_once, events_time_work,
    options_can_be_listed_and_set;
}

fn a_missing_gpu_is_an_error(_: &Queue) -> Result<()> {
  let error = Queue::new(Device::Gpu(u16::MAX)).unwrap_err();
  match Device::gpus() {
    Ok(gpus) => assert!(gpus[0] == Device::Gpu(0) && error.message().contains("65535"), "{error}"),
    Err(reason) => {
      assert!([ErrorKind::NoDriver, ErrorKind::DriverTooOld, ErrorKind::NoDevice].contains(&reason.kind()));
      assert_eq!(error.kind(), reason.kind());
    }
  }
  Ok(())
}

fn devices_describe_themselves(queue: &Queue) -> Result<()> {
  let (info, memory) = (queue.device().info()?, queue.memory_info()?);
  let on_gpu = queue.device() != Device::Host;
  assert!(!info.name.is_empty());
  assert_eq!([info.compute_capability >= 80, info.multiprocessors > 0, queue.stream()? != 0], [on_gpu; 3]);
  assert!(0 < memory.free_bytes && memory.free_bytes < memory.total_bytes);
  Ok(())
}

fn buffers_start_as_zeros(queue: &Queue) -> Result<()> {
  for memory in [Memory::Device, Memory::Pinned] {
    for shape in [&[][..], &[0], &[3, 0, 2], &[5, 7], &[5, 7]] {
      let buffer = queue.zeros_in::<i16>(memory, shape)?;
      assert_eq!(buffer.shape(), shape);
      assert_eq!(buffer.to_vec()?, vec![0; shape.iter().product()]);
      queue.fill_bytes(&buffer, 0xff)?; // The next buffer may get this memory.
    }
  }
  Ok(())
}

fn copies_and_fills(queue: &Queue) -> Result<()> {
  let matrix = counting(queue, &[4, 2])?;
  let row = |index| matrix.view().index(0, index);
  queue.copy(row(3)?, row(0)?)?;
  queue.fill_bytes(row(1)?, 0xff)?;
  queue.write(row(2)?, &[8, 9])?;
  let mut result = [0; 8];
  queue.read_into(&matrix, &mut result)?;
  assert_eq!(result, [6, 7, -1, -1, 8, 9, 6, 7]);
  Ok(())
}

fn wrong_sizes_are_refused(queue: &Queue) -> Result<()> {
  let matrix = counting(queue, &[2, 3])?;
  let (row, column) = (matrix.view().index(0, 0)?, matrix.view().index(1, 0)?);
  assert_refused(queue.from_slice(&[4], &[1, 2, 3]), "3 elements");
  assert_refused(matrix.write(&[0; 7]), "7 elements");
  assert_refused(queue.read_into(&matrix, &mut [0; 5]), "5 elements");
  assert_refused(queue.copy(&matrix, row), "6 elements");
  assert_refused(queue.read(column), "not contiguous");
  assert_refused(queue.read(row.broadcast(&[1 << 50, 3])?), "not contiguous");
  assert_refused(queue.fill_bytes(column, 1), "not contiguous");
  assert_eq!(matrix.to_vec()?, [0, 1, 2, 3, 4, 5]);
  Ok(())
}

fn impossible_buffers_are_errors(queue: &Queue) -> Result<()> {
  assert_refused(queue.zeros::<u8>(&[1; 9]), "9 axes");
  assert_refused(queue.zeros::<f64>(&[1 << 61]), "overflows");
  assert_refused(queue.zeros::<u8>(&[1 << 32, 1 << 32]), "overflows");
  // compute-sanitizer reports every CUDA call that fails.
  if !is_set("GPUPRIM_TEST_SMALL") {
    assert_fails(queue.zeros::<u8>(&[1 << 58]), ErrorKind::OutOfMemory, "allocate");
  }
  Ok(())
}

fn errors_carry_the_librarys_message(queue: &Queue) -> Result<()> {
  let floats = queue.zeros::<f32>(&[4])?;
  let error = queue.scan(&floats, &floats).run().unwrap_err();
  assert_eq!((error.kind(), error.cuda_error()), (ErrorKind::InvalidArgument, None));
  assert!(error.message().contains("input") && error.message().contains("f32"), "{error}");
  assert_eq!(error.to_string(), format!("{} (GPUPRIM_ERROR_INVALID_ARGUMENT)", error.message()));
  Ok(())
}

fn a_fault_is_returned_once(queue: &Queue) -> Result<()> {
  let (table, indices, rows) = (counting(queue, &[3])?, vector(queue, &[2, 77])?, queue.zeros(&[2])?);
  queue.gather(&table, &indices, &rows).run()?;
  assert_fails(rows.to_vec(), ErrorKind::IndexOutOfRange, "77");
  assert_eq!(rows.to_vec()?, [2, 0]);
  Ok(())
}

fn events_time_work(queue: &Queue) -> Result<()> {
  let buffer = queue.zeros::<u8>(&[1 << 20])?;
  let start = queue.record_event()?;
  queue.fill_bytes(&buffer, 1)?;
  let end = queue.record_event()?;
  end.synchronize()?;
  assert!(end.duration_since(&start)? > Duration::ZERO);
  assert_eq!(start.duration_since(&end)?, Duration::ZERO);
  Ok(())
}

fn options_can_be_listed_and_set(queue: &Queue) -> Result<()> {
  let options = tuning_options()?;
  assert!(options.iter().any(|option| option.name == "portable" && option.values.contains("true")));
  for option in options {
    queue.set_option(&option.name, "auto")?;
  }
  assert_refused(queue.set_option("nonsense", "1"), "nonsense");
  assert_refused(queue.set_option("portable\0", "true"), "NUL");
  let items = counting(queue, &[9])?;
  queue.scan(&items, &items).run()?;
  assert!(queue.plan()?.contains('='));
  Ok(())
}
