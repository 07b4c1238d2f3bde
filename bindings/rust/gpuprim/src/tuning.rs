use std::ffi::CString;

use crate::error::{check, text};
use crate::{Error, Queue, Result, sys};

/// A choice that [`Queue::set_option`] can force. Names and values may change in any version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TuningOption {
  /// Such as "gemm.tile". Options that apply to every operation have no dot.
  pub name: String,
  /// Choices separated by commas, or an integer range such as "2..8".
  pub values: String,
  /// What it forces.
  pub description: String,
}

/// Every tuning option.
pub fn tuning_options() -> Result<Vec<TuningOption>> {
  let describe = |index| {
    let mut info = sized!(gpuprim_option_info);
    // SAFETY: both pointers are valid, and the library terminates the strings.
    unsafe {
      check(|error| sys::gpuprim_option_get_info(index, &mut info, error))?;
      Ok(TuningOption {
        name: text(info.name.as_ptr()),
        values: text(info.values.as_ptr()),
        description: text(info.description.as_ptr()),
      })
    }
  };
  // SAFETY: it has no preconditions.
  (0..unsafe { sys::gpuprim_option_count() }).map(describe).collect()
}

impl Queue {
  /// Forces a choice for later calls on this queue. The value "auto" hands it back to the planner.
  pub fn set_option(&self, name: &str, value: &str) -> Result<()> {
    let terminated = |text| CString::new(text).map_err(|_| Error::invalid(format!("{text:?} holds a NUL; remove it")));
    let (name, value) = (terminated(name)?, terminated(value)?);
    // SAFETY: the queue is alive, and the strings are terminated.
    check(|error| unsafe { sys::gpuprim_queue_set_option(self.raw(), name.as_ptr(), value.as_ptr(), error) })
  }

  /// How the last operation ran, as `name=value` pairs separated by spaces.
  pub fn plan(&self) -> Result<String> {
    let mut plan = [0; sys::GPUPRIM_PLAN_CAPACITY as usize];
    // SAFETY: the queue is alive, the capacity is right, and the library terminates the text.
    unsafe {
      check(|error| sys::gpuprim_queue_get_plan(self.raw(), plan.as_mut_ptr(), plan.len(), error))?;
      Ok(text(plan.as_ptr()))
    }
  }
}
