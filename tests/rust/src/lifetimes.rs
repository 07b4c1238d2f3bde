//! Safe code cannot free or read memory that queued work or a graph still uses.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use gpuprim::{Device, Memory, Queue, Result, View};

use crate::support::*;

cases! {
  Both: dropping_a_buffer_waits_for_its_work, a_graph_keeps_its_buffers, a_graph_keeps_its_queue,
    a_graph_keeps_what_another_thread_recorded, a_buffer_dropped_during_a_capture_is_freed_after_it,
    a_capture_refuses_what_it_cannot_record, a_failed_capture_leaves_the_queue_usable, a_host_slice_waits_for_work,
    a_graphs_buffer_is_neither_lent_nor_moved, another_queues_buffer_is_refused, moving_a_buffer_orders_its_queues,
    threads_share_a_queue, one_queue_frees_while_another_captures;
  Gpu: a_buffer_stays_on_its_device;
}

/// So many i32 that both back ends unmap them when they are freed.
const LARGE: usize = 9 << 20;

fn is_mapped(queue: &Queue, address: u64) -> Result<bool> {
  // SAFETY: the queue checks the address before it reads.
  Ok(queue.read(unsafe { View::<i32>::from_raw(address, &[], None)? }).is_ok())
}

/// Keeps a GPU busy, so that what is queued next has not run when the call returns.
fn delay(queue: &Queue, scratch: View<i32>) -> Result<()> {
  let fills = if queue.device() == Device::Host { 1 } else { 200 };
  (0..fills).try_for_each(|_| queue.fill_bytes(scratch, 1))
}

fn dropping_a_buffer_waits_for_its_work(queue: &Queue) -> Result<()> {
  let (source, last) = (queue.zeros::<i32>(&[LARGE])?, queue.zeros(&[])?);
  let address = source.view().address();
  delay(queue, source.view())?;
  queue.copy(source.view().index(0, LARGE - 1)?, &last)?;
  drop(source);
  assert!(!is_mapped(queue, address)?);
  assert_eq!(last.to_vec()?, [0x0101_0101]);
  Ok(())
}

fn a_graph_keeps_its_buffers(queue: &Queue) -> Result<()> {
  let (input, output) = (queue.zeros(&[LARGE])?, queue.zeros::<i32>(&[3])?);
  let (address, start) = (input.view().address(), input.view().slice(0, ..3)?);
  let graph = queue.capture(|| queue.scan(start, &output).run())?;
  queue.write(start, &[1, 2, 3])?;
  drop(input);
  assert!(is_mapped(queue, address)?);
  graph.launch()?;
  drop(graph);
  assert!(!is_mapped(queue, address)?);
  assert_eq!(output.to_vec()?, [1, 3, 6]);
  Ok(())
}

fn a_graph_keeps_its_queue(queue: &Queue) -> Result<()> {
  let own = Queue::new(queue.device())?;
  let items = vector(&own, &[1, 1, 1])?;
  let graph = own.capture(|| own.scan(&items, &items).run())?;
  drop(own);
  graph.launch()?;
  graph.launch()?;
  assert_eq!(items.to_vec()?, [1, 3, 6]);
  Ok(())
}

fn a_graph_keeps_what_another_thread_recorded(queue: &Queue) -> Result<()> {
  let buffer = queue.zeros::<i32>(&[LARGE])?;
  let address = buffer.view().address();
  let graph = queue.capture(|| thread::spawn(move || buffer.queue().fill_bytes(&buffer, 1)).join().unwrap())?;
  assert!(is_mapped(queue, address)?);
  graph.launch()?;
  drop(graph);
  assert!(!is_mapped(queue, address)?);
  Ok(())
}

fn a_buffer_dropped_during_a_capture_is_freed_after_it(queue: &Queue) -> Result<()> {
  let unused = queue.zeros::<i32>(&[LARGE])?;
  let address = unused.view().address();
  let _graph = queue.capture(move || {
    drop(unused);
    Ok(())
  })?;
  assert!(!is_mapped(queue, address)?);
  Ok(())
}

fn a_capture_refuses_what_it_cannot_record(queue: &Queue) -> Result<()> {
  let mut pinned = queue.zeros_in::<u8>(Memory::Pinned, &[2])?;
  let graph = queue.capture(|| {
    assert_refused(queue.zeros::<u8>(&[1]), "captured");
    assert_refused(queue.from_slice(&[1], &[1]), "captured");
    assert_refused(queue.capture(|| Ok(())), "captured");
    assert_refused(pinned.host_slice(), "captured");
    assert_refused(pinned.to_vec(), "captured");
    queue.fill_bytes(&pinned, 7)
  })?;
  assert_eq!(pinned.to_vec()?, [0, 0]);
  graph.launch()?;
  assert_eq!(pinned.to_vec()?, [7, 7]);
  Ok(())
}

fn a_failed_capture_leaves_the_queue_usable(queue: &Queue) -> Result<()> {
  let mut pinned = queue.zeros_in::<u8>(Memory::Pinned, &[2])?;
  assert_refused(queue.capture(|| queue.fill_bytes(&pinned, 1).and(queue.synchronize())), "captured");
  let panicking = || queue.capture(|| queue.fill_bytes(&pinned, 2).map(|()| resume_unwind(Box::new(()))));
  assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
  assert_eq!(pinned.host_slice()?, [0, 0]);
  Ok(())
}

fn a_host_slice_waits_for_work(queue: &Queue) -> Result<()> {
  let (mut scratch, mut pinned) = (queue.zeros(&[LARGE])?, queue.zeros_in::<i32>(Memory::Pinned, &[3])?);
  pinned.host_slice()?.copy_from_slice(&[1, 2, 3]);
  delay(queue, scratch.view())?;
  queue.scan(&pinned, &pinned).run()?;
  assert_eq!(pinned.host_slice()?, [1, 3, 6]);
  assert_eq!(queue.zeros_in::<i32>(Memory::Pinned, &[0])?.host_slice()?, []);
  assert_refused(scratch.host_slice(), "Memory::Pinned");
  Ok(())
}

fn a_graphs_buffer_is_neither_lent_nor_moved(queue: &Queue) -> Result<()> {
  let mut pinned = queue.zeros_in::<u8>(Memory::Pinned, &[2])?;
  let graph = queue.capture(|| queue.fill_bytes(&pinned, 9))?;
  assert_refused(pinned.host_slice(), "a graph uses");
  assert_refused(pinned.move_to(&Queue::new(queue.device())?), "a graph uses");
  graph.launch()?;
  drop(graph);
  assert_eq!(pinned.host_slice()?, [9, 9]);
  Ok(())
}

fn another_queues_buffer_is_refused(queue: &Queue) -> Result<()> {
  let (ours, theirs) = (counting(queue, &[2])?, counting(&Queue::new(queue.device())?, &[2])?);
  assert_refused(queue.scan(&ours, &theirs).run(), "move_to");
  assert_refused(queue.copy(&theirs, &ours), "move_to");
  assert_refused(queue.fill_bytes(&theirs, 1), "move_to");
  assert_refused(queue.write(&theirs, &[1, 1]), "move_to");
  assert_refused(queue.read(&theirs), "move_to");
  Ok(())
}

fn moving_a_buffer_orders_its_queues(queue: &Queue) -> Result<()> {
  let (other, scratch, mut items) = (Queue::new(queue.device())?, queue.zeros(&[LARGE])?, queue.zeros::<u8>(&[2])?);
  delay(queue, scratch.view())?;
  queue.fill_bytes(&items, 5)?;
  items.move_to(&other)?;
  assert_eq!(other.read(&items)?, [5, 5]);
  assert_refused(queue.read(&items), "move_to");
  Ok(())
}

fn a_buffer_stays_on_its_device(queue: &Queue) -> Result<()> {
  let mut items = counting(queue, &[2])?;
  assert_refused(items.move_to(&Queue::new(Device::Host)?), "another device");
  assert_eq!(queue.read(&items)?, [0, 1]);
  Ok(())
}

fn threads_share_a_queue(queue: &Queue) -> Result<()> {
  let work = |item: i32| {
    for _ in 0..10 {
      let items = vector(queue, &[item; 3])?;
      queue.scan(&items, &items).run()?;
      assert_eq!(items.to_vec()?, [item, 2 * item, 3 * item]);
    }
    Ok(())
  };
  thread::scope(|scope| {
    [1, 2, 3, 4].map(|item| scope.spawn(move || work(item))).into_iter().try_for_each(|thread| thread.join().unwrap())
  })
}

fn one_queue_frees_while_another_captures(queue: &Queue) -> Result<()> {
  let items = vector(queue, &[1, 1, 1])?;
  let graph = queue.capture(|| {
    queue.scan(&items, &items).run()?;
    assert_eq!(counting(&Queue::new(queue.device())?, &[2])?.to_vec()?, [0, 1]);
    queue.scan(&items, &items).run()
  })?;
  graph.launch()?;
  assert_eq!(items.to_vec()?, [1, 3, 6]);
  Ok(())
}
