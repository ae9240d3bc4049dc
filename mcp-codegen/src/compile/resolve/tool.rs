//! A tool's own keys, and the rules between them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Resolver, implied, next, text};
use crate::compile::{
    model::{
        Approval, CONFIRM_ACTION, DEFAULT_TIMEOUT, Deprecated, Effect, Example, Kind, LIST_RECENT_CHANGES, Name, Part,
        Server, Storage, Subject, TASK_TIMEOUT, Tool, Type,
    },
    names,
    source::{At, Span},
    spec::{self, Fields, Map},
};

impl Resolver<'_> {
    pub(super) fn tool(&mut self, name: &Name, written: &spec::Tool, part: Part, server: &Server) -> Tool {
        self.check_name("a tool", name, "_-");
        if [CONFIRM_ACTION, LIST_RECENT_CHANGES].contains(&name.as_str())
            || server.search && mcp_contract::search::NAMES.contains(&name.as_str())
        {
            let help = "the generator adds it to every server that needs it";
            self.diagnostics.error("name-collision", name.span, format!("`{name}` is a built-in tool")).help(help);
        }
        if let Some(toolset) = &written.toolset {
            self.check_name("a toolset", toolset, "_-");
        }
        let effect = written.effect.value;
        let demanded = mcp_contract::needs_confirmation(effect).then_some(Approval::Human);
        let approval = written.approval.as_ref().map(|approval| approval.value).or(demanded);
        self.check_effect(written, approval);
        self.check_approver(written, approval, server);
        if let Some(output) = written.output.as_ref().filter(|_| written.lists.as_ref().is_some_and(|it| it.total)) {
            let (message, help) = ("an `output` replaces the page, and its `total` too", "keep one of them");
            self.diagnostics.error("misplaced-key", output.span, message).help(help);
        }
        let nothing = || Type::object(Vec::new(), name.span);
        let input = written.input.as_ref().and_then(|input| self.fields_of(input, "input", server));
        let rust_name = written.rust_name.as_ref().unwrap_or(name);
        let task = written.task.as_ref().filter(|task| task.value).map(|task| task.span);
        let usual_timeout = if task.is_some() { TASK_TIMEOUT } else { DEFAULT_TIMEOUT };
        let mut tool = Tool {
            part,
            name: name.clone(),
            rust_name: names::pascal(rust_name),
            module: names::module(rust_name),
            title: text(&written.title),
            description: text(&written.description),
            effect,
            approval,
            routine: None,
            summary: text(&written.summary),
            approval_timeout: written.approval_timeout.as_ref().map(|timeout| timeout.value.0),
            needs_second_person: written.self_approval.as_ref().is_some_and(|is_allowed| !is_allowed.value),
            // On a two-step tool the key only records a fact, for the day that the tool becomes a silent write.
            idempotent: approval.is_none() && written.idempotent.as_ref().is_some_and(|idempotent| idempotent.value),
            permission: self.permission(name, written, server),
            toolset: written.toolset.as_ref().map(|toolset| toolset.value.clone()),
            storage: written.storage.unwrap_or(if written.http.is_some() || written.forward.is_some() {
                Storage::Own
            } else {
                server.storage
            }),
            external: written.external,
            timeout: written.timeout.as_ref().map_or(usual_timeout, |timeout| timeout.0),
            max_result_bytes: written
                .max_result_bytes
                .as_ref()
                .map(|it| self.result_limit(it))
                .or(server.max_result_bytes),
            task,
            asks: written.asks.clone(),
            uses: written.uses.clone(),
            blocks: written.blocks.iter().copied().collect::<BTreeSet<_>>().into_iter().collect(),
            icons: self.icons(&written.icons),
            text: None,
            complete: Vec::new(),
            subject: Subject::None,
            replay_key: None,
            text_offset: None,
            overwrite: None,
            input_type: input.as_ref().and_then(|input| input.kind.reference()).map(str::to_owned),
            input: input.map_or_else(nothing, |input| server.underlying(&input).clone()),
            output: written.output.as_ref().map(|output| {
                self.fields_of(output, "output", server).unwrap_or_else(|| Type::new(Kind::Json, output.span))
            }),
            result: nothing(),
            result_names: Default::default(),
            preview: written.preview.as_ref().and_then(|preview| self.fields_of(preview, "preview", server)),
            pinned: written.pinned,
            requests: written.requests.iter().map(|request| request.0.clone()).collect(),
            http: written.http.clone(),
            forward: written.forward.clone(),
            shared_errors: Vec::new(),
            own_errors: Vec::new(),
            next: written.next.as_ref().map(next),
            examples: Vec::new(),
            waived: written.waive.0.iter().map(|(test, reason)| (test.clone(), reason.0.value.clone())).collect(),
            deprecated: written.deprecated.as_ref().map(|deprecated| Deprecated {
                successor: deprecated.successor.clone(),
                removal: deprecated.removal.as_ref().map(|removal| self.version(removal)),
            }),
            unreviewed: written.unreviewed.as_ref().filter(|mark| mark.value).map(|mark| mark.span),
            allow: self.allowed(&written.allow),
        };
        self.errors(&mut tool, written, server);
        implied::add(self, &mut tool, written, server);
        tool.routine = written.routine.as_ref().and_then(|routine| self.routine(routine, &tool, server));
        tool.examples = written.examples.iter().map(|written| self.example(&tool, written)).collect();
        tool
    }

    fn check_effect(&mut self, written: &spec::Tool, approval: Option<Approval>) {
        let effect = written.effect.value;
        let mut refuse = |span: Option<Span>, message: &str, help: &str| {
            if let Some(span) = span {
                self.diagnostics.error("effect-mismatch", span, message).help(help);
            }
        };
        let creates = written.creates.as_ref().map(|creates| creates.entity.span);
        if effect == Effect::Read {
            let help = "if the tool changes anything, its effect is not `read`";
            let updates = written.updates.as_ref().map(|key| key.span);
            refuse(updates, "a read updates nothing; it can have a `target`", help);
            refuse(creates, "a read creates nothing", help);
        }
        if effect == Effect::Delete {
            refuse(creates, "a delete creates nothing", "split the tool in two");
        }
        if effect == Effect::Read && approval.is_some() {
            let span = written.asks.first().map(|form| form.span).or(written.uses.first().map(|it| it.span));
            let span = span.or(written.preview.as_ref().map(|key| key.span));
            refuse(
                span,
                "a read has no first step, and its preview shows only its arguments",
                "remove this, or `approval`",
            );
        }
        if approval.is_none() {
            let help = "remove it, or make a silent write two-step with `approval: human`";
            refuse(written.preview.as_ref().map(|key| key.span), "only a two-step tool has a `preview`", help);
            refuse(written.summary.as_ref().map(|key| key.0.span), "only a two-step tool has a `summary`", help);
        } else if written.preview.is_some() {
            let message = "a tool with a `preview` writes its summary in its first step";
            refuse(written.summary.as_ref().map(|key| key.0.span), message, "remove `summary`");
        }
        let idempotent = written.idempotent.as_ref().filter(|key| key.value).map(|key| key.span);
        let rivals = [("creates", creates.is_some()), ("batch", written.batch.is_some())];
        if effect == Effect::Read {
            refuse(idempotent, "only a write can be `idempotent`", "remove it");
        } else if let Some((rival, _)) = rivals.iter().find(|(_, present)| *present) {
            let message = format!("a tool with `{rival}` is not harmless to repeat");
            refuse(idempotent, &message, "remove `idempotent`, so that a retry is replayed");
        }
    }

    fn check_approver(&mut self, written: &spec::Tool, approval: Option<Approval>, server: &Server) {
        if let Some(timeout) = written.approval_timeout.as_ref().filter(|_| approval < Some(Approval::Human)) {
            let (message, help) = ("this tool waits for no approver", "add `approval: human` or `approval: operator`");
            self.diagnostics.error("misplaced-key", timeout.span, message).help(help);
        }
        let Some(key) = written.self_approval.as_ref().filter(|is_allowed| !is_allowed.value) else { return };
        if approval != Some(Approval::Operator) {
            let message = "a client can ask only the person whose connection it is";
            self.diagnostics.error("misplaced-key", key.span, message).help("add `approval: operator`");
        } else if server.permissions.is_empty() {
            let message = "without `permissions`, the server does not know which person asked";
            self.diagnostics
                .error("misplaced-key", key.span, message)
                .help("declare `permissions`, or remove this key");
        }
    }

    fn permission(&mut self, name: &Name, written: &spec::Tool, server: &Server) -> Option<String> {
        match &written.permission {
            Some(permission) if !server.permissions.contains_key(&**permission) => {
                self.diagnostics.unknown("permission", permission, server.permissions.keys());
            }
            None if !server.permissions.is_empty() => {
                let message = format!("`{name}` names no `permission`, though the spec declares some");
                self.diagnostics.error("missing-key", name.span, message).suggest("", server.permissions.keys());
            }
            _ => {}
        }
        written.permission.as_ref().map(|permission| permission.value.clone())
    }

    /// A closed object or the name of one; or, as an output, `json`.
    fn fields_of(&mut self, written: &At<Fields>, key: &str, server: &Server) -> Option<Type> {
        let name = match &written.value {
            Fields::Listed(fields) => return Some(Type::object(self.fields(fields), written.span)),
            Fields::Named(name) if **name == "json" && key == "output" => {
                return Some(Type::new(Kind::Json, name.span));
            }
            Fields::Named(name) => name,
        };
        if name.starts_with(char::is_uppercase) {
            let ty = Type::new(self.reference(name)?, name.span);
            match server.underlying(&ty).kind {
                Kind::Object { rest: None, .. } => return Some(ty),
                Kind::Entity(_) if key != "input" => return Some(ty),
                _ => {}
            }
        }
        let message = format!("`{key}` takes fields or the name of a closed object, which `{name}` is not");
        self.diagnostics
            .error("wrong-type", name.span, message)
            .help(format!("give it a field: `{key}: {{value: {name}}}`"));
        None
    }

    fn errors(&mut self, tool: &mut Tool, written: &spec::Tool, server: &Server) {
        for (code, definition) in &written.errors.0 {
            match (definition, server.errors.get(&**code)) {
                (None, Some(_)) => tool.shared_errors.push(code.value.clone()),
                (Some(error), None) => tool.own_errors.push(self.error(code, error)),
                (Some(_), Some(shared)) => self.diagnostics.duplicate(code, shared.code.span),
                (None, None) if mcp_contract::Code::BUILT_IN.contains(&code.as_str()) => {
                    let help = "remove it; any handler can return the built-in codes";
                    let message = format!("`{code}` is a built-in code");
                    self.diagnostics.error("name-collision", code.span, message).help(help);
                }
                (None, None) => self.diagnostics.unknown("error", code, server.errors.keys()),
            }
        }
    }

    fn example(&mut self, tool: &Tool, written: &At<Map<At<Value>>>) -> Example {
        let is_extra = |key: &str| written.get(key).is_some() && tool.argument(key).is_none();
        if !["arguments", "result", "error"].into_iter().any(is_extra) {
            let arguments = written.0.iter().map(|(name, value)| (name.value.clone(), value.value.clone()));
            return Example { arguments: written.span.on(arguments.collect()), result: None, error: None };
        }
        let mut example = Example { arguments: written.span.on(Default::default()), result: None, error: None };
        for (key, value) in &written.0 {
            match (key.as_str(), &value.value) {
                ("arguments", Value::Object(arguments)) => example.arguments = value.span.on(arguments.clone()),
                ("result", Value::Object(_)) if written.get("error").is_none() => example.result = Some(value.clone()),
                ("error", Value::String(code)) => example.error = Some(value.span.on(code.clone())),
                _ => {
                    let help = "write `{arguments: {…}, result: {…}}` or `{arguments: {…}, error: CODE}`";
                    let message = format!("`{key}` does not fit this example");
                    self.diagnostics.error("bad-example", key.span, message).help(help);
                }
            }
        }
        example
    }
}
