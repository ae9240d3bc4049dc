include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn add(&self, _: Confirmed<AddNote>) -> Result<()> { Ok(()) } //~ AddNote` has no confirm step
}
