include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn get(&self, _: Write<'_>, order: u8, _: GetOrder) -> Result<u8> { Ok(order) } //~ GetOrder` gets a different context
}
