include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn add(&self, _: AddNote) -> Result<()> { Ok(()) }
    async fn again(&self, _: AddNote) -> Result<()> { Ok(()) } //~ conflicting implementations of trait `Handler<
}
