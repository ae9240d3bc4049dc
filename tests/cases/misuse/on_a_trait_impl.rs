include!("../prelude.rs");

#[mcp_tool]
impl Default for App { //~ an inherent `impl` block
    fn default() -> Self { App }
}
