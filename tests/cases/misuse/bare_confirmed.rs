include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn send(&self, _: Confirmed) -> Result<()> { Ok(()) } //~ write `Confirmed<Input, Content>`
}
