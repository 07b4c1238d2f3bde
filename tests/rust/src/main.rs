//! The Rust binding's tests, as one program that needs no cargo and can skip what needs a GPU.
//!
//! usage: test_rust [PART_OF_A_NAME]     Flags are ignored.

/// Declares a module's cases, and where each runs.
macro_rules! cases {
  ($($place:ident: $($case:ident),+;)+) => {
    pub const CASES: &[crate::Case] = &[$($(crate::Case {
      name: concat!(module_path!(), "::", stringify!($case)),
      place: crate::Place::$place,
      run: $case,
    }),+),+];
  };
}

mod abi;
mod barrier;
#[path = "../../../bindings/rust/gpuprim/examples/support/driver.rs"]
mod driver;
mod foreign;
mod lifetimes;
mod operations;
mod programs;
mod reductions;
mod runtime;
mod support;
mod views;

use std::env;
use std::panic::catch_unwind;
use std::process::ExitCode;

use gpuprim::{Device, Queue, Result};

#[derive(Clone, Copy, PartialEq)]
enum Place {
  Host,
  Gpu,
  Both,
  /// On the host, where the sources and cargo are: not from a bundle.
  Checkout,
}

struct Case {
  name: &'static str,
  place: Place,
  run: fn(&Queue) -> Result<()>,
}

impl Case {
  fn devices(&self) -> &[Device] {
    match self.place {
      Place::Host | Place::Checkout => &[Device::Host],
      Place::Gpu => &[Device::Gpu(0)],
      Place::Both => &[Device::Host, Device::Gpu(0)],
    }
  }

  fn passes_on(&self, device: Device) -> bool {
    let run = || {
      let queue = Queue::new(device)?;
      (self.run)(&queue)?;
      queue.synchronize()
    };
    catch_unwind(run).is_ok_and(|result| result.inspect_err(|error| println!("{error}")).is_ok())
  }
}

fn main() -> ExitCode {
  let filter = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
  let use_gpu = Device::gpus().is_ok() || support::is_set("GPUPRIM_REQUIRE_GPU");
  let modules = [
    abi::CASES,
    runtime::CASES,
    views::CASES,
    operations::CASES,
    reductions::CASES,
    lifetimes::CASES,
    foreign::CASES,
    barrier::CASES,
    programs::CASES,
  ];

  let (mut passed, mut failed, mut skipped) = (0, 0, 0);
  for case in modules.into_iter().flatten().filter(|case| case.name.contains(&filter)) {
    for &device in case.devices() {
      if (device != Device::Host && !use_gpu) || (case.place == Place::Checkout && !programs::in_checkout()) {
        skipped += 1;
      } else if case.passes_on(device) {
        passed += 1;
      } else {
        println!("FAILED: {} on {device:?}", case.name);
        failed += 1;
      }
    }
  }
  println!("{passed} passed, {failed} failed, {skipped} skipped");
  ExitCode::from(u8::from(failed != 0))
}
