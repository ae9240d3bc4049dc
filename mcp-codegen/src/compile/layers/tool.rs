//! A tool that names an operation.

use serde_json::json;

use super::{
    Joiner,
    arguments::Arguments,
    clashes::Stages,
    machine::IN_PART,
    narrow::{Pick, Side},
    request::Request,
};
use crate::compile::{
    names,
    yaml::{Node, Yaml},
};

/// The keys that a tool has from its operation, unless it says otherwise. Its effect is never one of them.
pub const INHERITED: [&str; 7] = ["title", "description", "external", "toolset", "blocks", "names", "x-http"];

/// The keys that only a join reads.
const OWN: [&str; 8] = ["operation", "pin", "input", "fixed", "show", "errors", "http", "forward"];

/// A tool with no other keys than `import` writes holds no decision, while it is unreviewed.
const PROPOSED: [&str; 14] = [
    "operation",
    "pin",
    "effect",
    "approval",
    "idempotent",
    "unreviewed",
    "rust_name",
    "blocks",
    "lists",
    "target",
    "input",
    "show",
    "output",
    "http",
];

impl<'a> Joiner<'a> {
    /// `None` once a fault has been reported.
    pub(super) fn tool(&mut self, name: &str, written: &'a Node) -> Option<Node> {
        let key = written.get("operation")?;
        let is_decision = written.entries().iter().any(|(key, _)| !PROPOSED.contains(&key.as_str()));
        let operation = self.operation(key, Some(name), is_decision)?;
        let mut tool = Node::map(written.span);
        let inherited = operation.entries().iter().filter(|(key, _)| INHERITED.contains(&key.as_str()));
        let decided = written.entries().iter().filter(|(key, _)| !OWN.contains(&key.as_str()));
        inherited.chain(decided).for_each(|entry| tool.replace(entry));
        if !self.is_as_reviewed(operation, written) && tool.text_of("effect") == Some("read") {
            operation.get("effect").into_iter().for_each(|guess| tool.set("effect", guess.clone()));
        }
        if operation.get("http").and(operation.get("blocks")).is_some() && written.get("blocks").is_none() {
            let help = format!("to pass it on, write `blocks: [{}]`", tool.get("blocks")?.texts().join(", "));
            self.lost(key.span, "the API answers with a file here", false).help(help);
        }
        let show = self.without_lost_entities(&mut tool).or(written.get("show"));

        let (mut arguments, imported) = (self.arguments(operation, written), Request::of(operation));
        let own = self.own_binding(written, imported.as_ref());
        let mut request = match &imported {
            Some(imported) => Some(self.request(&mut tool, &mut arguments, imported, own)?),
            None => self.require(&mut arguments, None, None, &[]).map(|()| None)?,
        };
        let input = self.input(&arguments, request.as_ref());
        tool.entries_mut().extend((!input.entries().is_empty()).then(|| (input.span.on("input".to_owned()), input)));
        self.result(name, &mut tool, operation, show, request.as_mut());
        if let Some(preview) = operation.get("preview").filter(|_| written.get("preview").is_none()) {
            tool.set("preview", self.select(preview, &Pick { lists: None, side: Side::Output, span: key.span }));
        }
        self.errors(&mut tool, operation, written, request.as_ref());
        request.into_iter().for_each(|it| tool.set(it.key, it.binding.clone().shortened(it.short_key())));
        Some(tool)
    }

    /// A pin holds while the tool has each fact that was pinned. So a new argument needs no review, and stays hidden.
    fn is_as_reviewed(&mut self, operation: &Node, written: &Node) -> bool {
        let Some(present) = operation.get("forward").and_then(|forward| forward.text_of("pin")) else { return true };
        let pinned = written.text_of("pin").unwrap_or_default();
        let lost = pinned.split_whitespace().position(|fact| !present.split_whitespace().any(|it| it == fact));
        let message = match lost {
            _ if pinned.split_whitespace().count() < 2 => {
                "this tool has no `pin` that says what was reviewed".to_owned()
            }
            None => return true,
            Some(0) => format!("its description is now: {}", operation.text_of("description").unwrap_or_default()),
            Some(1) => "the server's hints about what it does have changed".to_owned(),
            Some(_) => "one of its arguments has changed or is gone".to_owned(),
        };
        let span = written.get("pin").map_or(written.span, |pin| pin.span);
        self.lost(span, message, false).help(format!("review the tool, and then write `pin: \"{present}\"`"));
        false
    }

    /// An entity that could not be joined leaves its records as plain data. Returns the fields that it showed.
    fn without_lost_entities(&self, tool: &mut Node) -> Option<&'a Node> {
        let lost = |key: &'static str| Some((key, *self.lost_entities.get(tool.text_of(key)?)?));
        let (key, entity) = ["target", "lists", "output"].into_iter().find_map(lost)?;
        let span = tool.remove(key)?.span;
        if key == "lists" {
            tool.set(key, Node::of(span, &true.into()));
        }
        entity.get("show").filter(|_| key != "target")
    }

    fn own_binding(&mut self, written: &'a Node, imported: Option<&Request>) -> Option<&'a Node> {
        for (key, own) in written.entries().iter().filter(|(key, _)| ["http", "forward"].contains(&key.as_str())) {
            let is_whole = own.entries().is_empty() || ["call", "tool", "pin"].iter().any(|it| own.get(it).is_some());
            if imported.is_none_or(|it| it.key != **key) || is_whole {
                let help = "remove it, or run `mcp-codegen eject` to write the tool's whole request";
                self.diagnostics.error("misplaced-key", key.span, "`operation` says what this tool calls").help(help);
            }
        }
        written.get(imported?.key)
    }

    fn request(
        &mut self,
        tool: &mut Node,
        arguments: &mut Arguments<'a>,
        imported: &Request,
        own: Option<&Node>,
    ) -> Option<Request> {
        let (operation, span) =
            (arguments.operation, arguments.written.get("operation").map_or(tool.span, |it| it.span));
        let target = ["target", "updates"].into_iter().find_map(|key| tool.get(key)).cloned();
        let handle = target.as_ref().map(|entity| self.handle_of(tool, entity.text().unwrap_or_default()));
        let handles =
            arguments.entries.iter().filter_map(|it| Some((it.name.value.clone(), it.key("handle")?.clone())));
        for (handle, entity) in handle.clone().zip(target).into_iter().chain(handles).collect::<Vec<_>>() {
            self.fill_from(arguments, imported, &handle, &entity);
        }
        let is_list = tool.get("lists").is_some_and(|lists| lists.text() != Some("false"));
        let complete = |mut request: Request| {
            let hints = operation.entries_of("page").iter().filter(|(key, _)| is_list && **key != "arguments");
            hints.for_each(|hint| request.binding.replace(hint));
            own.into_iter().for_each(|own| request.lay_over(own));
            request
        };
        let paging = complete(Request { binding: Node::map(span), ..*imported }).binding.remove("paging");
        if is_list && operation.is_true(IN_PART) && own.is_none_or(|own| own.get("paging").is_none()) {
            let help = "write `http: {paging: …}`, or `http: {paging: null}` if one response has the whole list";
            self.lost(span, "the API seems to page this list, but not in a known way", false).help(help);
        }
        let implied = ["limit", "cursor"].into_iter().filter(|_| is_list).chain(handle.as_deref());
        self.require(arguments, Some(imported), paging.as_ref(), &implied.collect::<Vec<_>>())?;
        own.into_iter().for_each(|own| self.verify_binding(arguments, imported, own));
        for (name, fill) in
            arguments.fills.iter().filter(|(name, it)| imported.place(name).0 == "call" && it.text().is_none())
        {
            self.diagnostics.error("wrong-type", fill.span, format!("`{name}` is in the path, so its value is text"));
        }
        let filled = imported.filled(operation.get("input"), &arguments.fills, span);
        let request = complete(Request { binding: filled.binding.clone(), ..filled });
        self.verify_request(tool, arguments, &Stages { imported, filled: &filled, sent: &request });
        if self.is_lenient
            && handle.is_some_and(|handle| !request.names(&handle))
            && let Some(target) = tool.remove("target")
        {
            self.lost(target.span, "the API's path no longer names this record", false);
        }
        Some(request)
    }

    /// `None` if the API requires an argument with one of the names that the tool's other keys have `implied`.
    fn require(
        &mut self,
        arguments: &mut Arguments<'a>,
        request: Option<&Request>,
        paging: Option<&Node>,
        implied: &[&str],
    ) -> Option<()> {
        let paged = arguments.operation.get("page").and_then(|it| it.get("arguments")).map(Node::texts);
        for name in self.unfilled(arguments, request, paging) {
            if let Some(preset) = arguments.preset(name).filter(|_| paged.iter().flatten().any(|it| *it == name)) {
                arguments.fills.insert(name, preset);
                continue;
            }
            let entry = self.required(name, arguments.span());
            (!implied.contains(&name) || request?.place(name).0 == "call").then_some(())?;
            arguments.fills.insert(name, Node::word(entry.name.span, format!("{{{name}}}")));
            arguments.entries.push(entry);
        }
        Some(())
    }

    /// The argument that a tool's target implies.
    fn handle_of(&self, tool: &Node, entity: &str) -> String {
        let implied = names::singular(entity);
        let mut names =
            [Some(tool), self.entities.get(entity), self.server].into_iter().filter_map(|it| it?.get("names"));
        let renamed = names.find_map(|names| names.text_of(&format!("input.{implied}")).or(names.text_of(&implied)));
        renamed.unwrap_or(&implied).to_owned()
    }

    fn result(
        &mut self,
        name: &str,
        tool: &mut Node,
        operation: &'a Node,
        show: Option<&'a Node>,
        request: Option<&mut Request>,
    ) {
        let result = request.as_ref().and_then(|request| request.binding.get("result")).cloned();
        let Some(lists) = tool.remove("lists").filter(|lists| lists.text() != Some("false")) else {
            let Some(show) = show.filter(|show| self.is_alone(show, tool.get("output"), "output")) else { return };
            let output = self.part(operation, result.as_ref(), show.span).map(|part| self.output(part, show));
            return output.into_iter().for_each(|output| tool.set("output", output));
        };
        let Some(request) = request else { return tool.set("lists", lists) };
        let records = self.records(operation, result.as_ref(), lists.span);
        let entity = match (lists.text(), records, show) {
            (_, None, _) => return ["result", "paging"].iter().for_each(|key| _ = request.binding.remove(key)),
            (Some("true"), Some(records), Some(show)) => self.listed(name, records, show),
            (Some("true"), ..) => {
                let help = "list the fields of each record, as in `show: [id, name]`";
                self.diagnostics.error("missing-key", lists.span, "`show` is missing").help(help);
                return;
            }
            _ => {
                show.into_iter().for_each(|show| _ = self.is_alone(show, Some(&lists), "an entity's `lists`"));
                lists
            }
        };
        let has_total = request.binding.get("paging").is_some_and(|paging| paging.get("total").is_some());
        let mut lists = entity.spelt_out("entity");
        if has_total && entity.text().is_some() {
            lists.set("total", Node::of(lists.span, &json!(true)));
        }
        tool.set("lists", lists.shortened("entity"));
    }

    fn is_alone(&mut self, show: &Node, rival: Option<&Node>, what: &str) -> bool {
        if rival.is_some() {
            self.diagnostics
                .error("misplaced-key", show.span, format!("`show` cannot stand beside {what}"))
                .help("keep one of them");
        }
        rival.is_none()
    }

    /// A person's own, and those of the operation that its binding still gives. A code at the top level stands for the latter.
    fn errors(&self, tool: &mut Node, operation: &Node, written: &Node, request: Option<&Request>) {
        let own = written.get("errors");
        let mut errors = Node::map(own.map_or(written.span, |own| own.span));
        for item in own.into_iter().flat_map(|own| own.items().iter().chain([own])) {
            errors.entries_mut().extend(item.entries().iter().cloned());
            errors
                .entries_mut()
                .extend(item.text().map(|code| (item.span.on(code.to_owned()), Node::of(item.span, &json!(null)))));
        }
        let is_given = |code: &str| match request.filter(|it| it.key == "http") {
            Some(request) => request.binding.get("errors").is_some_and(|codes| codes.texts().contains(&code)),
            None => own.is_none(),
        };
        let imported =
            operation.entries_of("errors").iter().filter(|(code, _)| is_given(code) && errors.get(code).is_none());
        for (code, error) in imported.collect::<Vec<_>>() {
            let shared = error.text().and_then(|name| self.machine.errors.get(name)).unwrap_or(error);
            let error =
                if self.codes.contains(&code.as_str()) { Node::of(code.span, &json!(null)) } else { shared.clone() };
            errors.entries_mut().push((code.clone(), error));
        }
        if matches!(&errors.value, Yaml::Map(entries) if !entries.is_empty()) {
            tool.set("errors", errors);
        }
    }
}
