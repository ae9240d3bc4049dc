//! Writes the trait impls. The item itself is always given back, so that one error does not bring
//! a dozen more.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Error, Generics, ImplItem, Item, ItemImpl, spanned::Spanned};

use crate::handler::{Handler, Place, Step};

pub fn attribute(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let refusal = (!arguments.is_empty()).then(|| {
        Error::new_spanned(arguments, "`#[mcp_tool]` takes no arguments; the input type says which tool")
            .into_compile_error()
    });
    let impls = match syn::parse2(item.clone()) {
        Ok(Item::Impl(block)) => expand_block(&block),
        Ok(Item::Fn(function)) => match Handler::parse(&function.sig, Place::Free) {
            Ok(handler) => expand_handler(&handler, &function.attrs, &handler.app, &Generics::default()),
            Err(error) => error.into_compile_error(),
        },
        Ok(_) => {
            Error::new(Span::call_site(), "`#[mcp_tool]` goes on an `impl` block or an `async fn`").into_compile_error()
        }
        Err(error) => error.into_compile_error(),
    };
    quote!(#item #refusal #impls)
}

fn expand_block(block: &ItemImpl) -> TokenStream {
    if let Some((name, _)) = &block.trait_ {
        return Error::new_spanned(name, "`#[mcp_tool]` goes on an inherent `impl` block, not a trait's")
            .into_compile_error();
    }
    let functions = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(function) => Some(function),
        _ => None,
    });
    let expand = |function: &syn::ImplItemFn| match Handler::parse(&function.sig, Place::Block) {
        Ok(handler) => expand_handler(&handler, &function.attrs, &block.self_ty, &block.generics),
        Err(error) => error.into_compile_error(),
    };
    functions.map(expand).collect()
}

/// All that it writes has the span of the tool's type, so the compiler tells a fault once and there.
fn expand_handler(
    handler: &Handler<'_>,
    attributes: &[Attribute],
    app: &dyn ToTokens,
    generics: &Generics,
) -> TokenStream {
    let (tool, span) = (handler.tool, handler.tool.span());
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (implemented, items) = match handler.step {
        Step::Only if handler.context.is_none() => {
            (quote_spanned!(span=> ::mcp_runtime::Handler), expand_without_context(handler))
        }
        Step::Only => {
            (quote_spanned!(span=> ::mcp_runtime::Handler), expand_write(handler, quote_spanned!(span=> handle), tool))
        }
        Step::Prepare => (quote_spanned!(span=> ::mcp_runtime::Prepare), expand_prepare(handler)),
        Step::Execute { content } => {
            let content = content
                .map_or_else(|| quote_spanned!(span=> ::mcp_runtime::declare::Unprepared), ToTokens::to_token_stream);
            let confirmed = quote_spanned!(span=> ::mcp_runtime::Confirmed<#tool, #content>);
            let execute = expand_write(handler, quote_spanned!(span=> execute), &confirmed);
            (quote_spanned!(span=> ::mcp_runtime::Execute), quote!(type Content = #content; #execute))
        }
    };
    quote_spanned!(span=> #(#conditions)* impl #parameters #implemented<#tool> for #app #bounds { #items })
}

/// `handle` and `execute` differ only in their last parameter.
fn expand_write(handler: &Handler<'_>, method: TokenStream, input: &dyn ToTokens) -> TokenStream {
    let (tool, span) = (handler.tool, handler.tool.span());
    let body = expand_call(handler, quote_spanned!(span=> IsReply));
    quote_spanned! {span=>
        async fn #method(
            &self,
            __cx: ::mcp_runtime::declare::ContextOf<'_, Self, #tool>,
            __given: ::mcp_runtime::declare::GivenTo<Self, #tool>,
            __input: #input,
        ) -> ::mcp_runtime::Result<::mcp_runtime::Reply<::mcp_runtime::declare::ReturnOf<Self, #tool>>> {
            #body
        }
    }
}

/// A context holds a database connection, which the runtime need not take for a handler that has no context.
fn expand_without_context(handler: &Handler<'_>) -> TokenStream {
    let (tool, span) = (handler.tool, handler.tool.span());
    let body = expand_call(handler, quote_spanned!(span=> IsReply));
    let given = quote_spanned!(span=> ::mcp_runtime::declare::GivenTo<Self, #tool>);
    let reply = quote_spanned!(span=> ::mcp_runtime::Result<::mcp_runtime::Reply<::mcp_runtime::declare::ReturnOf<Self, #tool>>>);
    quote_spanned! {span=>
        const TAKES_CONTEXT: bool = false;

        async fn handle_without_context(&self, __given: #given, __input: #tool) -> #reply {
            #body
        }

        async fn handle(&self, _: ::mcp_runtime::declare::ContextOf<'_, Self, #tool>, __given: #given, __input: #tool) -> #reply {
            <Self as ::mcp_runtime::Handler<#tool>>::handle_without_context(self, __given, __input).await
        }
    }
}

fn expand_prepare(handler: &Handler<'_>) -> TokenStream {
    let (tool, span) = (handler.tool, handler.tool.span());
    let body = expand_call(handler, quote_spanned!(span=> IsPlan));
    quote_spanned! {span=>
        async fn prepare(
            &self,
            __cx: ::mcp_runtime::declare::ReadOf<'_, Self, <#tool as ::mcp_runtime::declare::Tool>::Server>,
            __given: &::mcp_runtime::declare::GivenTo<Self, #tool>,
            __input: &#tool,
        ) -> ::mcp_runtime::Result<::mcp_runtime::Plan<<Self as ::mcp_runtime::Execute<#tool>>::Content>> {
            #body
        }
    }
}

/// Each value passes through a trait whose error names the tool and points at the user's own type.
fn expand_call(handler: &Handler<'_>, returned: TokenStream) -> TokenStream {
    let Handler { name, tool, returns, .. } = handler;
    let span = tool.span();
    let checks = quote_spanned!(span=> ::mcp_runtime::declare::expansion);
    let (given_type, actual) = match (&handler.step, handler.given) {
        (Step::Prepare, None) => (quote_spanned!(span=> &()), quote!(&'_)),
        (Step::Prepare, Some(given)) => (given.to_token_stream(), quote!(&'_)),
        (_, None) => (quote_spanned!(span=> ()), quote!()),
        (_, Some(given)) => (given.to_token_stream(), quote!()),
    };
    let (actual_context, value) = match handler.step {
        Step::Prepare => (
            quote_spanned!(span=> ::mcp_runtime::declare::ReadOf<'_, Self, <#tool as ::mcp_runtime::declare::Tool>::Server>),
            quote_spanned!(span=> <Self as ::mcp_runtime::Execute<#tool>>::Content),
        ),
        _ => (
            quote_spanned!(span=> ::mcp_runtime::declare::ContextOf<'_, Self, #tool>),
            quote_spanned!(span=> ::mcp_runtime::declare::ReturnOf<Self, #tool>),
        ),
    };
    let context = handler
        .context
        .map(|context| quote_spanned!(span=> <#context as #checks::IsContext<#tool, #actual_context>>::pass(__cx),));
    let given = quote_spanned! {span=>
        <#given_type as #checks::IsGiven<#tool, #actual ::mcp_runtime::declare::GivenTo<Self, #tool>>>::pass(__given)
    };
    let (unused, given) = match handler.given {
        Some(_) => (None, Some(quote!(#given,))),
        None => (Some(quote!(#given;)), None),
    };
    let path = handler.app.is_none().then(|| quote_spanned!(span=> Self::));
    quote_spanned! {span=>
        #unused
        <#returns as #checks::#returned<#tool, #value>>::pass(#path #name(self, #context #given __input).await)
    }
}
