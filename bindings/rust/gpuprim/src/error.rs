use std::ffi::{CStr, c_char};
use std::fmt;
use std::mem::MaybeUninit;

use crate::sys;

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. A call refused for its arguments has written nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
  status: sys::gpuprim_status,
  cuda_error: i32,
  message: String,
}

macro_rules! error_kinds {
  ($($(#[$doc:meta])* $kind:ident = $status:ident,)*) => {
    /// The class of an [`Error`]. Faults are found while queued work runs, and the queue's next call returns them once.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub enum ErrorKind {
      $($(#[$doc])* $kind,)*
      /// A status from a newer library.
      Unknown,
    }

    impl Error {
      /// The class of this error.
      pub fn kind(&self) -> ErrorKind {
        match self.status {
          $(sys::$status => ErrorKind::$kind,)*
          _ => ErrorKind::Unknown,
        }
      }
    }
  };
}

error_kinds! {
  /// The request is wrong.
  InvalidArgument = GPUPRIM_ERROR_INVALID_ARGUMENT,
  /// A valid request that this version, build or device cannot serve.
  Unsupported = GPUPRIM_ERROR_UNSUPPORTED,
  /// No NVIDIA driver is installed.
  NoDriver = GPUPRIM_ERROR_NO_DRIVER,
  /// The driver is older than the library needs.
  DriverTooOld = GPUPRIM_ERROR_DRIVER_TOO_OLD,
  /// There is no usable GPU.
  NoDevice = GPUPRIM_ERROR_NO_DEVICE,
  /// The queue stays usable.
  OutOfMemory = GPUPRIM_ERROR_OUT_OF_MEMORY,
  /// CUDA was initialised before this process was forked.
  Forked = GPUPRIM_ERROR_FORKED,
  /// A CUDA call failed. See [`Error::cuda_error`].
  Cuda = GPUPRIM_ERROR_CUDA,
  /// A bug in gpuprim.
  Internal = GPUPRIM_ERROR_INTERNAL,
  /// A fault: an index or key lay past the end.
  IndexOutOfRange = GPUPRIM_FAULT_INDEX_OUT_OF_RANGE,
  /// A fault: offsets decreased or lay outside their tensor.
  BadOffsets = GPUPRIM_FAULT_BAD_OFFSETS,
  /// A fault: a length was negative or past the shape.
  BadLength = GPUPRIM_FAULT_BAD_LENGTH,
  /// A fault: compaction kept more than its output holds.
  OutputTooSmall = GPUPRIM_FAULT_OUTPUT_TOO_SMALL,
  /// A fault: a block never arrived at a barrier.
  BarrierTimeout = GPUPRIM_FAULT_BARRIER_TIMEOUT,
  /// A fault: a barrier was used by another number of blocks than it was made for.
  BarrierMismatch = GPUPRIM_FAULT_BARRIER_MISMATCH,
}

impl Error {
  /// Names the argument, its value and the remedy.
  pub fn message(&self) -> &str {
    &self.message
  }

  /// CUDA's own code, if a CUDA call failed.
  pub fn cuda_error(&self) -> Option<i32> {
    (self.cuda_error != 0).then_some(self.cuda_error)
  }

  pub(crate) fn invalid(message: String) -> Self {
    Self { status: sys::GPUPRIM_ERROR_INVALID_ARGUMENT, cuda_error: 0, message }
  }
}

impl fmt::Display for Error {
  fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    // SAFETY: any status has a static name.
    let name = unsafe { text(sys::gpuprim_status_name(self.status)) };
    write!(formatter, "{} ({name})", self.message)
  }
}

impl std::error::Error for Error {}

/// Refuses what would be unsound, or cannot be put to the library. All other checks are the library's.
macro_rules! require {
  ($condition:expr, $($message:tt)+) => {
    if !$condition {
      return Err($crate::Error::invalid(format!($($message)+)));
    }
  };
}
pub(crate) use require;

/// Makes a call, giving it the place for its error.
pub(crate) fn check(call: impl FnOnce(*mut sys::gpuprim_error) -> sys::gpuprim_status) -> Result<()> {
  let mut place = MaybeUninit::<sys::gpuprim_error>::uninit();
  let error = place.as_mut_ptr();
  match call(error) {
    sys::GPUPRIM_OK => Ok(()),
    // SAFETY: a call that fails writes these fields, and terminates the message.
    status => Err(unsafe {
      Error { status, cuda_error: (*error).cuda_error, message: text((&raw const (*error).message).cast()) }
    }),
  }
}

/// Makes a call that also writes one result.
pub(crate) fn fetch<T: Default>(
  call: impl FnOnce(&mut T, *mut sys::gpuprim_error) -> sys::gpuprim_status,
) -> Result<T> {
  let mut result = T::default();
  check(|error| call(&mut result, error))?;
  Ok(result)
}

/// Makes a call that creates an object.
pub(crate) fn create<T>(
  call: impl FnOnce(*mut *mut T, *mut sys::gpuprim_error) -> sys::gpuprim_status,
) -> Result<*mut T> {
  let mut object = std::ptr::null_mut();
  check(|error| call(&mut object, error))?;
  Ok(object)
}

/// # Safety
/// `start` points to a zero-terminated string.
pub(crate) unsafe fn text(start: *const c_char) -> String {
  // SAFETY: the caller's promise.
  unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}
