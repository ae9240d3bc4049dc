//! `#[mcp_tool]`. Use it as `mcp_runtime::mcp_tool`.

mod expand;
mod handler;

use proc_macro::TokenStream;

/// Makes `async fn`s the handlers of generated tools. The type of the last parameter says which tool,
/// and which step of it:
///
/// | Last parameter | Step |
/// |---|---|
/// | `input: Tool` | a read or a silent write |
/// | `input: &Tool` | the first of two steps, which returns a `Plan` |
/// | `confirmed: Confirmed<Tool, Content>` | the second |
///
/// Before it stand `&self`, the context (`Read<'_>` or `Write<'_>`) if the handler needs it, and the
/// record, records or page that the tool's entity key gives.
///
/// Put it on an `impl` block, all of whose functions must be handlers, or on a free function that
/// takes `app: &App` in place of `&self`. It leaves the item as it is, and adds an impl of `Handler`,
/// `Prepare` or `Execute` for each function.
#[proc_macro_attribute]
pub fn mcp_tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(arguments.into(), item.into()).into()
}
