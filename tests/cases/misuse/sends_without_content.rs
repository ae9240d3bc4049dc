include!("../prelude.rs");

#[mcp_tool]
impl App {
    async fn send(&self, _: Confirmed<Remind>) -> Result<()> { Ok(()) } //~ `Unprepared` cannot be the content of
}
