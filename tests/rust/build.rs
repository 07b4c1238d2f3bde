//! Turns each line of abi.txt into a check of gpuprim-sys. A missing name or a wrong type fails to compile.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

const LIST: &str = "../abi/abi.txt";

fn rust_type(c: &str) -> String {
  if let Some(pointee) = c.strip_suffix('*') {
    return match pointee.strip_prefix("const ") {
      Some(constant) => format!("*const {}", rust_type(constant)),
      None => format!("*mut {}", rust_type(pointee)),
    };
  }
  match c {
    "char" | "void" | "float" | "double" => format!("std::ffi::c_{c}"),
    "size_t" => "usize".into(),
    _ if c.starts_with("gpuprim_") => c.into(),
    _ => c.replace("uint", "u").replace("int", "i").replace("_t", ""),
  }
}

fn function_type(signature: &str) -> String {
  let (result, parameters) = signature.trim_end_matches(')').split_once('(').expect("a signature has parameters");
  let parameters: Vec<_> = parameters.split(", ").filter(|&c| c != "void").map(rust_type).collect();
  let result = if result == "void" { "()".into() } else { rust_type(result) };
  format!("unsafe extern \"C\" fn({}) -> {result}", parameters.join(", "))
}

fn main() {
  println!("cargo::rerun-if-changed={LIST}");
  let list = fs::read_to_string(LIST).expect("the list is readable");
  let mut checks = Vec::new();
  let mut current_sizes = BTreeMap::new();
  for line in list.lines().filter(|line| !line.starts_with('#')) {
    match line.split(' ').collect::<Vec<_>>()[..] {
      ["constant", name, value] => checks.push(format!("assert_eq!({name}, {value}, {line:?});")),
      ["typedef", name, c] => checks.push(format!("let _: {name} = 0_{};", rust_type(c))),
      ["struct", name, bytes] => drop(current_sizes.insert(name, bytes)),
      ["field", parent, name, offset, bytes, c] => checks.push(format!(
        "assert_eq!((offset_of!({parent}, {name}), bytes_of::<{}>(&{parent}::default().{name})), ({offset}, {bytes}), \
         {line:?});",
        rust_type(c)
      )),
      ["function", name, ref signature @ ..] => {
        checks.push(format!("black_box::<{}>({name});", function_type(&signature.join(" "))));
      }
      _ => panic!("{LIST} has an unknown line: {line}"),
    }
  }
  checks
    .extend(current_sizes.iter().map(|(name, bytes)| format!("assert_eq!(size_of::<{name}>(), {bytes}, {name:?});")));
  let output = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("abi_checks.rs");
  fs::write(output, format!("{{\n{}\n}}", checks.join("\n"))).expect("OUT_DIR is writable");
}
