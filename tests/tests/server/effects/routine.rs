//! Which calls run with no person, and what the others are told.

use futures_util::future::join_all;
use mcp_runtime::testing::{Answer, Client, Era};
use serde_json::{Value, json};

use crate::{person::*, scripted::*, support::*};

async fn connect(bench: &Bench, key: &str) -> Client {
    Client::connect(&bench.server, Some(key), alone(Era::Stateless)).await.unwrap()
}

async fn carry_out(client: &Client, tool: &str, arguments: Value) -> Answer {
    client.confirm(&client.call(tool, arguments).await.ok()).await
}

async fn pay(client: &Client, amount: &str) -> Answer {
    carry_out(client, "pay", json!({"amount": amount})).await
}

/// A server whose one write has these keys, and a client with nobody behind it.
async fn serve(keys: &str) -> (Front, tokio::process::Child, Client) {
    let front = Front::with(&spec(keys)).await;
    front
        .api
        .otherwise(|seen| ok(json!({"id": "1", "state": if seen.line.ends_with("/1") { "draft" } else { "sent" }})));
    let (server, client) = spawn_as(&mut front.command(&["serve"]), alone(Era::Session)).await;
    (front, server, client)
}

fn spec(keys: &str) -> String {
    let head = "spec: 1\nserver: {name: post}\nenv: {API_URL: string}\nupstreams: {api: '{API_URL}'}\n\
        entities: {Letter: {fields: {state: string}, http: {load: 'GET /letters/{id}'}}}";
    format!("{head}\ntools:\n  send: {{effect: notify, http: POST /send, {keys}}}\n")
}

/// `when` is a condition on the one argument, whose type is `ty`.
async fn check(ty: &str, when: &str, routine: &[Value], others: &[Value]) {
    let (front, _server, client) = serve(&format!("input: {{it: {ty}}}, routine: {{when: {{it: {when}}}}}")).await;
    for (values, outcome) in [(routine, "ok"), (others, "approval_required")] {
        for value in values {
            let arguments = if value.is_null() { json!({}) } else { json!({"it": value}) };
            assert_eq!(carry_out(&client, "send", arguments).await.outcome(), outcome, "{value} under {when}");
        }
    }
    assert_eq!(front.api.seen().len(), routine.len());
}

fn texts(texts: &[&str]) -> Vec<Value> {
    texts.iter().map(|text| json!(text)).collect()
}

#[tokio::test]
async fn by_default_a_model_cannot_confirm_its_own_preview() {
    let (front, _server, client) = serve("input: {to: string}").await;
    let refusal = carry_out(&client, "send", json!({"to": "ada"})).await.expect("approval_required");
    assert_eq!(front.api.lines(), [""; 0]);
    assert!(!refusal.text().contains("pending approve") && !refusal.text().contains("asking off"), "{refusal:?}");

    let (front, _server, client) = serve("input: {to: string}, approval: confirm").await;
    carry_out(&client, "send", json!({"to": "ada"})).await.ok();
    assert_eq!(front.api.lines(), ["POST /send"]);
}

#[tokio::test]
async fn only_our_own_domain_is_our_own_domain() {
    let others = [
        "a@ours.com.other.net",
        "a@notours.com",
        "a@oursXcom",
        "a@sub.ours.com",
        "a@eu.example",
        "a@ours.com@other.net",
        "a@other.net,b@ours.com",
        "a@other.net b@ours.com",
        "a%other.net@ours.com",
        "other.net!a@ours.com",
        "\"a@other.net\"@ours.com",
        "Ada <a@other.net> @ours.com",
        "a@ours.com\nBcc: b@other.net",
        "a@ours.com\n",
        "a@оurs.com",
    ];
    let ours = texts(&["a@ours.com", "Ada.O'Neil+x@OURS.com", "a@mail.eu.example"]);
    check("string", "{domains: [ours.com, '*.eu.example']}", &ours, &texts(&others)).await;
}

#[tokio::test]
async fn only_a_listed_site_is_a_listed_site() {
    let ours = ["https://ours.com", "http://OURS.com/a?b=c#d", "ours.com/Zürich", "https://ours.com/@other.net"];
    let others = [
        "https://ours.com.other.net/",
        "https://ours.com@other.net/",
        "https://ours.com:x@other.net/",
        "https://ours.com\\@other.net/",
        "https://other.net/ours.com",
        "https://other.net#.ours.com",
        "https://other.net?https://ours.com",
        "https://notours.com",
        "https://ours.com:8443/",
        "https://ours.com%2eother.net",
        "https://ours.com\t.other.net",
        "https://ours.com/ https://other.net",
        "https://ours.com/)![a](https://other.net/x)",
        "https://ours.com/<https://other.net/x>",
        "//other.net/ours.com",
        "ftp://ours.com",
    ];
    check("string", "{sites: [ours.com]}", &texts(&ours), &texts(&others)).await;
    // A URL parser that we did not write agrees on where each routine one leads.
    for url in ours.map(|url| if url.contains("://") { url.to_owned() } else { format!("https://{url}") }) {
        assert_eq!(reqwest::Url::parse(&url).unwrap().host_str(), Some("ours.com"));
    }
}

#[tokio::test]
async fn a_link_is_seen_however_it_is_written() {
    let plain = ["Thanks. See you at 10:30.", "It costs 4.50, i.e. little...", "了解です。明日です。", "1/2 <sic>"];
    let linked = [
        "See https://x",
        "www.other.net",
        "go to other.net!",
        "OTHER.NET",
        "other\u{200B}.\u{200D}net",
        "other。net",
        "other．net",
        "пример.рф",
        "[here](x)",
        "<a HREF=x>",
        "192.0.2.1",
        "ada@other.net",
        "other&#46;net",
        "a@other&period;net",
        "other%2Enet",
        "<tel:+15550100>",
        "<img src =x>",
    ];
    check("string", "{links: false}", &texts(&plain), &texts(&linked)).await;
}

#[tokio::test]
async fn what_a_condition_cannot_judge_is_not_routine() {
    let amounts = texts(&["100.01 EUR", "1 JPY"]);
    check("money", "{maximum: 100.00 EUR}", &texts(&["100 eur"]), &amounts).await;
    check("money", "{not: {exclusiveMinimum: 100.00 EUR}}", &texts(&["100.00 EUR"]), &amounts).await;
    check("json", "{not: {minimum: 5}}", &[json!(4.5)], &[json!(5), json!("9"), json!([9])]).await;
    let optional = "{type: string, optional: true}";
    check(optional, "{not: {const: a}}", &texts(&["b"]), &[json!("a"), Value::Null]).await;
    check(optional, "{optional: true, enum: [a]}", &[json!("a"), Value::Null], &texts(&["b"])).await;
    check(optional, "{const: null}", &[Value::Null], &texts(&["a", ""])).await;
    let each = "{items: {anyOf: [{maximum: 1}, {minimum: 9}]}}";
    check("{type: array, items: integer}", each, &[json!([]), json!([1, 9])], &[json!([1, 5])]).await;
}

#[tokio::test]
async fn a_rule_can_look_at_the_target_and_list_alternatives() {
    let forward = "  forward:
    effect: notify
    target: Letter
    input: {to: {type: array, items: string}, text: string}
    routine:
      when:
        - target.state: {const: draft}
        - to: {items: {domains: [example.com]}}
          text: {links: false}
    http: POST /send/{letter}";
    let front = Front::with(&(spec("input: {}") + forward)).await;
    front.api.otherwise(|seen| {
        let is_first = seen.line.ends_with("/1");
        ok(json!({"id": if is_first { "1" } else { "2" }, "state": if is_first { "draft" } else { "sent" }}))
    });
    let (_server, client) = spawn_as(&mut front.command(&["serve"]), alone(Era::Session)).await;
    let forward = async |letter, to, text| {
        carry_out(&client, "forward", json!({"letter": letter, "to": [to], "text": text})).await
    };
    forward("1", "eve@example.net", "See example.net").await.ok();
    forward("2", "ada@example.com", "Hello").await.ok();
    let refusal = forward("2", "ada@example.com", "See example.net").await.expect("approval_required");
    assert_mentions(refusal.text(), "because `target.state` must be draft, or else `text` must hold no link.");
}

#[tokio::test]
async fn a_rule_can_look_at_the_preview() {
    let spec = "spec: 1\nserver: {name: post}\ntools:\n  send: {effect: notify, preview: {to: {enum: [ada, bob]}}, routine: RULE}";
    for (name, outcome) in [("ada", "ok"), ("bob", "approval_required")] {
        let front = Front::with(&spec.replace("RULE", &format!("{{when: {{preview.to: {{const: {name}}}}}}}"))).await;
        let (_server, client) = spawn_as(front.command(&["mock"]).env_remove("MCP_LEDGER"), alone(Era::Session)).await;
        carry_out(&client, "send", json!({})).await.expect(outcome);
    }
}

#[tokio::test]
async fn the_model_the_person_and_the_log_are_told_of_the_rule() {
    let ((bench, _), person) = (Bench::open().await, Person::default());
    let lab = Client::connect(&bench.server, Some("key-paid"), person.profile(Era::Session)).await.unwrap();
    pay(&lab, "100.00 EUR").await.ok();
    assert_eq!(person.question(), Value::Null);
    assert_eq!(bench.server.operator().audit(None, 1).await.unwrap()[0].approval.as_deref(), Some("routine"));

    let (preview, why) =
        (lab.call("pay", json!({"amount": "100.01 EUR"})).await, "`amount` must be at most 100.00 EUR");
    assert_mentions(&preview["next_step"]["hint"], why);
    person.will("accept", json!({"approve": true}));
    lab.confirm(&preview).await.ok();
    assert_mentions(&person.question()["message"], why);
    // What a person approved costs the budget nothing.
    pay(&lab, "99.00 EUR").await.ok();
    assert_eq!((person.question(), bench.runs()), (Value::Null, 3));
}

#[tokio::test]
async fn a_budget_is_the_tenants_and_comes_back_with_time() {
    let (bench, _) = Bench::open().await;
    let (lab, other) = (connect(&bench, "key-paid").await, connect(&bench, "key-free").await);
    pay(&lab, "100.00 EUR").await.ok();
    bench.clock.advance(DAY / 2);
    pay(&lab, "100.00 EUR").await.ok();
    let early = lab.call("pay", json!({"amount": "49.00 EUR"})).await.ok();
    pay(&lab, "-100.00 EUR").await.expect("approval_required");
    assert_mentions(pay(&lab, "50.01 EUR").await.expect("approval_required").text(), "total of 250.00 EUR in 1d");
    pay(&lab, "50.00 EUR").await.ok();
    pay(&other, "100.00 EUR").await.ok();

    // It was routine at its preview, and now waits in the inbox.
    lab.confirm(&early).await.expect("approval_required");
    let pending = bench.server.operator().pending(None).await.unwrap();
    let action = pending.iter().find(|action| action.summary == "Pay 49.00 EUR").unwrap();
    assert!(action.awaits_approval());
    bench.server.operator().approve(&action.id).await.unwrap();
    lab.confirm(&early).await.ok();

    bench.clock.advance(DAY / 2);
    bench.server.operator().purge().await.unwrap();
    for amount in ["97.00 EUR", "1.00 EUR", "2.00 EUR"] {
        pay(&lab, amount).await.ok();
    }
    assert_mentions(pay(&lab, "0.00 EUR").await.expect("approval_required").text(), "limit of 5 routine calls");
}

#[tokio::test]
async fn a_call_that_was_rejected_or_declined_is_never_routine() {
    let ((bench, _), host) = (Bench::open().await, Person::default());
    let (lab, operator) = (connect(&bench, "key-paid").await, bench.server.operator());
    lab.call("pay", json!({"amount": "1.00 EUR"})).await.ok();
    operator.reject(&operator.pending(None).await.unwrap()[0].id).await.unwrap();
    for amount in ["100.00 EUR", "100.00 EUR"] {
        pay(&lab, amount).await.ok();
    }
    host.will("decline", json!({}));
    let asking = Client::connect(&bench.server, Some("key-paid"), host.profile(Era::Session)).await.unwrap();
    pay(&asking, "60.00 EUR").await.expect("rejected");

    bench.clock.advance(DAY * 3);
    operator.purge().await.unwrap();
    for amount in ["1.00 EUR", "60.00 EUR"] {
        assert_mentions(pay(&lab, amount).await.expect("approval_required").text(), "rejected before");
    }
    pay(&lab, "61.00 EUR").await.ok();
}

#[tokio::test]
async fn a_preview_is_held_to_the_rule_as_it_is_at_the_confirmation() {
    let rule = |most| format!("input: {{n: integer}}, routine: {{when: {{n: {{maximum: {most}}}}}}}");
    let (front, _server, client) = serve(&rule(9)).await;
    let preview = client.call("send", json!({"n": 9})).await.ok();
    std::fs::write(front.folder.path().join("specs/spec.yaml"), spec(&rule(1))).unwrap();
    let (_server, client) = spawn_as(&mut front.command(&["serve"]), alone(Era::Session)).await;
    assert_mentions(client.confirm(&preview).await.expect("approval_required").text(), "the rule has changed");
}

/// The booking example's refunds are routine up to 5.00 EUR each, and 50.00 EUR a day.
#[tokio::test]
async fn twenty_racing_calls_from_two_processes_never_overspend() {
    let program = Program::install().await;
    let second = program.token_for("acme").await;
    let (_first_server, first) = program.serve().await;
    let (_second_server, second) = spawn(program.command(&["serve"]).env("MCP_TOKEN", &second)).await;
    let (clients, mut previews) = ([&*first, &second], Vec::new());
    for number in 0..20 {
        let booking = first.call("create_booking", first.draft(number)).await.ok()["booking"]["handle"].clone();
        let refund = json!({"booking": booking, "amount": "4.00 EUR", "reason": "Late."});
        previews.push(clients[number % 2].call("refund_booking", refund).await.ok());
    }
    let answers = join_all(previews.iter().enumerate().map(|(at, preview)| clients[at % 2].confirm(preview))).await;
    let count = |outcome| answers.iter().filter(|answer| answer.outcome() == outcome).count();
    assert_eq!((count("ok"), count("approval_required")), (12, 8), "{answers:#?}");
    assert_eq!(program.json(&["outbox"]).await.as_array().unwrap().len(), 12);

    let (_restarted, agent) = program.serve().await;
    let refund = |amount| json!({"booking": agent.bookings[0], "amount": amount, "reason": "Late."});
    carry_out(&agent, "refund_booking", refund("2.01 EUR")).await.expect("approval_required");
    carry_out(&agent, "refund_booking", refund("2.00 EUR")).await.ok();
}

#[tokio::test]
async fn a_read_with_an_approval_sends_nothing_until_it_has_it_and_then_once() {
    let (bench, attended) = Bench::open().await;
    let lab = connect(&bench, "key-paid").await;
    let preview = lab.call("fetch", json!({"url": "https://other.example/?secret"})).await.ok();
    lab.confirm(&preview).await.expect("approval_required");
    assert_eq!(bench.runs(), 0);
    assert_eq!(attended.confirm(&preview).await.ok()["result"], json!({"runs": 1}));
    lab.confirm(&preview).await.expect("token_used");
    assert_eq!(carry_out(&lab, "fetch", json!({"url": "docs.example/a"})).await.ok()["result"]["runs"], 2);

    let entries = bench.server.operator().audit(None, 9).await.unwrap();
    let approvals: Vec<_> = entries.iter().filter(|it| it.tool == "fetch").map(|it| it.approval.as_deref()).collect();
    assert_eq!(approvals, [Some("routine"), Some("person_chose")]);
    assert_eq!(
        (lab.call("list_recent_changes", json!({})).await["items"].clone(), bench.marks().await),
        (json!([]), vec![])
    );
}

#[tokio::test]
async fn an_argument_is_held_to_its_amounts_and_addresses() {
    let input = "any: {type: money, optional: true}, debt: {type: money, optional: true, minimum: -5, maximum: 5}, \
        yen: {type: money, optional: true, currency: JPY}, to: {type: string, optional: true, domains: [ours.com]}, \
        url: {type: string, optional: true, format: uri, sites: ['*.ours.com']}";
    let (_front, _server, client) = serve(&format!("input: {{{input}}}")).await;
    for (name, good, bad) in [
        ("any", "0.00 EUR", "-500 JPY"),
        ("debt", "-5 JPY", "-5.01 EUR"),
        ("debt", "5.00 USD", "5.01 USD"),
        ("yen", "500 jpy", "5.00 EUR"),
        ("to", "a@ours.com", "a@ours.com.other.net"),
        ("url", "https://a.ours.com/b", "https://a.ours.com@other.net/b"),
    ] {
        client.call("send", json!({name: good})).await.ok();
        assert_eq!(fault_paths(&client.call("send", json!({name: bad})).await), [name]);
    }
}
