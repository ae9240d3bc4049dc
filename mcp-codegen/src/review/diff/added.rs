//! A new tool, resource or prompt: what it lets a model do, what it shows, and what it may replace.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    change::{Change, Changes, risky_if},
    contracts, parts,
    schemas::{admitted::Admitted, outline::outline},
    surface::{self, Tool},
    verdicts::{self, Purpose},
    words::{self, Labelled},
};
use crate::{
    compile::{
        model::{self, Effect, Kind, Role, Server, Severity::Risky, Type},
        text::quoted,
    },
    rules::changes::Rule,
};

/// Among more tools that came and went, none is paired. Each new one is still judged by itself.
const MAX_TRIALS: usize = 250_000;

/// The fields of entities that each permission could read before, as `Entity.field`.
pub struct Seen<'a>(BTreeSet<(Option<&'a str>, String)>);

impl<'a> Seen<'a> {
    pub fn in_reads_of(server: Option<&'a Server>) -> Self {
        let reads = server
            .into_iter()
            .flat_map(|server| server.tools.values().filter(|it| !it.writes()).map(move |it| (server, it)));
        Self(reads.flat_map(|(server, tool)| fields(server, tool).map(|it| (tool.permission.as_deref(), it))).collect())
    }

    /// All that `tool` returns and that its permission could not read.
    fn unseen(&self, server: &Server, tool: &model::Tool) -> Vec<String> {
        let fields =
            fields(server, tool).filter(|field| !self.0.contains(&(tool.permission.as_deref(), field.clone())));
        fields.map(|field| format!("`{field}`")).chain(shown(server, tool).1).collect()
    }
}

fn fields<'a>(server: &'a Server, tool: &'a model::Tool) -> impl Iterator<Item = String> {
    let of_entity = |entity: &'a str| {
        server.entities[entity].fields.iter().flatten().map(move |it| format!("{entity}.{}", it.name))
    };
    shown(server, tool).0.into_iter().flat_map(of_entity)
}

pub fn introduce(tool: &Tool<'_>, seen: &Seen<'_>, changes: &mut Changes<'_>) {
    let (is_risky, message) = match tool.declared {
        Some((server, declared)) => powers(server, declared, seen),
        None => {
            let does = match contracts::hints(tool) {
                [true, ..] => "reads data that nothing here describes",
                [_, true, ..] => "may destroy data",
                [.., true] => "writes, and may reach people",
                _ => "adds data",
            };
            (true, format!("it is new, and {does}"))
        }
    };
    let (input, mut contract) = (tool.input(), tool.contract.clone());
    let branches = Admitted::of(&input).branches();
    let arguments =
        branches.iter().flat_map(|branch| branch.fields()).map(|(name, shape)| format!("{name}: {}", outline(&shape)));
    let arguments = arguments.collect::<Vec<_>>().join("\n");
    contract.as_object_mut().and_then(|keys| keys.shift_remove("examples"));
    let change = changes.add(risky_if(is_risky), Rule::ToolAdded, message);
    change.after = Some(arguments).filter(|it| is_risky && !it.is_empty());
    change.covers.push(contract.to_string());
    let mut texts = texts(tool, &input);
    // The words of records that its permission could read are not new.
    if let Some((server, declared)) =
        tool.declared.filter(|(server, it)| it.output.is_some() || !seen.unseen(server, it).is_empty())
    {
        texts.extend(words::within(&surface::result(server, declared), ""));
    }
    words::introduce("it", &texts, changes);
    if texts.is_empty() && !is_risky {
        words::introduce_undescribed("it", changes);
    }
}

/// The entities that a new tool shows may have changed too, with no tool left that showed them before.
pub fn compare_entities(old: &Server, tool: &Tool<'_>, changes: &mut Changes<'_>) {
    let Some((server, declared)) = tool.declared else { return };
    let mut found = Changes { tool: changes.tool, span: changes.span, ..Changes::default() };
    for entity in
        shown(server, declared).0.into_iter().filter(|it| old.entities.get(*it).is_some_and(|it| it.fields.is_some()))
    {
        let ty = Type::new(Kind::Entity(entity.to_owned()), declared.name.span);
        verdicts::compare_types(Purpose::Result, "result field", [(old, &ty), (server, &ty)], &mut found);
    }
    // A new tool has no callers to break.
    changes.all.extend(found.all.into_iter().filter(|it| it.is_risky).map(|it| Change { breaks: false, ..it }));
}

fn powers(server: &Server, tool: &model::Tool, seen: &Seen<'_>) -> (bool, String) {
    let does = match tool.effect {
        Effect::Read if tool.external => "reads outside the product",
        Effect::Read => "reads",
        Effect::SilentWrite if tool.approval.is_some() => "writes after a preview",
        Effect::SilentWrite => "writes with no preview",
        Effect::Alert => "changes how people are alerted",
        Effect::Notify => "sends messages to people",
        Effect::Wake => "interrupts people",
        _ => "deletes",
    };
    let mut message =
        if tool.is_tool() { format!("it is new, and {does}") } else { format!("it is a new {}", tool.part.word()) };
    message.extend(tool.permission.iter().map(|permission| format!(", under `{permission}`")));

    let steps = tool.next.iter().chain(server.errors_of(tool).flat_map(|error| &error.next)).map(|next| &next.tool);
    let steps = steps.chain(tool.deprecated.iter().flat_map(|it| &it.successor));
    let writes: BTreeSet<_> = steps.map(|name| name.as_str()).filter(|name| server.tools[*name].writes()).collect();
    let needs = tool.asks.iter().map(ToString::to_string).chain(tool.uses.iter().map(ToString::to_string));
    let is_unasked = tool.approval == Some(model::Approval::Confirm);
    let more = [
        ("it shows what no read did before:", seen.unseen(server, tool).join(", ")),
        ("a model can confirm it", if is_unasked { "with no person".to_owned() } else { String::new() }),
        ("it needs no approval", tool.routine.iter().flat_map(|it| it.lines()).collect::<Vec<_>>().join(", ")),
        ("it calls", quoted(tool.http.iter().map(|http| &http.call).chain(tool.forward.iter().map(|it| &it.tool)))),
        ("it steers a model to", quoted(writes)),
        ("it asks the client for", quoted(needs)),
        ("it shows proxies", Vec::from_iter(parts::headers(tool)).join(", ")),
        ("it has clients fetch", quoted(tool.icons.iter().map(|icon| &icon.src))),
    ];
    let more: String =
        more.iter().filter(|(_, list)| !list.is_empty()).map(|(lead, list)| format!("; {lead} {list}")).collect();
    (tool.writes() || tool.external || !more.is_empty(), message + &more)
}

/// The entities that a tool returns, and whatever else it does.
fn shown<'a>(server: &'a Server, tool: &'a model::Tool) -> (BTreeSet<&'a str>, Vec<String>) {
    let (mut entities, mut others) = (BTreeSet::new(), Vec::new());
    let result = server.underlying(tool.output.as_ref().unwrap_or(&tool.result));
    match &result.kind {
        Kind::Entity(entity) => _ = entities.insert(entity.as_str()),
        Kind::Json => others.push("any JSON".to_owned()),
        _ if !tool.is_structured() && tool.text.is_none() => others.push("whatever its handler returns".to_owned()),
        _ => {}
    }
    for field in result.fields().iter().chain(server.errors_of(tool).flat_map(|error| &error.fields)) {
        let ty = server.underlying(&field.ty);
        match (field.role, if let Kind::Array(item) = &ty.kind { &server.underlying(item).kind } else { &ty.kind }) {
            (_, Kind::Entity(entity)) => _ = entities.insert(entity.as_str()),
            (Role::Declared, kind) if !matches!(kind, Kind::Handle(_)) => others.push(format!("`{}`", field.name)),
            _ => {}
        }
    }
    others.extend(tool.blocks.iter().map(|block| format!("{block} blocks")));
    others.extend(tool.complete.iter().map(|name| format!("completions of `{name}`")));
    (entities, others)
}

fn texts(tool: &Tool<'_>, input: &Value) -> Vec<Labelled> {
    let Some((server, declared)) = tool.declared else { return words::within(tool.entry(), "") };
    let labelled = |label: &str, text: Option<&model::Name>| text.map(|text| (label.to_owned(), text.value.clone()));
    let hint = declared.next.as_ref().and_then(|next| next.hint.as_ref());
    let own = [
        ("title", declared.title.as_ref()),
        ("description", declared.description.as_ref()),
        ("summary", declared.summary.as_ref()),
        ("text", declared.text.as_ref()),
        ("next", hint),
    ];
    let mut texts: Vec<_> = own.into_iter().filter_map(|(label, text)| labelled(label, text)).collect();
    for error in server.errors_of(declared) {
        let hints = error.hint.iter().chain(error.next.iter().flat_map(|next| &next.hint));
        texts.extend([&error.message].into_iter().chain(hints).filter_map(|text| labelled(&error.code, Some(text))));
    }
    texts.extend(declared.asks.iter().filter_map(|form| labelled(form, Some(&server.forms[form.as_str()].message))));
    let preview = declared.preview.as_ref().map(|preview| surface::marked(server, preview, model::schema::Use::Output));
    let forms = tool.contract["asks"].as_object().into_iter().flatten().map(|(_, form)| &form["schema"]);
    let details = tool.contract["errors"].as_object().into_iter().flatten().map(|(_, error)| &error["details"]);
    let labels = tool.labels();
    let schemas = [input, &labels].into_iter().chain(&preview).chain(forms).chain(details);
    texts.extend(schemas.flat_map(|schema| words::within(schema, "")));
    texts
}

/// For each added tool, the removed one that it is most like. No removed tool is taken twice.
pub fn forerunners<'a>(gone: &[&'a Tool<'a>], added: &[&Tool<'_>]) -> Vec<Option<&'a Tool<'a>>> {
    let mut found = vec![None; added.len()];
    if gone.is_empty() || gone.len() * added.len() > MAX_TRIALS {
        return found;
    }
    let traits = |tool: &Tool<'_>| {
        let input = tool.advertised_input();
        let arguments = input["properties"].as_object().into_iter().flat_map(|fields| fields.keys().cloned());
        let entity = tool.declared.and_then(|(_, tool)| tool.subject.entity()).map(|entity| format!("entity {entity}"));
        let words = tool.name.split(['_', '-']).map(|word| format!("word {word}"));
        arguments.chain(entity).chain(words).chain([format!("reads {}", contracts::hints(tool)[0])]).collect()
    };
    let olds: Vec<BTreeSet<String>> = gone.iter().map(|tool| traits(tool)).collect();
    let mut trials = Vec::new();
    for (new, own) in added.iter().map(|tool| traits(tool)).enumerate() {
        trials.extend(
            olds.iter().enumerate().map(|(old, theirs)| (usize::MAX - theirs.intersection(&own).count(), old, new)),
        );
    }
    trials.sort_unstable();
    let mut taken = BTreeSet::new();
    for (_, old, new) in trials {
        if found[new].is_none() && taken.insert(old) {
            found[new] = Some(gone[old]);
        }
    }
    found
}

pub fn compare_with_forerunner(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    use Rule::*;
    let mut pair = Changes::default();
    contracts::compare_guards(old, new, &mut pair);
    let weakens = |it: &&Change| {
        matches!(
            it.rule,
            EffectWeakened | ApprovalWeakened | RoutineWidened | PermissionDropped | GuardDropped | HintChanged
        )
    };
    let weaker: Vec<_> = pair.all.iter().filter(weakens).map(Change::message).collect();
    if !weaker.is_empty() {
        let message = format!("it replaces `{}` with weaker guards: {}", old.name, weaker.join("; "));
        changes.add(Risky, ReplacedByWeaker, message);
    }
}
