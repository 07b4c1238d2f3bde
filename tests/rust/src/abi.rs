use std::hint::black_box;
use std::mem::offset_of;

use gpuprim::sys::*;
use gpuprim::{Bf16, Element, F16, Queue, Result};

cases! {
  Host: declarations_match_the_list, the_library_has_the_headers_version, elements_have_their_dtypes;
}

/// A `T` or an array of them.
trait MadeOf<T> {}
impl<T> MadeOf<T> for T {}
impl<T, const N: usize> MadeOf<T> for [T; N] {}

fn bytes_of<T>(field: &impl MadeOf<T>) -> usize {
  size_of_val(field)
}

fn declarations_match_the_list(_: &Queue) -> Result<()> {
  include!(concat!(env!("OUT_DIR"), "/abi_checks.rs"));
  Ok(())
}

fn the_library_has_the_headers_version(_: &Queue) -> Result<()> {
  let header = (GPUPRIM_VERSION_MAJOR as u32, GPUPRIM_VERSION_MINOR as u32, GPUPRIM_VERSION_PATCH as u32);
  assert_eq!(gpuprim::version(), header);
  Ok(())
}

fn elements_have_their_dtypes(_: &Queue) -> Result<()> {
  macro_rules! check {
    ($($element:ty),*) => {$(
      assert_eq!(<$element>::DTYPE.to_string(), stringify!($element).to_lowercase());
      assert_eq!(<$element>::DTYPE.size(), size_of::<$element>());
    )*};
  }
  check!(u8, i8, u16, i16, u32, i32, u64, i64, F16, Bf16, f32, f64);
  Ok(())
}
