//! Raw declarations of gpuprim's C ABI. `gpuprim.h` describes them, and the `gpuprim` crate makes them safe.
#![allow(non_camel_case_types)]

include!("generated.rs");
