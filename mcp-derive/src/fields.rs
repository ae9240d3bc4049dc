//! The serde impls of a generated struct. The loops live in the runtime, so there is little here to compile.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ExprPath, Ident, ItemStruct, LitStr, Result, ext::IdentExt};

struct Field {
    name: Ident,
    wire: String,
    is_skipped: Option<ExprPath>,
}

pub fn serialize(item: TokenStream) -> Result<TokenStream> {
    let (name, fields) = parse(item)?;
    let text = name.unraw().to_string();
    let keys = fields.iter().map(|Field { name, wire, is_skipped }| match is_skipped {
        Some(is_skipped) => quote!((#wire, !#is_skipped(&self.#name))),
        None => quote!((#wire, true)),
    });
    let names = fields.iter().map(|field| &field.name);
    Ok(quote! {
        #[automatically_derived]
        impl ::serde::Serialize for #name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                ::mcp_runtime::declare::object::Writer::new(serializer, #text, &[#(#keys),*]) #(.field(&self.#names))* .end()
            }
        }
    })
}

pub fn deserialize(item: TokenStream) -> Result<TokenStream> {
    let (name, fields) = parse(item)?;
    let (text, object) = (name.unraw().to_string(), quote!(::mcp_runtime::declare::object));
    let (names, keys): (Vec<_>, Vec<_>) = fields.iter().map(|field| (&field.name, &field.wire)).unzip();
    let (indexes, slots): (Vec<_>, Vec<_>) = (0..fields.len()).map(|index| (index, format_ident!("__{index}"))).unzip();
    Ok(quote! {
        #[automatically_derived]
        impl #object::Object for #name {
            const NAME: &str = #text;
            const KEYS: &[&str] = &[#(#keys),*];

            fn read<'de, M: ::serde::de::MapAccess<'de>>(mut reader: #object::Reader<M>) -> ::std::result::Result<Self, M::Error> {
                #(let mut #slots = ::std::option::Option::None;)*
                while let ::std::option::Option::Some(index) = reader.next_key()? {
                    match index {
                        #(#indexes => reader.fill(#indexes, &mut #slots),)*
                        _ => reader.skip(),
                    }?;
                }
                ::std::result::Result::Ok(Self { #(#names: reader.take(#indexes, #slots)?),* })
            }
        }

        #[automatically_derived]
        impl<'de> ::serde::Deserialize<'de> for #name {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                #object::read(deserializer)
            }
        }
    })
}

fn parse(item: TokenStream) -> Result<(Ident, Vec<Field>)> {
    let item: ItemStruct = syn::parse2(item)?;
    Ok((item.ident, item.fields.iter().map(field).collect::<Result<_>>()?))
}

fn field(field: &syn::Field) -> Result<Field> {
    let name = field.ident.clone().ok_or_else(|| syn::Error::new_spanned(field, "a field needs a name"))?;
    let (mut wire, mut is_skipped) = (name.unraw().to_string(), None);
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("serde")) {
        attribute.parse_nested_meta(|option| {
            let value = || option.value()?.parse::<LitStr>();
            match option.path.get_ident() {
                Some(key) if key == "rename" => wire = value()?.value(),
                Some(key) if key == "skip_serializing_if" => is_skipped = Some(value()?.parse()?),
                _ => return Err(option.error("this option needs serde's own derives")),
            }
            Ok(())
        })?;
    }
    Ok(Field { name, wire, is_skipped })
}
