include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn plan(&self, _: &Remind) -> Result<Plan<u8>> { Err(Error::conflict()) } //~ must return `Result<Plan<
    async fn send(&self, _: Confirmed<Remind, RemindPreview>) -> Result<()> { Ok(()) }
}
