use std::time::Duration;

use crate::error::{check, create, fetch};
use crate::{Queue, Result, sys};

/// A point in a queue's work, from [`Queue::record_event`], for timing and for ordering queues.
#[derive(Debug)]
pub struct Event(*mut sys::gpuprim_event);

// SAFETY: the library lets any thread make any call.
unsafe impl Send for Event {}
// SAFETY: it does not change once recorded.
unsafe impl Sync for Event {}

impl Queue {
  /// Marks the end of the work queued so far. Not for use during a capture.
  pub fn record_event(&self) -> Result<Event> {
    // SAFETY: the queue and the event are alive.
    unsafe {
      let event = Event(create(|event, error| sys::gpuprim_event_create(self.raw(), event, error))?);
      check(|error| sys::gpuprim_event_record(self.raw(), event.0, error))?;
      Ok(event)
    }
  }

  /// Later work on this queue starts after the event. The host does not wait.
  pub fn wait_for(&self, event: &Event) -> Result<()> {
    // SAFETY: the queue and the event are alive.
    check(|error| unsafe { sys::gpuprim_queue_wait_event(self.raw(), event.0, error) })
  }
}

impl Event {
  /// Waits for the work before the event.
  pub fn synchronize(&self) -> Result<()> {
    // SAFETY: the event is alive.
    check(|error| unsafe { sys::gpuprim_event_synchronize(self.0, error) })
  }

  /// Waits for both events, and gives the time between them: zero if `start` came later.
  pub fn duration_since(&self, start: &Event) -> Result<Duration> {
    // SAFETY: both events are alive.
    let microseconds =
      fetch(|time: &mut f64, error| unsafe { sys::gpuprim_event_elapsed(start.0, self.0, time, error) })?;
    Ok(Duration::try_from_secs_f64(microseconds / 1e6).unwrap_or_default())
  }
}

impl Drop for Event {
  fn drop(&mut self) {
    // SAFETY: nothing else refers to the event.
    unsafe { sys::gpuprim_event_destroy(self.0) };
  }
}
