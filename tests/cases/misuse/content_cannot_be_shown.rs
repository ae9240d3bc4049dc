include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn plan(&self, _: &Remind) -> Result<Plan<String>> { Err(Error::conflict()) }
    async fn send(&self, _: Confirmed<Remind, String>) -> Result<()> { Ok(()) } //~ `String` cannot be the content of
}
