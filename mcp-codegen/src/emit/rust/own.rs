//! The product's own types: where handlers meet them, and the conversions to and from their generated twins.
//!
//! A conversion names every variant and every declared field. So if the spec and the product drift apart, the
//! generated crate does not compile, and a field that the spec does not declare is never read.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::{
    module::{Module, ident},
    types::Site,
};
use crate::compile::{
    model::{Entity, Field, Kind, Role, Type},
    names,
};

impl Module<'_> {
    /// The type that handlers meet in place of the generated one, if there is one.
    pub fn own(&mut self, ty: &Type) -> Option<TokenStream> {
        let server = self.server;
        let bare = match (&ty.rust, &ty.kind) {
            (Some(path), _) => self.own_path(path),
            (_, Kind::Named(name)) if server.graph[name].cycle.is_none() => self.own(&server.types[name].ty)?,
            (_, Kind::Named(_)) => self.own_path(server.underlying(ty).rust.as_ref()?),
            (_, Kind::Entity(name)) => self.own_path(&server.entities[name].rust.as_ref()?.path),
            (_, Kind::Handle(name)) => self.id_type(&server.entities[name])?,
            (_, Kind::Array(item)) => {
                let (item, vec) = (self.own(item)?, self.import("Vec"));
                quote!(#vec<#item>)
            }
            (_, Kind::Object { rest: Some(value), .. }) if !ty.needs_item() => {
                let (value, map, string) = (self.own(value)?, self.import("BTreeMap"), self.import("String"));
                quote!(#map<#string, #value>)
            }
            _ => return None,
        };
        Some(match ty.nullable.then(|| self.import("Option")) {
            Some(option) => quote!(#option<#bare>),
            None => bare,
        })
    }

    /// Serde's options for a field of the product's type, which is `wire` on the wire.
    pub fn via(&mut self, wire: &TokenStream, is_optional: bool, tells_null_from_absent: bool) -> TokenStream {
        let (own, option) = (self.own_module(), self.import("Option"));
        let via = |wire: TokenStream| quote!(#own::Via::<#wire>).to_string().replace(' ', "");
        let (whole, given) = (via(quote!(#option<#wire>)), via(wire.clone()));
        if tells_null_from_absent {
            let (write, read) = (format!("{whole}::serialize"), format!("{given}::present"));
            return quote!(default, serialize_with = #write, deserialize_with = #read);
        }
        if is_optional { quote!(default, with = #whole) } else { quote!(with = #given) }
    }

    /// Converts the item `site.owner` from the product's type, and to it if it is ever read.
    pub fn conversions(&mut self, ty: &Type, site: Site<'_>) {
        let Some(path) = &ty.rust else { return };
        let (own, product, twin) = (self.own_module(), self.own_path(path), ident(site.owner));
        let variants = self.variants(ty);
        let shown = match &variants {
            Some(variants) => {
                let arms = variants.iter().map(|(variant, fields)| match fields[..] {
                    [] if ty.tag.is_none() => quote!(#product::#variant => Self::#variant),
                    [] => quote!(#product::#variant { .. } => Self::#variant),
                    _ => quote! {
                        #product::#variant { #(#fields,)* .. } => Self::#variant { #(#fields: #own::show(#fields)?),* }
                    },
                });
                quote!(match it { #(#arms),* })
            }
            None => shown_fields(&own, ty.fields()),
        };
        let it = if variants.is_none() && ty.fields().is_empty() { quote!(_) } else { quote!(it) };
        let allow = ty.tag.as_ref().map(|_| quote!(#[allow(clippy::unneeded_struct_pattern)]));
        self.push(quote! {
            impl #own::FromOwn<#product> for #twin {
                #allow
                fn from_own(#it: &#product) -> #own::Result<Self> { Ok(#shown) }
            }
        });
        if !site.is_read {
            return;
        }
        let taken = match &variants {
            Some(variants) => {
                let arms = variants.iter().map(|(variant, fields)| match fields[..] {
                    [] => quote!(Self::#variant => #product::#variant),
                    _ => quote! {
                        Self::#variant { #(#fields),* } => #product::#variant { #(#fields: #own::take(#fields)?),* }
                    },
                });
                quote!(match self { #(#arms),* })
            }
            None => {
                let fields = rust_names(ty.fields());
                quote!(#product { #(#fields: #own::take(self.#fields)?),* })
            }
        };
        self.push(quote! {
            impl #own::IntoOwn<#product> for #twin {
                fn into_own(self) -> #own::Result<#product> { Ok(#taken) }
            }
        });
    }

    /// For a tool whose `input` names a type with `rust`, so that its handler can say `input.try_into()?`.
    pub fn input_conversion(&mut self, input: &str, fields: &[Field], path: &str) {
        let (own, product, input) = (self.own_module(), self.own_path(path), ident(input));
        let fields = rust_names(fields.iter().filter(|field| field.role == Role::Declared));
        let it = if fields.is_empty() { quote!(_) } else { quote!(input) };
        self.push(quote! {
            impl std::convert::TryFrom<#input> for #product {
                type Error = mcp_runtime::Error;

                fn try_from(#it: #input) -> #own::Result<Self> {
                    Ok(Self { #(#fields: #own::take(input.#fields)?),* })
                }
            }
        });
    }

    /// For an entity with an `id`: how that is written in a handle.
    pub fn identified(&mut self, entity: &Entity) {
        let Some(id) = self.id_type(entity) else { return };
        let (own, name) = (self.own_module(), ident(&names::declared(&entity.name)));
        let (string, option) = (self.import("String"), self.import("Option"));
        let prefix = entity.prefix.iter().map(|prefix| format!("{prefix}_"));
        let is_sole = entity.id.len() == 1;
        let convert = |(at, field): (usize, &Field)| {
            let (place, part) = (Literal::usize_unsuffixed(at), format_ident!("part{at}"));
            let (id, lent, text) = if is_sole {
                (quote!(id), quote!(id), quote!(text))
            } else {
                (quote!(id.#place), quote!(&id.#place), quote!(&#part))
            };
            let (write, read) = match self.own(&field.ty).map(|ty| quote!((&&&#own::ids::Part::<#ty>::OF))) {
                Some(way) => (quote!(#way.write(#lent)), quote!(#way.read(#text))),
                None if is_sole => (quote!(#id.to_string()), quote!(text.parse().ok())),
                None => (id, quote!(#part.parse().ok())),
            };
            (part, (write, read))
        };
        let (parts, (writes, reads)): (Vec<_>, (Vec<_>, Vec<_>)) = entity.id.iter().enumerate().map(convert).unzip();
        let (write, read) = match is_sole {
            true => (quote!(#(#writes)*), quote!(#(#reads)*)),
            false => (
                quote!(#own::join(&[#(&#writes),*])),
                quote!(let [#(#parts),*] = #own::split(text)?; Some((#(#reads?),*))),
            ),
        };
        let ways = entity.id.iter().any(|part| part.ty.rust.is_some()).then(|| quote!(use #own::ids::*;));
        let allow = ways.as_ref().map(|_| quote!(#[allow(clippy::needless_borrow)]));
        self.push(quote! {
            #allow
            impl #own::Identified for #name {
                type Id = #id;
                #(const PREFIX: &str = #prefix;)*
                fn write(id: &Self::Id) -> #string { #ways #write }
                fn read(text: &str) -> #option<Self::Id> { #ways #read }
            }
        });
    }

    /// For an entity with `rust`: its presenter.
    pub fn stored(&mut self, entity: &Entity) {
        let Some(record) = &entity.rust else { return };
        let (own, product) = (self.own_module(), self.own_path(&record.path));
        let name = ident(&names::declared(&entity.name));
        let id = match &entity.id[..] {
            [sole] => value(sole),
            parts => {
                let parts = parts.iter().map(|part| owned(&part.rust_name, part.ty.getter == Some(true)));
                quote!((#(#parts),*))
            }
        };
        let fields = shown_fields(&own, entity.fields.as_deref().unwrap_or_default());
        let revision = record.revision.iter().map(|field| owned(&names::field(field), entity.has_getters));
        self.push(quote! {
            impl #own::Stored for #name {
                type Record = #product;

                fn handle(it: &Self::Record) -> mcp_runtime::Handle<Self> {
                    mcp_runtime::Handle::from_id(&#id)
                }

                fn present(it: &Self::Record) -> #own::Result<#own::Presented<Self>> {
                    let handle = <Self as #own::Stored>::handle(it);
                    let fields = #fields;
                    Ok(#own::Presented::new(handle, fields) #(.revision(#revision))*)
                }
            }
        });
    }

    fn id_type(&mut self, entity: &Entity) -> Option<TokenStream> {
        let part = |field: &Field| self.own(&field.ty).unwrap_or_else(|| self.ty(&field.ty, "", Site::of("")));
        match &entity.id.iter().map(part).collect::<Vec<_>>()[..] {
            [] => None,
            [sole] => Some(sole.clone()),
            parts => Some(quote!((#(#parts),*))),
        }
    }

    /// Each variant of an enum, with its fields. `None` for a struct.
    fn variants(&self, ty: &Type) -> Option<Vec<(Ident, Vec<Ident>)>> {
        let (values, fields): (Vec<_>, Vec<_>) = match (&ty.kind, &ty.tag) {
            (Kind::Enum(values), _) => values.iter().map(|value| (value.as_str(), Vec::new())).unzip(),
            (Kind::AnyOf(branches), Some(tag)) => branches.iter().filter_map(|it| self.server.variant(it, tag)).unzip(),
            _ => return None,
        };
        Some(names::variants(values).iter().map(|name| ident(name)).zip(fields.into_iter().map(rust_names)).collect())
    }
}

fn shown_fields(own: &Ident, fields: &[Field]) -> TokenStream {
    let (names, values) = (rust_names(fields), fields.iter().map(value));
    quote!(Self { #(#names: #own::show(&#values)?),* })
}

/// A field of `it`. A getter may return a value, a reference, or an `Option` of either, and each comes out as a value.
fn value(field: &Field) -> TokenStream {
    let name = ident(&field.rust_name);
    match field.ty.getter {
        Some(true) if field.optional || field.ty.nullable => quote!(it.#name().as_ref().map(|it| (*it).to_owned())),
        Some(true) => owned(&field.rust_name, true),
        _ => quote!(it.#name),
    }
}

fn owned(field: &str, is_getter: bool) -> TokenStream {
    let (name, call) = (ident(field), is_getter.then(|| quote!(())));
    quote!(it.#name #call.to_owned())
}

fn rust_names<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Vec<Ident> {
    fields.into_iter().map(|field| ident(&field.rust_name)).collect()
}
