include!("../prelude.rs");

fn summary(text: Untrusted) -> String {
    format!("Reply to {text}") //~ doesn't implement `std::fmt::Display`
}
