//! A product that is one crate, and has its MCP server as a module.

use std::fs;

use serde_json::json;

use crate::support::*;

const SPEC: &str = "spec: 1
server: {name: shop, module: tools}
entities:
  Order:
    rust: crate::Order
    getters: true
    id: {id: {type: integer, rust: crate::OrderId}}
    fields:
      note: {type: string, optional: true}
      lines: {type: array, items: {rust: crate::Line, getters: true, properties: {name: string}}}
      count: {type: integer, getter: false}
tools:
  get_order: {description: Returns an order., effect: read, target: Order}
  add_line: {description: Adds a line., effect: silent_write, target: Order}
";

const PRODUCT: &str = "
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrderId(i64);
impl From<i64> for OrderId { fn from(id: i64) -> Self { Self(id) } }
impl From<OrderId> for i64 { fn from(id: OrderId) -> Self { id.0 } }

pub use orders::{Line, Order};
mod orders {
    #[derive(Clone, Debug)]
    pub struct Line(String);
    impl Line { pub fn name(&self) -> &str { &self.0 } }

    #[derive(Clone, Debug)]
    pub struct Order { number: i64, remark: Option<String>, all: Vec<Line>, pub count: u8 }
    impl Order {
        pub fn id(&self) -> crate::OrderId { self.number.into() }
        pub fn note(&self) -> Option<&str> { self.remark.as_deref() }
        pub fn lines(&self) -> &[Line] { &self.all }
        pub fn add_line(&mut self, name: String) { self.all.push(Line(name)) }
    }
}
";

#[test]
fn init_adds_a_server_to_a_library_or_a_program() {
    let package = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n\n[dependencies]\nmcp-runtime.workspace = true\n";
    let library = Workspace::new("one-library", package);
    write(&library.0.join("src/lib.rs"), PRODUCT);
    write(&library.0.join("specs/shop.yaml"), SPEC);
    let program = Workspace::new("one-program", package);
    write(&program.0.join("src/main.rs"), "fn main() {}\n");
    for project in [&library, &program] {
        run_in(&project.0, &["init", "shop"]).exits(0);
        run_in(&project.0, &["check"]).exits(0);
        project.cargo(&["check", "--all-targets", "--message-format=short"]).exits(0);
        assert_mentions(run_in(&project.0, &["init", "shop"]).exits(2).text(), "nothing is overwritten");
    }
    assert_mentions(fs::read_to_string(library.0.join("src/mcp.rs")).unwrap(), "async fn add_line(");
    assert!(!library.0.join("generated/shop/Cargo.toml").exists());
}

#[test]
fn a_crate_that_would_depend_on_itself_is_told_of_module() {
    let project = Project::with_spec("spec: 1\nserver: {name: shop, crates: [shop]}\ntools:\n  ping: {effect: read}\n");
    project.write("Cargo.toml", "[package]\nname = 'shop'\n[dependencies]\nshop-tools.path = 'generated/shop'\n");
    assert_mentions(project.run(&[]).exits(1).text(), "write `module: tools` in place of `crates`");
}

#[test]
fn the_example_is_current_and_needs_little_glue() {
    let example = repository().join("examples/invoicing");
    run_in(&example, &["check"]).exits(0);
    assert_eq!(run_in(&example, &["lint", "--format", "json"]).exits(0).json()["diagnostics"], json!([]));
    let [spec, glue] =
        ["specs/invoicing.yaml", "src/mcp.rs"].map(|path| fs::read_to_string(example.join(path)).unwrap());
    assert!(glue.lines().count() <= 15 * spec.matches("    effect: ").count());
    assert!(!spec.contains("waive") && !glue.contains("impl From") && !glue.contains("fn present"));
}
