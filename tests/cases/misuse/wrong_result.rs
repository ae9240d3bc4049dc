include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn add(&self, _: AddNote) -> Result<String> { Ok(String::new()) } //~ must return `Result<()>`
}
