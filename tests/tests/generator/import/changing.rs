//! Random changes to an API, under an import that nobody has edited and under one that a person has curated.

use serde_json::{Value, json};

use super::decisions::*;
use crate::{fuzz::*, specs::saved_files::as_json, support::*};

const LIST: &str = "/paths/~1orders/get";
const ITEM: &str = "/paths/~1orders~1{order_id}";
const REFUND: &str = "/paths/~1orders~1{order_id}~1refunds";
const BODY: &str = "/paths/~1orders~1{order_id}~1refunds/post/requestBody/content/application~1json/schema";
const ORDER: &str = "/components/schemas/Order/properties";
const BUYER: &str = "/components/schemas/Buyer/properties";

/// The names that `shop.tools.yaml` relies on.
const DECIDED: [&str; 12] =
    ["q", "tenant", "states", "id", "total", "note", "buyer", "login", "cents", "to", "iban", "data"];

/// Makes one change, and says whether a curated spec may fail to fit it. Each new name begins with `new`.
fn change(api: &mut Value, random: &mut fastrand::Rng) -> Option<bool> {
    let new = format!("new{}", random.u32(..));
    let mut any = |all: &[&str]| all[random.usize(..all.len())].to_owned();
    let body = format!("{BODY}/properties");
    let page = format!("{LIST}/responses/200/content/application~1json/schema/properties");
    let fields = any(&[ORDER, ORDER, BUYER, &body, &format!("{body}/to/properties"), &page]);
    let operation = any(&[LIST, &format!("{ITEM}/get"), &format!("{ITEM}/delete"), &format!("{REFUND}/post")]);
    let path = any(&["/orders", "/orders/{order_id}", "/orders/{order_id}/refunds"]);
    let kind = random.u8(..13);
    if kind < 5 {
        let fields = api.pointer_mut(&fields)?.as_object_mut()?;
        let name = random.choice(fields.keys())?.clone();
        match kind {
            0 | 1 => return Some(fields.insert(new, json!({"type": "string"})).is_some()),
            2 => _ = fields.shift_remove(&name),
            3 => _ = fields.shift_remove(&name).map(|field| fields.insert(new, field)),
            _ if fields[&name].get("type").is_some() => {
                fields[&name] = json!({"properties": {new: {"type": "string"}}})
            }
            _ => fields[&name] = json!({"type": "string"}),
        }
        return Some(DECIDED.contains(&name.as_str()));
    }
    if kind < 10 {
        let parameters =
            api.pointer_mut(&operation)?.as_object_mut()?.entry("parameters").or_insert(json!([])).as_array_mut()?;
        let (is_required, chosen) =
            (kind == 6, random.choice(0..parameters.len()).filter(|it| parameters[*it]["in"] != "path"));
        if kind < 7 {
            parameters
                .push(json!({"name": new, "in": "query", "required": is_required, "schema": {"type": "boolean"}}));
            return Some(is_required);
        }
        let name = parameters[chosen?]["name"].as_str()?.to_owned();
        match kind {
            7 => _ = parameters.remove(chosen?),
            8 => parameters[chosen?]["name"] = new.into(),
            _ => parameters[chosen?]["in"] = "cookie".into(),
        }
        return Some(name == "page" || kind != 9 && DECIDED.contains(&name.as_str()));
    }
    let paths = api["paths"].as_object_mut()?;
    let mut item = paths.shift_remove(&path)?;
    match kind {
        10 => _ = paths.insert(format!("/{new}{path}"), item),
        11 => {
            let methods = item.as_object_mut()?;
            let method = ["post", "delete", "get"].into_iter().find_map(|it| methods.shift_remove(it))?;
            methods.insert("put".to_owned(), method);
            paths.insert(path, item);
        }
        _ => {}
    }
    Some(true)
}

#[test]
fn an_unedited_import_never_conflicts_and_an_edited_one_keeps_each_decision_or_names_its_line() {
    let (mut random, originals) = (Fuzzer::new().0, [imported(), curated()]);
    let (mut kept, mut named) = (0, 0);
    for _ in cases(120) {
        let mut api = as_json(API);
        let may_break = (0..random.usize(1..4)).filter_map(|_| change(&mut api, &mut random)).fold(false, |a, b| a | b);
        if api["paths"].as_object().unwrap().len() < 2 {
            continue;
        }
        let [(unedited, first), (edited, second)] = originals.each_ref().map(|original| {
            let project = Project::new();
            project.copy(&original.path("specs"), "specs");
            project.write("api", api.to_string());
            let run = project.run(&["import", "api", "--name", "shop", "--update", "--format", "json"]);
            (project, run)
        });
        assert!(first.0.status.success(), "{}\n{api}", first.text());
        unedited.generate();
        if second.0.status.success() {
            assert_decisions_hold(&edited, &api);
            kept += 1;
        } else {
            let report = second.exits(1).json();
            let is_at_a_decision = report["diagnostics"].as_array().unwrap().iter().all(|it| it["file"] == TOOLS);
            assert!(may_break && is_at_a_decision && !errors(&edited, &report).is_empty(), "{report}\n{api}");
            assert_eq!(files_in(&edited.path("specs")), files_in(&originals[1].path("specs")));
            named += 1;
        }
    }
    assert!(kept > 20 && named > 20, "{kept} and {named}");
}

fn assert_decisions_hold(project: &Project, api: &Value) {
    let generated = project.generate().into_iter().filter(|(path, _)| path.ends_with(".json"));
    // A list is still followed under another name.
    let words = generated.map(|(_, text)| text.replace(r#""result": "new"#, "")).collect::<String>();
    let is_new =
        |word: &&str| word.len() > 3 && word.starts_with("new") && word[3..].bytes().all(|it| it.is_ascii_digit());
    let leaked = words
        .split(|it: char| !it.is_alphanumeric() && it != '_')
        .find(|it| is_new(it) || ["card", "email", "urgent"].contains(it));
    assert_eq!(leaked, None, "{api}");
    let [search, refund, delete] =
        ["search_orders", "give_back", "delete_order"].map(|it| project.contract("shop", it));
    let sent = json!([search["http"]["query"], search["http"]["cookies"]]).to_string();
    assert!(sent.contains(r#""tenant":"{caller.tenant}""#) && sent.contains(r#""q":"{text}""#), "{sent}\n{api}");
    assert_eq!(search["tool"]["inputSchema"]["properties"]["text"]["maxLength"], 80);
    assert_eq!(refund["tool"]["inputSchema"]["properties"]["cents"]["maximum"], 50);
    assert_eq!(arguments(&delete), ["order"]);
    let calls =
        [search, refund, delete].map(|it| format!("{} {}", it["http"]["method"], it["http"]["path"]).replace('"', ""));
    assert_eq!(calls, ["GET /orders", "POST /orders/{order}/refunds", "DELETE /orders/{order}"]);
}
