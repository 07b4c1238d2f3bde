use std::sync::Arc;

use crate::resource::Resource;
use crate::{Error, IntoView, Queue, Result, sys};

/// Defines a method that sets a flag.
macro_rules! flag {
  ($(#[$doc:meta])* $name:ident = $flag:ident) => {
    $(#[$doc])*
    pub fn $name(mut self) -> Self {
      self.args.flags |= sys::$flag as u32;
      self
    }
  };
}

/// Defines a method that gives an optional tensor.
macro_rules! optional {
  ($(#[$doc:meta])* $name:ident $(: $element:ty)?) => {
    $(#[$doc])*
    pub fn $name(self, $name: impl IntoView<'a $(, Element = $element)?>) -> Self {
      self.bind(|args| &mut args.$name, $name)
    }
  };
}

macro_rules! length {
  () => {
    optional! {
      /// Uses only this much of the leading axis: one element, read when the work runs, such as an earlier count.
      length: i64
    }
  };
}

pub mod compaction;
pub mod gemm;
pub mod moving;
pub mod reductions;

type Entry<Args> =
  unsafe extern "C" fn(*mut sys::gpuprim_queue, *const Args, *mut sys::gpuprim_error) -> sys::gpuprim_status;

/// An operation with its arguments, from one of [`Queue`]'s methods. Its aliases, such as [`Gemm`](crate::Gemm), list
/// the optional arguments.
#[derive(Clone, Debug)]
#[must_use = "an operation does nothing until `run` is called"]
pub struct Operation<'a, Args> {
  queue: &'a Queue,
  entry: Entry<Args>,
  args: Args,
  used: Vec<&'a Arc<Resource>>,
  /// An argument that did not fit in `args`.
  refusal: Option<Error>,
}

impl<'a, Args> Operation<'a, Args> {
  /// Checks the arguments and queues the work. It may be called again.
  pub fn run(&self) -> Result<()> {
    if let Some(refusal) = &self.refusal {
      return Err(refusal.clone());
    }
    // SAFETY: each tensor came through `bind`, so it lies in a buffer in `used` or was vouched for by `unsafe` code.
    self.queue.submit(self.used.iter().copied(), |queue, error| unsafe { (self.entry)(queue, &self.args, error) })
  }

  fn new(queue: &'a Queue, entry: Entry<Args>, args: Args) -> Self {
    Self { queue, entry, args, used: Vec::new(), refusal: None }
  }

  fn bind(mut self, field: impl FnOnce(&mut Args) -> &mut sys::gpuprim_tensor, tensor: impl IntoView<'a>) -> Self {
    let view = tensor.into_view();
    *field(&mut self.args) = view.layout.to_raw();
    self.used.extend(view.owner);
    self
  }

  fn refuse(mut self, message: String) -> Self {
    self.refusal.get_or_insert(Error::invalid(message));
    self
  }
}
