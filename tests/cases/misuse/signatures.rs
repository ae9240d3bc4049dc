include!("../prelude.rs");

#[mcp_tool]
impl App {
    fn not_async(&self, _: AddNote) -> Result<()> { Ok(()) } //~ a handler is an `async fn`
    async fn generic<T>(&self, _: T) -> Result<()> { Ok(()) } //~ cannot be generic
    async unsafe fn not_safe(&self, _: AddNote) -> Result<()> { Ok(()) } //~ cannot be `unsafe`
    async fn exclusive(&mut self, _: AddNote) -> Result<()> { Ok(()) } //~ takes `&self`
    async fn no_self(_: AddNote) -> Result<()> { Ok(()) } //~ takes `&self` first
    async fn no_input(&self) -> Result<()> { Ok(()) } //~ names no tool
    async fn crowded(&self, _: u8, _: u8, _: AddNote) -> Result<()> { Ok(()) } //~ takes at most
    async fn context_late(&self, _: u8, _: Read<'_>, _: GetOrder) -> Result<u8> { Ok(0) } //~ the context comes before
    async fn context_last(&self, _: AddNote, _: Write<'_>) -> Result<()> { Ok(()) } //~ input comes last
    async fn changes_input(&self, _: &mut Remind) -> Result<()> { Ok(()) } //~ cannot change its input
    async fn no_return(&self, _: AddNote) {} //~ must return a `Result`
    async fn opaque(&self, _: impl Send) -> Result<()> { Ok(()) } //~ names its types
}

#[mcp_tool]
async fn no_app(_: AddNote) -> Result<()> { Ok(()) } //~ takes the app first

// The items are given back, so their callers get no errors of their own.
fn caller(app: &App) -> Result<()> {
    app.not_async(AddNote { text: String::new() })
}
