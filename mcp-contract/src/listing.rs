//! The entries of `tools/list`, `resources/list` and `prompts/list`, as the protocol spells them.

use crate::{Theme, keys::keys, schema::Schema};

keys! {
    in "camelCase";

    #[derive(Default)]
    pub struct Listing {
        pub name: String,
        pub title: Option<String> = default,
        pub description: Option<String> = default,
        pub input_schema: Schema,
        pub output_schema: Option<Schema> = default,
        pub annotations: Option<Annotations> = default,
        pub icons: Vec<Icon> = default,
    }

    pub struct Annotations {
        pub read_only_hint: bool,
        pub destructive_hint: bool,
        pub idempotent_hint: bool,
        pub open_world_hint: bool,
    }

    /// The entry of a resource or a prompt.
    #[derive(Default)]
    pub struct PartListing {
        pub name: String,
        pub title: Option<String> = default,
        pub description: Option<String> = default,
        pub icons: Vec<Icon> = default,
        pub uri: Option<String> = default,
        pub uri_template: Option<String> = default,
        pub mime_type: Option<String> = default,
        pub arguments: Vec<PromptArgument> = default,
    }

    pub struct PromptArgument {
        pub name: String,
        pub title: Option<String> = default,
        pub description: Option<String> = default,
        pub required: bool = default,
    }

    pub struct Icon {
        pub src: String,
        pub mime_type: Option<String> = default,
        pub sizes: Vec<String> = default,
        pub theme: Option<Theme> = default,
    }
}
