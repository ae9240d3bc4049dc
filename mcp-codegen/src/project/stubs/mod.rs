//! Handlers, loaders and trait impls for what has none yet.

mod scan;
mod traits;

pub use scan::Written;

use crate::{
    compile::{
        model::{Effect, KNOWN_CRATES, Kind, Part, Server, Subject, Tool, Type, suffixed},
        names,
    },
    emit,
};

/// rustfmt's default.
const WIDTH: usize = 100;

/// What to add to the end of a file.
pub struct Stubs {
    pub text: String,
    /// The traits, entities and tools that it is for.
    pub names: Vec<String>,
}

struct Writer<'a> {
    server: &'a Server,
    /// All of the project's code, and the one file that the stubs go into.
    all: &'a Written,
    file: &'a Written,
    app: &'a str,
    package: String,
}

/// How the code with the handlers names the generated code.
pub fn path_of(server: &Server) -> String {
    server
        .module
        .as_ref()
        .map_or_else(|| emit::package(&server.name).replace('-', "_"), |name| format!("crate::{name}"))
}

pub fn write(server: &Server, app: &str, all: &Written, file: &Written) -> Stubs {
    let writer = Writer { server, all, file, app, package: path_of(server) };
    let (mut names, mut text): (Vec<_>, String) = writer.traits(app).into_iter().unzip();
    let mut functions = Vec::new();
    for tool in server.handled() {
        let missing = writer.handlers(tool);
        names.extend(missing.first().map(|_| tool.name.value.clone()));
        functions.extend(missing);
    }
    if !functions.is_empty() {
        text += &format!("\n#[{}]\nimpl {app} {{\n{}}}\n", writer.runtime("mcp_tool"), functions.join("\n"));
    }
    Stubs { text, names }
}

impl Writer<'_> {
    fn handlers(&self, tool: &Tool) -> Vec<String> {
        let (name, input) = (tool.module.trim_end_matches('_'), self.generated(&tool.rust_name));
        let lacks = |ty: &str| !self.all.handlers.contains_key(ty);
        let (context, returns) = (self.context(tool), self.returns(tool));
        let reading = || context.iter().map(|_| self.read_context());
        let before_input = || context.iter().cloned().chain(self.given(tool));
        let mut functions = Vec::new();
        if !tool.is_confirmed_write() && tool.text.is_none() && lacks(&tool.rust_name) {
            functions.push(self.function(&tool.module, before_input().chain([format!("_input: {input}")]), &returns));
        }
        if tool.is_confirmed_write() {
            let written = self.all.contents.get(&tool.rust_name).cloned();
            let usual = tool.preview.as_ref().map(|preview| self.declared(tool, preview, "Preview"));
            let content = written.or(usual).or_else(|| tool.sends().then(|| "()".to_owned()));
            let content = content.filter(|content| !content.is_empty());
            if let Some(content) = content.as_ref().filter(|_| !self.all.prepared.contains(&tool.rust_name)) {
                let borrowed = reading().chain(self.lent(tool)).chain([format!("_input: &{input}")]);
                let plan = format!("{}<{content}>", self.runtime("Plan"));
                functions.push(self.function(&format!("plan_{name}"), borrowed, &plan));
            }
            if lacks(&tool.rust_name) {
                let content = content.map(|content| format!(", {content}")).unwrap_or_default();
                let confirmed = format!("_confirmed: {}<{input}{content}>", self.runtime("Confirmed"));
                functions.push(self.function(&tool.module, before_input().chain([confirmed]), &returns));
            }
        }
        let helpers = [
            tool.subject.filter().map(|_| ("filter", "Filter", self.list(&self.record(tool)))),
            tool.complete.first().map(|_| ("complete", "Completion", self.list(&self.standard("String")))),
        ];
        for (verb, suffix, returns) in
            helpers.into_iter().flatten().filter(|(_, suffix, _)| lacks(&suffixed(tool, suffix)))
        {
            let input = format!("_input: {}", self.generated(&suffixed(tool, suffix)));
            functions.push(self.function(&format!("{verb}_{name}"), reading().chain([input]), &returns));
        }
        functions
    }

    /// Only where it holds an actor or a database.
    fn context(&self, tool: &Tool) -> Option<String> {
        let of_write =
            || format!("_cx: mcp_runtime::declare::ContextOf<'_, Self, {}>", self.generated(&tool.rust_name));
        (!self.server.permissions.is_empty() || self.server.shares_storage())
            .then(|| if tool.effect == Effect::Read { self.read_context() } else { of_write() })
    }

    fn read_context(&self) -> String {
        format!("_cx: mcp_runtime::declare::ReadOf<'_, Self, {}::tools::Setup>", self.package)
    }

    /// What a first step borrows.
    fn lent(&self, tool: &Tool) -> Option<String> {
        match tool.subject {
            Subject::Batch { .. } => Some(format!("_records: &[{}]", self.record(tool))),
            _ => self.given(tool).map(|given| given.replacen(": ", ": &", 1)),
        }
    }

    fn given(&self, tool: &Tool) -> Option<String> {
        match tool.subject {
            Subject::None | Subject::Create { .. } => None,
            Subject::List { .. } => Some(format!("_page: {}", self.runtime("Page"))),
            Subject::Target { .. } => Some(format!("_record: {}", self.record(tool))),
            Subject::Batch { .. } => Some(format!("_records: {}", self.list(&self.record(tool)))),
        }
    }

    fn returns(&self, tool: &Tool) -> String {
        let item = || if tool.effect == Effect::Delete { "()".to_owned() } else { self.record(tool) };
        match (&tool.output, &tool.subject) {
            (Some(output), _) => self.declared(tool, output, "Output"),
            _ if !tool.is_structured() => {
                self.runtime(if matches!(tool.part, Part::Prompt) { "Messages" } else { "Contents" })
            }
            (_, Subject::None) => "()".to_owned(),
            (_, Subject::List { has_total: true, .. }) => format!("{}<{}>", self.runtime("Counted"), self.record(tool)),
            (_, Subject::List { .. }) => format!("{}<{}>", self.runtime("Listing"), self.record(tool)),
            _ if tool.reports_each_item() => self.list(&format!("{}<{}>", self.runtime("Result"), item())),
            (_, Subject::Batch { .. }) if tool.effect != Effect::Delete => self.list(&item()),
            _ => item(),
        }
    }

    fn declared(&self, tool: &Tool, ty: &Type, suffix: &str) -> String {
        if let Some(path) = &self.server.underlying(ty).rust {
            return self.own(path);
        }
        match &ty.kind {
            Kind::Entity(name) if let Some(record) = &self.server.entities[name].rust => self.own(&record.path),
            Kind::Named(name) => self.generated(&names::declared(name)),
            Kind::Entity(name) => self.of_entity("Presented", name),
            Kind::Json => self.runtime("JsonObject"),
            _ => self.generated(&suffixed(tool, suffix)),
        }
    }

    /// The service's own type where this file names it, and otherwise a path to it.
    fn record(&self, tool: &Tool) -> String {
        let name = tool.subject.entity().unwrap_or_default();
        match self.file.records.get(&names::declared(name)) {
            _ if let Some(record) = &self.server.entities[name].rust => self.own(&record.path),
            _ if self.server.entities[name].fields.is_none() => self.of_entity("Handle", name),
            Some(record) => record.clone(),
            None if !self.all.records.contains_key(&names::declared(name)) => self.of_entity("Presented", name),
            None => format!("<Self as {}>::Record", self.of_entity("Records", name)),
        }
    }

    fn function(&self, name: &str, parameters: impl Iterator<Item = String>, returns: &str) -> String {
        let app = self.app.rsplit("::").next().unwrap_or_default();
        let is_free = |name: &str| !self.all.methods.contains(&(app.to_owned(), name.to_owned()));
        let name = if is_free(name) {
            name.to_owned()
        } else {
            names::unique(&format!("handle_{}", name.trim_start_matches("r#")), is_free)
        };
        self.signature(&format!("async fn {name}"), parameters, returns) + &self.body()
    }

    fn signature(&self, head: &str, parameters: impl Iterator<Item = String>, returns: &str) -> String {
        let parameters: Vec<_> = ["&self".to_owned()].into_iter().chain(parameters).collect();
        let with =
            |parameters: String| format!("    {head}({parameters}) -> {}<{returns}> {{\n", self.runtime("Result"));
        Some(with(parameters.join(", ")))
            .filter(|line| line.trim_end().len() <= WIDTH)
            .unwrap_or_else(|| with(format!("\n        {},\n    ", parameters.join(",\n        "))))
    }

    fn body(&self) -> String {
        format!("        {}({}::not_implemented())\n    }}\n", self.standard("Err"), self.runtime("Error"))
    }

    fn of_entity(&self, wrapper: &str, entity: &str) -> String {
        format!("{}<{}>", self.runtime(wrapper), self.generated(&names::declared(entity)))
    }

    /// A type of the spec may have the same name, and a glob import would then hide the prelude's.
    fn standard(&self, name: &str) -> String {
        let declared = self.server.types.keys().chain(self.server.entities.keys()).map(|name| names::declared(name));
        let mut own = declared.chain(self.server.handled().map(|tool| tool.rust_name.clone()));
        if own.any(|own| own == name) { format!("std::prelude::v1::{name}") } else { name.to_owned() }
    }

    fn list(&self, item: &str) -> String {
        format!("{}<{item}>", self.standard("Vec"))
    }

    /// A type that the spec names with `rust`. The package need not depend on the crates that the runtime knows.
    fn own(&self, path: &str) -> String {
        match path.split_once("::") {
            _ if self.file.imports(path) => path.rsplit("::").next().unwrap_or(path).to_owned(),
            Some((first, _)) if KNOWN_CRATES.contains(&first) => format!("mcp_runtime::{path}"),
            _ => path.to_owned(),
        }
    }

    fn runtime(&self, name: &str) -> String {
        self.file.spelling("mcp_runtime", name)
    }

    fn generated(&self, name: &str) -> String {
        self.file.spelling(&self.package, name)
    }
}
