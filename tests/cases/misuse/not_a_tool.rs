include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn add(&self, _: String) -> Result<()> { Ok(()) } //~ `String` is not the input of a tool
}
