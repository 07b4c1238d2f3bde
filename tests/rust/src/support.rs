use std::path::PathBuf;

use gpuprim::{Buffer, Element, ErrorKind, Queue, Result};

pub fn is_set(variable: &str) -> bool {
  std::env::var(variable).is_ok_and(|value| value == "1")
}

pub fn vector<T: Element>(queue: &Queue, data: &[T]) -> Result<Buffer<T>> {
  queue.from_slice(&[data.len()], data)
}

/// 0, 1, 2 and so on, in this shape.
pub fn counting(queue: &Queue, shape: &[usize]) -> Result<Buffer<i32>> {
  queue.from_slice(shape, &(0..shape.iter().product::<usize>() as i32).collect::<Vec<_>>())
}

/// A path in the build tree or bundle that holds this program.
pub fn built(path: &str) -> PathBuf {
  std::env::current_exe().unwrap().with_file_name("..").join(path)
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
  let error = result.err().expect("the call should fail");
  assert!(error.kind() == kind && error.message().contains(words), "expected {kind:?} with {words:?}, not: {error}");
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
  assert_fails(result, ErrorKind::InvalidArgument, words);
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32]) {
  let close = |(a, e): (&f32, &f32)| (a - e).abs() <= 1e-5 * e.abs().max(1.0);
  assert!(actual.len() == expected.len() && actual.iter().zip(expected).all(close), "{actual:?} is not {expected:?}");
}

/// A seeded generator of small numbers.
pub struct Random(pub u64);

impl Random {
  pub fn below(&mut self, limit: usize) -> usize {
    self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (self.0 >> 33) as usize % limit
  }
}
