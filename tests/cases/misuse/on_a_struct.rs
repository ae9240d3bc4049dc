include!("../prelude.rs");

#[mcp_tool] //~ goes on an `impl` block or an `async fn`
struct Other;
