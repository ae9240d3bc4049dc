include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn plan(&self, _: &Remind) -> Result<Plan<RemindPreview>> { Err(Error::conflict()) } //~ does not execute the two-step tool
}
