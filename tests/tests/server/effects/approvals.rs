//! Whose yes an action needs, what the question says, and what the audit log then claims.

use mcp_runtime::{
    Server,
    operator::NewToken,
    testing::{Client, Era},
};
use serde_json::{Value, json};

use crate::{person::*, support::*, web::*};

/// The latest entries, oldest first: each one's channel, tool, approval and person.
async fn claims(server: &Server, count: u32) -> Value {
    let entries = server.operator().audit(None, count).await.unwrap();
    entries.iter().rev().map(|it| json!([it.channel, it.tool, it.approval, it.person])).collect()
}

fn word(word: usize) -> Value {
    json!({"how": "succeed", "word": word.to_string()})
}

async fn approve_all(server: &Server) {
    for action in server.operator().pending(None).await.unwrap() {
        server.operator().approve(&action.id).await.unwrap();
    }
}

#[tokio::test]
async fn only_an_explicit_choice_is_a_person_s_yes() {
    let ((bench, _), person) = (Bench::open().await, Person::default());
    for (round, (_, lab)) in
        every_client(&bench.server, "key-paid", |era| person.profile(era)).await.into_iter().enumerate()
    {
        let preview = lab.call("sign", word(round)).await.ok();
        for form in [json!({}), Value::Null, json!({"approve": "true"}), json!({"approve": 1}), json!([true])] {
            person.will("accept", form);
            assert_mentions(lab.confirm(&preview).await.expect("approval_required").text(), "no person made a choice");
            assert_eq!(claims(&bench.server, 1).await, json!([["client", "pending.accept", "client_accepted", null]]));
        }
        let form = person.question()["requestedSchema"].take();
        assert_eq!((&form["required"], form["properties"]["approve"].get("default")), (&json!(["approve"]), None));
        person.will("accept", json!({"approve": false}));
        assert_mentions(lab.confirm(&preview).await.expect("rejected").text(), "A person rejected");
        assert_eq!(bench.runs(), round);

        let preview = lab.call("sign", word(round)).await.ok();
        person.will("accept", json!({"approve": true}));
        lab.confirm(&preview).await.ok();
        lab.confirm(&preview).await.expect("token_used");
        assert_eq!(bench.runs(), round + 1);
        let expected = json!([
            ["elicitation", "pending.reject", "person_chose", "tester"],
            ["elicitation", "pending.approve", "person_chose", "tester"],
            ["mcp", "sign", "person_chose", "tester"],
        ]);
        assert_eq!(claims(&bench.server, 3).await, expected);
    }
}

#[tokio::test]
async fn no_answer_of_the_client_stands_for_an_operator() {
    let ((bench, _), person) = (Bench::open().await, Person::default());
    person.will("accept", json!({"approve": true}));
    for (round, (_, lab)) in
        every_client(&bench.server, "key-paid", |era| person.profile(era)).await.into_iter().enumerate()
    {
        let preview = lab.call("seal", word(round)).await.ok();
        assert_mentions(&preview["next_step"]["hint"], "outside this conversation");
        assert_mentions(lab.confirm(&preview).await.expect("approval_required").text(), "An operator must");
        assert_eq!((person.question(), bench.runs()), (Value::Null, round));
        approve_all(&bench.server).await;
        lab.confirm(&preview).await.ok();
        let expected = json!([
            ["operator", "pending.approve", "operator_chose", null],
            ["mcp", "seal", "operator_chose", "tester"]
        ]);
        assert_eq!(claims(&bench.server, 2).await, expected);
    }
}

#[tokio::test]
async fn a_yes_from_before_a_stricter_deployment_is_not_enough() {
    let (bench, _) = Bench::open().await;
    let lab = Client::connect(&bench.server, Some("key-paid"), alone(Era::Stateless)).await.unwrap();
    for (tool, given_by) in [("seal", "'person'"), ("seal", "NULL"), ("sign", "'client'")] {
        let preview = lab.call(tool, word(0)).await.ok();
        let sql = format!("UPDATE mcp_pending SET approval = 'given', needs = NULL, decided_by = {given_by}");
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&bench.lab.pool).await.unwrap();
        lab.confirm(&preview).await.expect("approval_required");
    }
    assert_eq!(bench.runs(), 0);
}

#[tokio::test]
async fn a_host_that_declines_by_itself_can_be_left_unasked() {
    let ((bench, _), host) = (Bench::open().await, Person::default());
    host.will("decline", json!({}));
    let connect = async |key| Client::connect(&bench.server, Some(key), host.profile(Era::Session)).await.unwrap();
    let (lab, other, operator) = (connect("key-paid").await, connect("key-free").await, bench.server.operator());
    let carry_out = async |client: &Client, tool| client.confirm(&client.call(tool, word(0)).await.ok()).await;

    let declined = carry_out(&lab, "send").await.expect("rejected");
    assert!(!declined.text().contains("A person"), "{declined:?}");
    assert_eq!(claims(&bench.server, 1).await, json!([["client", "pending.decline", "client_declined", null]]));
    assert!(!declined.text().contains("asking off"), "{declined:?}");
    let connection = &operator.audit(None, 1).await.unwrap().remove(0).connection.unwrap();
    assert_mentions(operator.stop_asking("con_misspelt").await.unwrap_err(), "no such connection");
    operator.stop_asking(connection).await.unwrap();
    host.question();

    carry_out(&lab, "send").await.ok();
    assert_eq!(claims(&bench.server, 1).await, json!([["mcp", "send", "not_asked", "tester"]]));
    carry_out(&lab, "sign").await.expect("approval_required");
    assert_eq!((host.question(), bench.runs()), (Value::Null, 1));
    carry_out(&other, "send").await.expect("rejected");
    operator.resume_asking(connection).await.unwrap();
    carry_out(&lab, "send").await.expect("rejected");
}

#[tokio::test]
async fn an_unattended_server_still_keeps_an_operator_s_no() {
    let ((bench, _), host) = (Bench::configured(|builder| builder.unattended()).await, Person::default());
    host.will("accept", json!({"approve": true}));
    let lab = Client::connect(&bench.server, Some("key-paid"), host.profile(Era::Stateless)).await.unwrap();
    lab.call("send", word(0)).await.ok();
    bench.server.operator().reject(&bench.server.operator().pending(None).await.unwrap()[0].id).await.unwrap();
    lab.confirm(&lab.call("send", word(0)).await).await.expect("approval_required");
    lab.confirm(&lab.call("send", word(1)).await).await.ok();
    assert_eq!((host.question(), bench.runs()), (Value::Null, 1));
}

#[tokio::test]
async fn the_question_reads_as_a_person_would_put_it() {
    let ((shop, agent), person) = (Shop::open().await, Person::default());
    person.will("cancel", json!({}));
    let ask = async |token: &str, tool, arguments| {
        let client = Client::connect(&shop.server, Some(token), person.profile(Era::Session)).await.unwrap();
        client.confirm(&client.call(tool, arguments).await.ok()).await.expect("approval_required");
        person.question()["message"].as_str().unwrap().replace(agent.bookings[0].as_str().unwrap(), "bk_1")
    };
    let booking = json!({"booking": agent.bookings[0]});
    let expected = "Delete booking bk_1?\n\n\
        Deletes a booking for good. Sends nothing; cancel_booking is the one that tells the customer.\n\n\
        customer: Bakery on the Square\nstarts: Monday, 13 January 2025 at 09:00 (Europe/Berlin)\n\
        status: draft\nprice: 115.43 EUR\n\nThis cannot be undone.";
    assert_eq!(ask(&agent.token, "delete_booking", booking.clone()).await, expected);
    let expected = "\n\nto: Bakery on the Square\nsubject: Your visit is cancelled\n\
        body: Dear Bakery on the Square,\n  > \n  > your visit on Monday, 13 January 2025 at 09:00 CET is cancelled.\n  > \n  > Snow.";
    let asked = ask(&agent.token, "cancel_booking", with(booking.clone(), json!({"reason": "Snow."}))).await;
    assert!(asked.starts_with("Cancel bk_1 and email Bakery on the Square?") && asked.ends_with(expected), "{asked}");

    // The client sees the question, so it holds no name that its token could not read.
    let blind = shop.agent(NewToken::new("acme", "owner").permissions(["bookings.delete"]), Era::Session).await;
    assert_mentions(ask(&blind.token, "delete_booking", booking).await, "\ncustomer: cus_");
}

#[tokio::test]
async fn no_argument_hides_a_character_or_forges_a_line() {
    const HIDDEN: [char; 9] =
        ['\u{1B}', '\u{8}', '\u{9B}', '\u{85}', '\u{2028}', '\u{202E}', '\u{E0041}', '\r', '\u{FE01}'];
    let forged: String = HIDDEN.iter().chain(&['\n']).map(|hidden| format!("{hidden}to: x")).collect();
    let (program, person) = (Program::install().await, Person::default());
    person.will("cancel", json!({}));
    let (_server, site, _) = Site::spawn(&mut program.command(&["serve", "--http", "0"]), &program.token).await;
    let agent = Agent::new(site.client(person.profile(Era::Session)).await, "").await;
    let preview = agent.call("cancel_booking", json!({"booking": agent.bookings[0], "reason": forged})).await.ok();
    agent.confirm(&preview).await.expect("approval_required");
    agent.call("create_booking", with(agent.draft(0), json!({"separate": true, "separate_reason": forged}))).await.ok();

    let question = person.question()["message"].as_str().unwrap().to_owned();
    assert_eq!(question.lines().filter(|line| line.trim_start().starts_with("to:")).count(), 1, "{question}");
    let (pending, audit) = (program.json(&["pending", "list"]).await, program.json(&["audit"]).await);
    for shown in [&question, pending[0]["content"]["body"].as_str().unwrap(), audit[0]["reason"].as_str().unwrap()] {
        assert!(!shown.contains(HIDDEN), "{shown:?}");
        HIDDEN.iter().for_each(|hidden| assert_mentions(shown, &format!("{}to: x", hidden.escape_default())));
    }
    person.will("accept", json!({"approve": true}));
    agent.confirm(&preview).await.ok();
    assert_mentions(program.json(&["outbox"]).await[0]["body"].as_str().unwrap(), &forged);
}

#[tokio::test]
async fn every_line_break_in_untrusted_text_is_a_plain_one() {
    let (_bench, lab) = Bench::open().await;
    let quoted = lab.call("quote", json!({"text": "a\r\nb\rc\u{85}d\u{2028}e\tf"})).await.ok();
    assert_eq!(quoted["text"]["untrusted_text"], "a\nb\nc\nd\ne\tf");
}

#[tokio::test]
async fn no_argument_hides_text_where_the_question_is_markdown() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let ((bench, _), person) = (Bench::open().await, Person::default());
    person.will("cancel", json!({}));
    let lab = Client::connect(&bench.server, Some("key-paid"), person.profile(Era::Session)).await.unwrap();
    for url in [
        "[docs](https://other.example)",
        "![](https://other.example)",
        r"\\[docs\\](https://other.example)",
        "[docs][1]\n\n[1]: https://other.example",
        "<a href='https://other.example'>docs</a>",
        "<!-- https://other.example -->",
        "a\n```https://other.example\n",
        "a\n~~~https://other.example\n",
        "&#x202e;https://other.example",
    ] {
        lab.confirm(&lab.call("fetch", json!({"url": url})).await).await.expect("approval_required");
        let (question, mut rendered) = (person.question(), String::new());
        for event in
            Parser::new_ext(question["message"].as_str().unwrap(), Options::all() - Options::ENABLE_SMART_PUNCTUATION)
        {
            match event {
                Event::Text(text) | Event::Code(text) => rendered += &text,
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_) => {
                    panic!("{question}")
                }
                _ => {}
            }
        }
        url.lines().for_each(|line| assert_mentions(&rendered, line));
    }
}

#[tokio::test]
async fn a_form_has_a_field_even_where_any_accept_will_do() {
    let ((bench, _), person) = (Bench::open().await, Person::default());
    let lab = Client::connect(&bench.server, Some("key-paid"), person.profile(Era::Session)).await.unwrap();
    for (form, outcome) in [(json!({"approve": false}), "rejected"), (json!({}), "ok")] {
        person.will("accept", form);
        lab.confirm(&lab.call("send", word(0)).await).await.expect(outcome);
        assert_eq!(person.question()["requestedSchema"]["properties"]["approve"]["default"], true);
    }
}
