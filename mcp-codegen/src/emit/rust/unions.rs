//! The enum of an `anyOf`.

use quote::quote;

use super::{
    module::{Module, doc, ident},
    types::{self, SERDE, Site, variant_heads},
};
use crate::compile::{
    model::{Kind, Type},
    names,
};

impl Module<'_> {
    pub fn union(&mut self, branches: &[Type], about: Option<&str>, site: Site<'_>) {
        let variants = names::variants(branches.iter().map(label));
        self.define(site.owner, |this, name| {
            let variants = branches.iter().zip(&variants).map(|(branch, variant)| {
                let (doc, ty, variant) = (doc(types::about(branch)), this.ty(branch, variant, site), ident(variant));
                quote!(#doc #variant(#ty))
            });
            let variants: Vec<_> = variants.collect();
            let (doc, usual, serialize) = (doc(about), this.usual_derives(branches.iter()), this.import("Serialize"));
            quote!(#doc #[derive(#usual, #serialize)] #[serde(untagged)] pub enum #name { #(#variants),* })
        });
        if site.is_read {
            let (name, variants) = (ident(site.owner), variants.iter().map(|variant| ident(variant)));
            let [deserialize, deserializer, result] =
                ["Deserialize", "Deserializer", "Result"].map(|name| self.import(name));
            self.push(quote! {
                impl<'de> #deserialize<'de> for #name {
                    fn deserialize<D: #deserializer<'de>>(deserializer: D) -> #result<Self, D::Error> {
                        mcp_runtime::declare::any_of(deserializer, &[#(|value| value.to(Self::#variants)),*])
                    }
                }
            });
        }
    }

    /// A variant for each value of the field `tag`, with the branch's other fields.
    pub fn tagged_union(&mut self, branches: &[Type], tag: &str, about: Option<&str>, site: Site<'_>) {
        let server = self.server;
        let variants: Vec<_> = branches.iter().filter_map(|branch| server.variant(branch, tag)).collect();
        let (rename_all, heads) = variant_heads(&variants.iter().map(|(value, _)| *value).collect::<Vec<_>>());
        self.define(site.owner, |this, name| {
            let variants = branches.iter().zip(&variants).zip(heads).map(|((branch, (_, fields)), (head, variant))| {
                let (doc, owner) = (doc(types::about(server.underlying(branch))), format!("{}{variant}", site.owner));
                let site = Site { owner: &owner, is_alone: false, ..site };
                let fields: Vec<_> = fields.iter().map(|field| this.field(field, quote!(), site)).collect();
                if fields.is_empty() { quote!(#doc #head) } else { quote!(#doc #head { #(#fields),* }) }
            });
            let variants: Vec<_> = variants.collect();
            let (doc, usual, derives) = (doc(about), this.usual_derives(branches.iter()), this.derives(SERDE, site));
            let options = rename_all.into_iter().chain(site.is_read.then(|| quote!(remote = "Self")));
            quote!(#doc #[derive(#usual, #derives)] #[serde(tag = #tag #(, #options)*)] pub enum #name { #(#variants),* })
        });
        if !site.is_read {
            return;
        }
        // With `remote`, serde's derives write functions and no impls, so that the engine's own tag can be taken off first.
        let name = ident(site.owner);
        let [serialize, deserialize, deserializer, result] =
            ["Serialize", "Deserialize", "Deserializer", "Result"].map(|name| self.import(name));
        self.push(quote! {
            impl #serialize for #name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> #result<S::Ok, S::Error> {
                    Self::serialize(self, serializer)
                }
            }
        });
        self.push(quote! {
            impl<'de> #deserialize<'de> for #name {
                fn deserialize<D: #deserializer<'de>>(deserializer: D) -> #result<Self, D::Error> {
                    mcp_runtime::declare::tagged(deserializer, Self::deserialize)
                }
            }
        });
    }
}

/// What to call a branch of an `anyOf`: its title, the constant that tells it apart, or its kind.
fn label(branch: &Type) -> &str {
    let title = branch.keywords.get("title").and_then(|title| title.as_str());
    let tag = || branch.constant().or_else(|| branch.fields().iter().find_map(|field| field.ty.constant()));
    title.or_else(tag).unwrap_or_else(|| match &branch.kind {
        Kind::Handle(entity) => entity,
        Kind::Enum(_) => "choice",
        kind => kind.word(),
    })
}
