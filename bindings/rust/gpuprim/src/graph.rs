use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use crate::error::{check, create};
use crate::resource::Resource;
use crate::{Queue, Result, sys};

/// Recorded work, from [`Queue::capture`]. It keeps its queue and its buffers alive. Dropping it waits for its
/// launches.
#[derive(Debug)]
pub struct Graph {
  raw: *mut sys::gpuprim_graph,
  queue: Queue,
  _used: Vec<Arc<Resource>>,
}

// SAFETY: the library lets any thread make any call.
unsafe impl Send for Graph {}
// SAFETY: launches of one graph take turns.
unsafe impl Sync for Graph {}

impl Queue {
  /// Records, instead of running, all that any thread queues while `record` runs. Make the buffers beforehand.
  ///
  /// If `record` fails or panics, the recording is thrown away and the queue stays usable.
  ///
  /// ```
  /// # use gpuprim::*;
  /// # let queue = Queue::new(Device::Host)?;
  /// let (items, sums) = (queue.zeros::<i32>(&[3])?, queue.zeros::<i32>(&[3])?);
  /// let graph = queue.capture(|| queue.scan(&items, &sums).run())?;
  /// items.write(&[1, 2, 3])?;
  /// graph.launch()?;
  /// assert_eq!(sums.to_vec()?, [1, 3, 6]);
  /// # Ok::<(), Error>(())
  /// ```
  pub fn capture(&self, record: impl FnOnce() -> Result<()>) -> Result<Graph> {
    self.begin_capture()?;
    let recorded = catch_unwind(AssertUnwindSafe(record));
    let graph = self.end_capture();
    recorded.unwrap_or_else(|panic| resume_unwind(panic)).and(graph)
  }

  fn begin_capture(&self) -> Result<()> {
    let mut capture = self.lock();
    // SAFETY: the queue is alive.
    check(|error| unsafe { sys::gpuprim_capture_begin(self.raw(), error) })?;
    *capture = Some(Default::default());
    Ok(())
  }

  fn end_capture(&self) -> Result<Graph> {
    let mut lock = self.lock();
    // SAFETY: the queue is alive.
    let raw = create(|graph, error| unsafe { sys::gpuprim_capture_end(self.raw(), graph, error) });
    let capture = lock.take().unwrap_or_default();
    for handle in capture.dropped {
      // SAFETY: its last owner is gone, so no graph uses it.
      unsafe { handle.release(self) };
    }
    drop(lock);
    Ok(Graph { raw: raw?, queue: self.clone(), _used: capture.used })
  }
}

impl Graph {
  /// Queues the recorded work on the queue that recorded it.
  pub fn launch(&self) -> Result<()> {
    // SAFETY: the graph keeps its queue and its buffers alive.
    check(|error| unsafe { sys::gpuprim_graph_launch(self.queue.raw(), self.raw, error) })
  }
}

impl Drop for Graph {
  fn drop(&mut self) {
    // SAFETY: this waits for the launches already queued, and only then are their buffers released.
    unsafe { sys::gpuprim_graph_destroy(self.raw) };
  }
}
