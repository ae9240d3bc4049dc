include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn send(&self, _: Remind) -> Result<()> { Ok(()) } //~ Remind` is a two-step tool
}
