//! `#[mcp_tool]`, and the derives of generated structs. Use them through `mcp_runtime`.

mod expand;
mod fields;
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

/// For generated structs: serde's `Serialize`, but quicker to compile. Of its options, it knows only
/// `rename` and `skip_serializing_if` on a field.
#[proc_macro_derive(SerializeFields, attributes(serde))]
pub fn serialize_fields(item: TokenStream) -> TokenStream {
    fields::serialize(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// As [`SerializeFields`], for `Deserialize`. It reads a map, and never a sequence.
#[proc_macro_derive(DeserializeFields, attributes(serde))]
pub fn deserialize_fields(item: TokenStream) -> TokenStream {
    fields::deserialize(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
