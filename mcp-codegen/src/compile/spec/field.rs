//! The keys of a field, and the forms in which fields are listed.

use serde_json::{Number, Value};

use super::{Bound, Choice, Map, Name, Prose, read::Read, record::record};
use crate::compile::{
    diagnostic::Diagnostics,
    source::At,
    yaml::{Node, Scalar, Yaml},
};

record! {
    pub struct Field or "type" {
        /// string, integer, number, boolean, array, object, json, time, date, money, bytes, untrusted_text,
        /// untrusted_json, secret, path, or a capitalised name from `types` or `entities`.
        pub name as "type": Option<Name>,
        /// The values that it may take.
        pub choices as "enum": Option<At<Vec<At<Choice>>>>,
        /// The entity whose public id it is.
        pub handle: Option<Name>,
        /// Types, of which the first that fits is taken.
        pub any_of as "anyOf": Option<At<Vec<At<Field>>>>,
        /// The field whose `const` tells the branches of an `anyOf` apart. In Rust it is then the enum's variant.
        pub tag: Option<Name>,
        /// Raw JSON Schema, which is advertised and enforced. The Rust type is any JSON value.
        pub schema: Option<At<Value>>,
        /// The type of an array's items.
        pub items: Option<At<Box<Field>>>,
        /// An object's fields.
        pub properties: Option<At<Map<At<Field>>>>,
        /// The type of an object's other values, which makes it a map.
        pub rest as "additionalProperties": Option<At<Rest>>,
        /// What it means.
        pub description: Option<Prose>,
        /// A name for people.
        pub title: Option<Prose>,
        /// Whether it may be left out.
        pub optional: Option<At<bool>>,
        /// Whether null is a value, which the handler can tell from absent.
        pub nullable: Option<At<bool>>,
        /// Its value when left out.
        pub default: Option<At<Value>>,
        /// The fewest characters.
        pub min_length as "minLength": Option<At<u32>>,
        /// The most characters; for `untrusted_text`, where it is cut.
        pub max_length as "maxLength": Option<At<u32>>,
        /// The most that `bytes` may hold.
        pub max_bytes as "maxBytes": Option<At<u32>>,
        /// What `bytes` hold, such as `image/png`. It is told to the model, and not checked.
        pub media_type as "mediaType": Option<Name>,
        /// An ECMAScript regular expression, without look-around or back-references.
        pub pattern: Option<Name>,
        /// A JSON Schema format, such as `email`, `uri` or `uuid`. `int64` and `decimal` tell a caller that it may send
        /// a long number as a string of its digits.
        pub format: Option<Name>,
        /// It is an email address at one of these domains. `*.` before a name stands for its subdomains.
        pub domains: Option<At<Vec<Name>>>,
        /// It is a URL at one of these hosts. `*.` before a name stands for its subdomains.
        pub sites: Option<At<Vec<Name>>>,
        /// The one currency of a `money` argument, such as `EUR`.
        pub currency: Option<Name>,
        /// The least number or amount. Default for a `money` argument: 0.
        pub minimum: Option<At<Bound>>,
        /// The greatest number or amount.
        pub maximum: Option<At<Bound>>,
        /// Values are above this.
        pub above as "exclusiveMinimum": Option<At<Number>>,
        /// Values are below this.
        pub below as "exclusiveMaximum": Option<At<Number>>,
        /// Values are a multiple of this.
        pub multiple_of as "multipleOf": Option<At<Number>>,
        /// The one value that it may take.
        pub constant as "const": Option<At<Value>>,
        /// The fewest items.
        pub min_items as "minItems": Option<At<u32>>,
        /// The most items.
        pub max_items as "maxItems": Option<At<u32>>,
        /// Whether no two items may be equal.
        pub unique_items as "uniqueItems": Option<At<bool>>,
        /// Where an API's response has it, if not under its own name: a path such as `user.login`, `.` for the whole, or `header NAME`.
        pub from: Option<Name>,
        /// Has HTTP clients repeat this argument in the header `Mcp-Param-NAME`, for a proxy to route by.
        pub header as "x-mcp-header": Option<Name>,
        /// The product's own type that handlers take and return for it, such as `shop::Status` or `uuid::Uuid`.
        pub rust: Option<Name>,
        /// For an object with `rust`: whether its fields are read by methods of their names, as in `line.total()`.
        pub getters: Option<At<bool>>,
        /// The same for this one field of a record or an object.
        pub getter: Option<At<bool>>,
        /// What to call the field in Rust, if its name collides with another there.
        pub rust_name: Option<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
    }
}

/// An `input`, `output` or `preview`.
#[derive(Clone)]
pub enum Fields {
    Named(Name),
    Listed(Map<At<Field>>),
}

/// `additionalProperties`
#[derive(Clone)]
pub enum Rest {
    Closed,
    Any,
    Typed(Box<Field>),
}

impl Read for Fields {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match &node.value {
            Yaml::Scalar { .. } if !node.is_null() => Name::read(node, diagnostics).map(Self::Named),
            Yaml::Map(entries) if is_json_schema(entries) => {
                let help = "list the fields directly, as in `city: {type: string}`";
                diagnostics.error("wrong-type", node.span, "expected fields, found a JSON Schema").help(help);
                None
            }
            _ => Map::read(node, diagnostics).map(Self::Listed),
        }
    }
}

fn is_json_schema(entries: &[(Name, Node)]) -> bool {
    let is_object = |node: &Node| matches!(&node.value, Yaml::Scalar { text, .. } if text == "object");
    entries.iter().any(|(key, value)| **key == "type" && is_object(value))
}

impl Read for Rest {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match node.value {
            Yaml::Scalar { value: Scalar::Boolean(false), .. } => Some(Self::Closed),
            Yaml::Scalar { value: Scalar::Boolean(true), .. } => Some(Self::Any),
            _ => Box::read(node, diagnostics).map(Self::Typed),
        }
    }
}
