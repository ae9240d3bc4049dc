include!("../prelude.rs");

#[mcp_tool(name = "add_note")] //~ takes no arguments
impl App {
    async fn add(&self, _: AddNote) -> Result<()> { Ok(()) }
}
