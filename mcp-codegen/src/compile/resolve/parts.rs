//! Resources, prompts, forms and icons.

use mcp_contract::Icon;

use super::{Resolver, text};
use crate::compile::{
    model::{Field, Form, Kind, Name, Part, Role, Server, Tool, Type},
    source::At,
    spec,
};

impl Resolver<'_> {
    pub(super) fn resource(&mut self, name: &Name, written: &spec::Resource, server: &Server) -> Tool {
        let (uri, is_json) = (&written.uri, written.output.is_some() || written.target.is_some());
        let usual = if is_json { "application/json" } else { "text/plain" };
        let mime_type = written.mime_type.as_ref().map_or(usual, |given| given).to_owned();
        let cache = written.cache.as_ref().map(|cache| cache.0);
        let part = Part::Resource { uri: uri.clone(), mime_type, subscribe: written.subscribe, cache };
        let mut tool = self.tool(name, &written.as_read(name.span), part, server);
        if let Some(text) = written.text.as_ref().filter(|_| is_json) {
            let message = "`text` cannot stand beside `output` or `target`";
            self.diagnostics.error("misplaced-key", text.0.span, message).help("keep one of them");
        }
        let message = format!("`{uri}` cannot be a resource's URI");
        match variables(uri) {
            Ok(variables) => self.match_variables(&mut tool, uri, &variables),
            Err(help) => _ = self.diagnostics.error("bad-value", uri.span, message).help(help),
        }
        Tool { text: text(&written.text), complete: written.complete.clone(), ..tool }
    }

    /// Its variables and its arguments are the same.
    fn match_variables(&mut self, tool: &mut Tool, uri: &Name, variables: &[&str]) {
        let Kind::Object { fields, .. } = &mut tool.input.kind else { return };
        for field in fields.iter().filter(|field| !variables.contains(&field.name.as_str())) {
            let message = format!("`{}` is no variable of `{uri}`", field.name);
            self.diagnostics
                .error("unknown-name", field.name.span, message)
                .help(format!("put `{{{}}}` in the URI", field.name));
        }
        for variable in variables {
            if !fields.iter().any(|field| *field.name == **variable) {
                fields.push(Field::new(*variable, Type::new(Kind::String, uri.span), Role::Implied));
            }
        }
    }

    pub(super) fn prompt(&mut self, name: &Name, written: &spec::Prompt, server: &Server) -> Tool {
        let tool = self.tool(name, &written.as_read(name.span), Part::Prompt, server);
        Tool { text: text(&written.text), complete: written.complete.clone(), ..tool }
    }

    pub(super) fn form(&mut self, name: &Name, written: &spec::Form) -> Form {
        self.check_capitalised(name);
        Form { name: name.clone(), message: written.message.0.clone(), fields: self.fields(&written.fields) }
    }

    pub(super) fn icons(&mut self, icons: &[spec::Icon]) -> Vec<Icon> {
        let icon = |icon: &spec::Icon| {
            if !["https://", "data:image/"].iter().any(|scheme| icon.src.starts_with(scheme)) {
                let message = "clients load an icon only from an `https:` or a `data:image/` URI";
                self.diagnostics.error("bad-value", icon.src.span, message).help("use one of those");
            }
            let theme = icon.theme.as_ref().and_then(|word| self.diagnostics.word(word));
            Icon { src: icon.src.value.clone(), mime_type: icon.mime_type.clone(), sizes: icon.sizes.clone(), theme }
        };
        icons.iter().map(icon).collect()
    }

    pub(super) fn page_size(&mut self, size: &At<u32>) -> u32 {
        if size.value == 0 {
            self.diagnostics.error("bad-value", size.span, "a page holds at least one entry").help("raise it");
        }
        size.value
    }
}

/// The variables of a URI template; or else how to mend it.
fn variables(uri: &str) -> Result<Vec<&str>, &'static str> {
    let scheme = uri.split_once(':').map_or("", |(scheme, _)| scheme);
    let is_scheme = scheme.chars().all(|character| character.is_ascii_alphanumeric() || "+-.".contains(character));
    let is_ascii = uri.chars().all(|character| character.is_ascii_graphic());
    if !is_scheme || !scheme.starts_with(char::is_alphabetic) || !is_ascii {
        return Err(
            "begin it with a scheme, as in `shop://orders`, and percent-encode spaces and all that is not ASCII",
        );
    }
    let (mut pieces, mut variables) = (uri.split('{').skip(1).peekable(), Vec::new());
    while let Some(piece) = pieces.next() {
        let (name, after) = piece.split_once('}').unwrap_or_default();
        let name = name.strip_prefix('+').unwrap_or(name);
        if name.is_empty() || !name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_') {
            return Err("write a variable as `{name}`, or `{+name}` if it may hold slashes");
        }
        if variables.contains(&name) || (after.is_empty() && pieces.peek().is_some()) {
            return Err("use each variable once, with some text between two");
        }
        variables.push(name);
    }
    if uri.matches('}').count() == variables.len() { Ok(variables) } else { Err("remove the stray `}`") }
}
