//! Copies the booking example with every fault of `planted/faults.rs` in it, each behind a switch,
//! so that one build serves them all.

use std::{env, fs, path::PathBuf};

include!("planted/faults.rs");

fn main() {
    let (example, out) = (PathBuf::from("../examples/booking"), PathBuf::from(env::var("OUT_DIR").unwrap()));
    println!("cargo::rerun-if-changed={}", example.display());
    for folder in ["services", "tools"] {
        fs::create_dir_all(out.join(folder)).unwrap();
        for entry in fs::read_dir(example.join("src").join(folder)).unwrap() {
            let file = format!("{folder}/{}", entry.unwrap().file_name().display());
            let mut text = fs::read_to_string(example.join("src").join(&file)).unwrap();
            for fault in FAULTS.iter().filter(|fault| fault.file == file) {
                let missing = || panic!("{} has nowhere to go, so {} is not tried", fault.name, fault.caught_by);
                let function = text.find(fault.function).unwrap_or_else(missing);
                let body = function + text[function..].find("{\n").unwrap_or_else(missing) + 2;
                let is_on =
                    |word: &str| word.strip_prefix("ON").is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
                let words = fault.code.split_inclusive(char::is_whitespace);
                let switch = format!("crate::is_planted({:?}) ", fault.name);
                text.insert_str(body, &words.map(|word| if is_on(word) { &switch } else { word }).collect::<String>());
            }
            fs::write(out.join(file), text).unwrap();
        }
    }
    let fixture = fs::read_to_string(example.join("tests/contract.rs")).unwrap();
    let fixture = fixture.replacen("use booking::{", "use self::product::{", 1);
    let product = "mod product { pub use crate::{services, tools::App}; }";
    // The example itself is linted. This copy has no command line to use all of it, and its faults are no good style.
    let root = format!("#[allow(unused, clippy::all)] pub mod services;\nmod tools;\n{product}\n{fixture}");
    fs::write(out.join("booking.rs"), root).unwrap();
}
