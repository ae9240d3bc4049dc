include!("../prelude.rs");

impl App {
    #[mcp_tool]
    async fn add(&self, _: AddNote) -> Result<()> { Ok(()) } //~ on the `impl` block, not on its methods
}
