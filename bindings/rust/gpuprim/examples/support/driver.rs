//! Just enough of the CUDA driver to stand in for a crate such as cudarc. It panics on failure.

use std::ffi::{CStr, c_char, c_int, c_void};

unsafe extern "C" {
  fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
  fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

pub fn symbol(name: &CStr) -> *mut c_void {
  const RTLD_NOW: c_int = 2;
  // SAFETY: both names are terminated.
  let address = unsafe { dlsym(dlopen(c"libcuda.so.1".as_ptr(), RTLD_NOW), name.as_ptr()) };
  assert!(!address.is_null(), "the driver has no {name:?}");
  address
}

/// Calls a driver function, given its parameters' types. Use it inside `unsafe`.
macro_rules! cuda {
  ($name:literal $(, $argument:expr => $type:ty)*) => {{
    type Function = unsafe extern "C" fn($($type),*) -> i32;
    static FUNCTION: std::sync::OnceLock<Function> = std::sync::OnceLock::new();
    let find = || std::mem::transmute::<*mut std::ffi::c_void, Function>($crate::driver::symbol($name));
    let function = FUNCTION.get_or_init(find);
    assert_eq!(function($($argument),*), 0, "{:?} failed", $name);
  }};
}
pub(crate) use cuda;

/// Makes GPU 0's primary context current.
pub fn enter_context() {
  let mut context = 0;
  // SAFETY: the types are those of cuda.h, with u64 for handles.
  unsafe {
    cuda!(c"cuDevicePrimaryCtxRetain", &mut context => *mut u64, 0 => i32);
    cuda!(c"cuCtxSetCurrent", context => u64);
  }
}

/// Gives the `CUkernel` and `CUfunction` of the entry `kernel` in a fatbin or in zero-terminated PTX.
pub fn load(image: &[u8]) -> (u64, u64) {
  let (mut library, mut kernel, mut function) = (0, 0, 0);
  enter_context();
  // SAFETY: the types are those of cuda.h, with u64 for handles and null pointers.
  unsafe {
    cuda!(c"cuLibraryLoadData", &mut library => *mut u64, image.as_ptr() => *const u8,
          0 => u64, 0 => u64, 0 => u32, 0 => u64, 0 => u64, 0 => u32);
    cuda!(c"cuLibraryGetKernel", &mut kernel => *mut u64, library => u64, c"kernel".as_ptr() => *const c_char);
    cuda!(c"cuKernelGetFunction", &mut function => *mut u64, kernel => u64);
  }
  (kernel, function)
}
