//! The examples, and the samples in the documentation.

use std::path::Path;
use std::process::Command;

use gpuprim::{Device, Queue, Result};

use crate::support::built;

cases! {
  Both: the_mixture_of_experts_matches_its_reference;
  Host: every_operation_can_be_timed;
  Checkout: doc_tests;
}

const CARGO: &str = env!("CARGO");
const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

pub fn in_checkout() -> bool {
  [Path::new(CARGO), Path::new(PACKAGE), &built("cargo")].iter().all(|path| path.exists())
}

fn output_of(command: &mut Command) -> String {
  let output = command.output().unwrap();
  let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
  assert!(output.status.success(), "{command:?} failed:\n{text}");
  text
}

fn example(queue: &Queue, path: &str) -> String {
  output_of(Command::new(built(path)).args((queue.device() == Device::Host).then_some("--host")))
}

fn the_mixture_of_experts_matches_its_reference(queue: &Queue) -> Result<()> {
  assert_eq!(example(queue, "bin/rust_moe").matches("match the reference").count(), 2);
  Ok(())
}

fn every_operation_can_be_timed(queue: &Queue) -> Result<()> {
  assert!(example(queue, "bin/rust_call_cost").contains("tile_copy"));
  Ok(())
}

fn doc_tests(_: &Queue) -> Result<()> {
  let mut path = Path::new(CARGO).with_file_name("").into_os_string();
  path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
  let report = output_of(
    Command::new(CARGO)
      .args(["test", "--locked", "--doc", "--package", "gpuprim"])
      .current_dir(PACKAGE)
      .env("PATH", path)
      .env("GPUPRIM_LIB_DIR", built("lib"))
      .env("CARGO_TARGET_DIR", built("cargo/doc-tests")),
  );
  assert!(report.contains("docs/rust.md"), "{report}");
  Ok(())
}
