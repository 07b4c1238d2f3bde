//! Finds libgpuprim: in `GPUPRIM_LIB_DIR`, else through pkg-config, else by building this checkout.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const REMEDY: &str = "Set GPUPRIM_LIB_DIR to the folder that holds libgpuprim.so, or add an installation's \
                      lib/pkgconfig to PKG_CONFIG_PATH. Building it instead needs the CUDA toolkit, 13.0 or later.";

fn main() {
  println!("cargo::rerun-if-changed=build.rs");
  if setting("GPUPRIM_NO_LINK").or_else(|| setting("DOCS_RS")).is_some() {
    return;
  }
  if let Err(reason) = link() {
    println!("cargo::error={reason}. {REMEDY}");
  }
}

fn link() -> Result<(), String> {
  let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
  let folder = match setting("GPUPRIM_LIB_DIR").map(PathBuf::from).or_else(installed) {
    Some(folder) => folder,
    None => build_checkout(&out)?,
  };
  let library = folder.join("libgpuprim.so");
  let library = library.canonicalize().map_err(|error| format!("Cannot find {}: {error}", library.display()))?;

  // `cargo run` and `cargo test` show the loader only folders under target/, so the library gets its names there.
  for name in ["libgpuprim.so", concat!("libgpuprim.so.", env!("CARGO_PKG_VERSION_MAJOR"))] {
    let link = out.join(name);
    fs::remove_file(&link).ok();
    std::os::unix::fs::symlink(&library, &link).map_err(|error| format!("Cannot make {}: {error}", link.display()))?;
  }
  println!("cargo::rustc-link-search=native={}", out.display());
  println!("cargo::rustc-link-lib=dylib=gpuprim");
  println!("cargo::metadata=lib_dir={}", folder.display());
  Ok(())
}

fn setting(name: &str) -> Option<OsString> {
  println!("cargo::rerun-if-env-changed={name}");
  env::var_os(name).filter(|value| !value.is_empty())
}

fn printed_path(command: &mut Command) -> Option<PathBuf> {
  let output = command.output().ok().filter(|output| output.status.success())?;
  Some(String::from_utf8(output.stdout).ok()?.trim().into())
}

fn installed() -> Option<PathBuf> {
  println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
  let program = setting("PKG_CONFIG").unwrap_or("pkg-config".into());
  printed_path(Command::new(program).args(["--variable=libdir", concat!("gpuprim >= ", env!("CARGO_PKG_VERSION"))]))
}

// The Makefile finds nvcc and a recent enough CMake.
fn build_checkout(out: &Path) -> Result<PathBuf, String> {
  let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
  if !checkout.join("capi/gpuprim.h").exists() {
    return Err("libgpuprim is not installed, and this crate is not in a checkout of its sources".into());
  }
  for source in ["CMakeLists.txt", "capi", "cmake", "core"] {
    println!("cargo::rerun-if-changed={}", checkout.join(source).display());
  }
  let build = out.join("build");
  let status = Command::new("make")
    .current_dir(checkout)
    .args(["TARGET=gpuprim", "CMAKE_FLAGS=-DGPUPRIM_BUILD_CLI=OFF -DGPUPRIM_BUILD_TESTS=OFF"])
    .env_remove("MAKEFLAGS") // A make that runs cargo would otherwise pass on its own BUILD or ARCH.
    .env("ARCH", setting("GPUPRIM_ARCH").unwrap_or("native".into()))
    .env("BUILD", &build)
    .env("GPUPRIM_TOOLS", setting("GPUPRIM_TOOLS").unwrap_or(out.join("tools").into()))
    .env("JOBS", env::var_os("NUM_JOBS").expect("cargo sets NUM_JOBS"))
    .status()
    .map_err(|error| format!("Cannot run make: {error}"))?;
  if !status.success() {
    // Cargo shows a script's output only if it exits with a failure.
    panic!("Building libgpuprim failed. {REMEDY}");
  }
  Ok(build.join("lib"))
}
