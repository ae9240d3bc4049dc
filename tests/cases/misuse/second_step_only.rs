include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn send(&self, _: Confirmed<Remind, RemindPreview>) -> Result<()> { Ok(()) } //~ does not prepare the two-step tool
}
