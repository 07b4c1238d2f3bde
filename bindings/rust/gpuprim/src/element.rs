use std::fmt;

use crate::error::text;
use crate::sys;

/// The bits of an IEEE half-precision number, as the `half` crate's `f16::to_bits` gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a bfloat16, which are the high half of an `f32`'s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bf16(pub u16);

/// The type of a tensor's elements, at run time. It displays as a short name, such as `bf16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dtype(pub(crate) sys::gpuprim_dtype);

impl Dtype {
  /// Bytes per element.
  pub fn size(self) -> usize {
    // SAFETY: any value is allowed.
    unsafe { sys::gpuprim_dtype_size(self.0) as usize }
  }
}

impl fmt::Display for Dtype {
  fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    // SAFETY: any dtype has a static name.
    formatter.pad(&unsafe { text(sys::gpuprim_dtype_name(self.0)) })
  }
}

mod private {
  pub trait Sealed {}
}

/// A type that tensors can hold. Every bit pattern is a valid value.
pub trait Element: Copy + Default + Send + Sync + private::Sealed + 'static {
  /// This type, at run time.
  const DTYPE: Dtype;
}

macro_rules! elements {
  ($($element:ty = $dtype:ident,)*) => {$(
    impl private::Sealed for $element {}
    impl Element for $element {
      const DTYPE: Dtype = Dtype(sys::$dtype);
    }
  )*};
}

elements! {
  u8 = GPUPRIM_DTYPE_U8,
  i8 = GPUPRIM_DTYPE_I8,
  u16 = GPUPRIM_DTYPE_U16,
  i16 = GPUPRIM_DTYPE_I16,
  u32 = GPUPRIM_DTYPE_U32,
  i32 = GPUPRIM_DTYPE_I32,
  u64 = GPUPRIM_DTYPE_U64,
  i64 = GPUPRIM_DTYPE_I64,
  F16 = GPUPRIM_DTYPE_F16,
  Bf16 = GPUPRIM_DTYPE_BF16,
  f32 = GPUPRIM_DTYPE_F32,
  f64 = GPUPRIM_DTYPE_F64,
}

/// A number to compare keys with. It keeps 64-bit integers exact: make one with `.into()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scalar(pub(crate) sys::gpuprim_scalar);

macro_rules! scalars {
  ($wide:ty, $field:ident as $stored:ty: $($number:ty),*) => {$(
    impl From<$number> for Scalar {
      fn from(number: $number) -> Self {
        Self(sys::gpuprim_scalar { dtype: <$wide>::DTYPE.0, $field: number as $stored, ..Default::default() })
      }
    }
  )*};
}

scalars!(i64, integer as i64: i8, i16, i32, i64);
scalars!(u64, integer as i64: u8, u16, u32, u64);
scalars!(f64, real as f64: f32, f64);
