use crate::error::{check, fetch, text};
use crate::{Result, sys};

/// The loaded library's version, as (major, minor, patch).
pub fn version() -> (u32, u32, u32) {
  // SAFETY: it has no preconditions.
  let packed = unsafe { sys::gpuprim_version() };
  (packed / 1_000_000, packed / 1000 % 1000, packed % 1000)
}

/// Where work runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Device {
  /// The plain CPU back end, for tests. It needs no driver.
  Host,
  /// A GPU, as CUDA numbers them.
  Gpu(u16),
}

/// A device's properties. What does not apply to the host back end is 0 there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
  /// Such as "NVIDIA H100 80GB HBM3".
  pub name: String,
  /// major * 10 + minor.
  pub compute_capability: i32,
  /// How many SMs it has.
  pub multiprocessors: i32,
  /// The most shared memory that a block can have.
  pub shared_bytes_per_block: i32,
  /// The newest CUDA that the driver runs, as major * 1000 + minor * 10.
  pub driver_version: i32,
  /// The CUDA that built the library, likewise.
  pub toolkit_version: i32,
  /// The size of its memory.
  pub memory_bytes: u64,
  /// The size of its L2 cache.
  pub l2_bytes: u64,
}

impl Device {
  /// Every GPU. Fails, saying why, when there is no usable driver or no GPU.
  pub fn gpus() -> Result<Vec<Device>> {
    // SAFETY: both pointers are valid.
    let count = fetch(|count: &mut i32, error| unsafe { sys::gpuprim_device_count(count, error) })?;
    Ok((0..count as u16).map(Device::Gpu).collect())
  }

  /// This device's properties.
  pub fn info(self) -> Result<DeviceInfo> {
    let mut info = sized!(gpuprim_device_info);
    // SAFETY: both pointers are valid.
    check(|error| unsafe { sys::gpuprim_device_get_info(self.number(), &mut info, error) })?;
    Ok(DeviceInfo {
      // SAFETY: the library terminates it.
      name: unsafe { text(info.name.as_ptr()) },
      compute_capability: info.compute_capability,
      multiprocessors: info.multiprocessors,
      shared_bytes_per_block: info.shared_bytes_per_block,
      driver_version: info.driver_version,
      toolkit_version: info.toolkit_version,
      memory_bytes: info.memory_bytes,
      l2_bytes: info.l2_bytes,
    })
  }

  pub(crate) fn number(self) -> i32 {
    match self {
      Device::Host => sys::GPUPRIM_DEVICE_HOST,
      Device::Gpu(number) => number.into(),
    }
  }
}
