//! Reads a handler's role from its signature.

use syn::{
    Error, FnArg, GenericArgument, Ident, PathArguments, PathSegment, ReceiverKind, Result, ReturnType, Signature, Type,
};

pub struct Handler<'a> {
    pub name: &'a Ident,
    /// `None` for a method.
    pub app: Option<&'a Type>,
    pub context: Option<&'a Type>,
    pub given: Option<&'a Type>,
    pub tool: &'a Type,
    pub step: Step<'a>,
    pub returns: &'a Type,
}

pub enum Step<'a> {
    Only,
    Prepare,
    Execute { content: Option<&'a Type> },
}

pub enum Place {
    Block,
    Free,
}

impl<'a> Handler<'a> {
    pub fn parse(signature: &'a Signature, place: Place) -> Result<Self> {
        let name = &signature.ident;
        check_plain_async(signature)?;
        let mut inputs = signature.inputs.iter();
        let app = app(inputs.next(), name, place)?;
        let parameters: Vec<_> = inputs.filter_map(typed).collect();
        let Some((last, before)) = parameters.split_last() else {
            let message = format!(
                "`{name}` takes no input, so it names no tool; even a tool without arguments has an input type"
            );
            return Err(Error::new_spanned(name, message));
        };
        let (context, given) = match *before {
            [] => (None, None),
            [context] if is_context(context) => (Some(context), None),
            [given] => (None, Some(given)),
            [context, given] if is_context(context) => (Some(context), Some(given)),
            [_, context] if is_context(context) => {
                return Err(Error::new_spanned(context, "the context comes before the record"));
            }
            [_, extra] | [_, _, extra, ..] => {
                let message = "a handler takes at most a context, the record that its tool acts on, and its input";
                return Err(Error::new_spanned(extra, message));
            }
        };
        let (tool, step) = step(last)?;
        let ReturnType::Type(_, returns) = &signature.output else {
            return Err(Error::new_spanned(name, format!("`{name}` must return a `Result`")));
        };
        if let Some(opaque) = parameters.iter().chain([&&**returns]).find(|ty| matches!(ty, Type::ImplTrait(_))) {
            return Err(Error::new_spanned(
                opaque,
                "a handler names its types; `impl Trait` cannot say which tool it is for",
            ));
        }
        Ok(Self { name, app, context, given, tool, step, returns })
    }
}

fn check_plain_async(signature: &Signature) -> Result<()> {
    if signature.asyncness.is_none() {
        let message = "a handler is an `async fn`; put helpers in an `impl` block without `#[mcp_tool]`";
        return Err(Error::new_spanned(signature.fn_token, message));
    }
    if !signature.generics.params.is_empty() {
        return Err(Error::new_spanned(&signature.generics, "a handler cannot be generic; write `'_` for a lifetime"));
    }
    if let syn::Safety::Unsafe(keyword) = &signature.safety {
        return Err(Error::new_spanned(keyword, "a handler cannot be `unsafe`"));
    }
    Ok(())
}

fn app<'a>(first: Option<&'a FnArg>, name: &Ident, place: Place) -> Result<Option<&'a Type>> {
    match (place, first) {
        (Place::Block, Some(FnArg::Receiver(receiver))) => match receiver.kind {
            ReceiverKind::Reference(_, _, None) => Ok(None),
            _ => Err(Error::new_spanned(receiver, "calls run at the same time, so a handler takes `&self`")),
        },
        (Place::Block, _) => Err(Error::new_spanned(name, "a handler in an `impl` block takes `&self` first")),
        (Place::Free, Some(FnArg::Receiver(receiver))) => {
            Err(Error::new_spanned(receiver, "put `#[mcp_tool]` on the `impl` block, not on its methods"))
        }
        (Place::Free, first) => match first.and_then(typed) {
            Some(Type::Reference(reference)) if reference.mutability.is_none() => Ok(Some(&reference.elem)),
            _ => Err(Error::new_spanned(name, "a free handler takes the app first, as in `app: &App`")),
        },
    }
}

fn step(last: &Type) -> Result<(&Type, Step<'_>)> {
    if is_context(last) {
        return Err(Error::new_spanned(last, "the tool's input comes last, after the context"));
    }
    if let Type::Reference(reference) = last {
        return match reference.mutability {
            None => Ok((&reference.elem, Step::Prepare)),
            Some(keyword) => Err(Error::new_spanned(keyword, "a first step cannot change its input; take it with `&`")),
        };
    }
    if segment(last).is_none_or(|segment| segment.ident != "Confirmed") {
        return Ok((last, Step::Only));
    }
    match generic_arguments(last)[..] {
        [GenericArgument::Type(tool)] => Ok((tool, Step::Execute { content: None })),
        [GenericArgument::Type(tool), GenericArgument::Type(content)] => {
            Ok((tool, Step::Execute { content: Some(content) }))
        }
        _ => Err(Error::new_spanned(
            last,
            "write `Confirmed<Input, Content>`, or `Confirmed<Input>` for a tool that sends nothing",
        )),
    }
}

/// A context is the one parameter with a lifetime argument, whatever alias it goes by.
fn is_context(ty: &Type) -> bool {
    matches!(generic_arguments(ty).first(), Some(GenericArgument::Lifetime(_)))
}

fn typed(input: &FnArg) -> Option<&Type> {
    match input {
        FnArg::Typed(typed) => Some(ungrouped(&typed.ty)),
        FnArg::Receiver(_) => None,
    }
}

/// A type that came through a `macro_rules!` fragment is wrapped in an invisible group.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        ty => ty,
    }
}

fn segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    }
}

fn generic_arguments(ty: &Type) -> Vec<&GenericArgument> {
    match segment(ty).map(|segment| &segment.arguments) {
        Some(PathArguments::AngleBracketed(bracketed)) => bracketed.args.iter().collect(),
        _ => Vec::new(),
    }
}
