//! GPU primitives: GEMM, reductions, softmax, compaction, partition, scan, gather, scatter and tile copy.
//!
//! A [`Queue`] makes [`Buffer`]s and runs operations on them, or on [`View`]s of them. An operation takes its required
//! tensors as arguments and the rest through methods, and is queued by [`run`](Operation::run).
//!
//! ```
//! use gpuprim::{Activation, Device, Queue};
//!
//! let queue = Queue::new(Device::Host)?; // Or Device::Gpu(0).
//! let x = queue.from_slice(&[1, 2], &[1.0_f32, 2.0])?;
//! let weights = queue.from_slice(&[2, 2], &[3.0_f32, 4.0, -5.0, -6.0])?;
//! let y = queue.zeros::<f32>(&[1, 2])?;
//! queue.gemm(&x, weights.view().transpose(0, 1)?, &y).activation(Activation::Relu).run()?;
//! assert_eq!(y.to_vec()?, [11.0, 0.0]);
//! # Ok::<(), gpuprim::Error>(())
//! ```
//!
//! # Memory safety
//!
//! A buffer belongs to one queue at a time, so its reads, writes and release are ordered with all work that uses it.
//! A [`Graph`] keeps its buffers alive. Like a `Cell`, a buffer is written through a shared reference.
#![warn(missing_docs)]

/// One of the ABI's structs with its `struct_size`, the given fields, and zeros.
macro_rules! sized {
  ($name:ident $(, $field:ident: $value:expr)*) => {
    sys::$name { struct_size: size_of::<sys::$name>() as u32, $($field: $value,)* ..Default::default() }
  };
}

mod barrier;
mod buffer;
mod device;
mod element;
mod error;
mod event;
mod graph;
mod layout;
mod operations;
mod queue;
mod resource;
mod tuning;
mod view;

pub use barrier::{Barrier, Kernel};
pub use buffer::{Buffer, Memory};
pub use device::{Device, DeviceInfo, version};
pub use element::{Bf16, Dtype, Element, F16, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use gpuprim_sys as sys;
pub use graph::Graph;
pub use operations::Operation;
pub use operations::compaction::{Compact, Partition, Scan, Select};
pub use operations::gemm::{Activation, Gemm};
pub use operations::moving::{Gather, Scatter, TileCopy};
pub use operations::reductions::{Op, Reduce, RescaledReduce, SegmentedReduce, Softmax};
pub use queue::{MemoryInfo, Queue};
pub use tuning::{TuningOption, tuning_options};
pub use view::{IntoView, View};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;
