include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn get(&self, _: String, _: GetOrder) -> Result<u8> { Ok(0) } //~ GetOrder` is given `u8`
}
