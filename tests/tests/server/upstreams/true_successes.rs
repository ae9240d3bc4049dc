//! Random writes, retries, lost replies, restarts and new secrets, against an API that keeps its own books.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const TOOLS: &str = "tools:
  set_lamp: {effect: silent_write, input: {to: integer}, output: {now: integer}, http: PATCH /lamp}
  charge: {effect: silent_write, input: {to: integer}, output: {now: integer}, http: POST /charges}
";

/// What the API does with the next write.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mood {
    #[default]
    Sound,
    LosesTheReply,
    DoesItAndSays(u16),
    Refuses(u16),
    Queues,
    AsksToSignIn,
    SaysNo,
}

const MOODS: [Mood; 8] = [
    Mood::LosesTheReply,
    Mood::DoesItAndSays(499),
    Mood::DoesItAndSays(502),
    Mood::Refuses(422),
    Mood::Refuses(429),
    Mood::Queues,
    Mood::AsksToSignIn,
    Mood::SaysNo,
];

#[derive(Default)]
struct Books {
    mood: Mood,
    /// Each write that took effect or was queued, as its tool and its argument.
    done: Vec<(&'static str, Value)>,
}

fn answer(books: &mut Books, seen: &Seen) -> Reply {
    let to = serde_json::from_str::<Value>(&seen.body).unwrap()["to"].take();
    let result = json!({"now": to});
    let (is_done, reply) = match books.mood {
        Mood::Sound => (true, ok(result)),
        Mood::LosesTheReply => (true, Reply::Raw(String::new())),
        Mood::DoesItAndSays(status) => (true, reply(status, &[], "")),
        Mood::Queues => (true, reply(202, &[], result)),
        Mood::Refuses(status) => (false, reply(status, &[], "")),
        Mood::AsksToSignIn => (false, reply(200, &["content-type: text/html"], "<html>Sign in</html>")),
        Mood::SaysNo => (false, ok(json!({"ok": false, "error": "no"}))),
    };
    books.done.extend(is_done.then_some((if seen.line.contains("lamp") { "set_lamp" } else { "charge" }, to)));
    reply
}

async fn play(seed: u64) -> BTreeSet<String> {
    let (mut random, front) = (Rng::with_seed(seed), Front::with(&format!("{HEAD}{TOOLS}")).await);
    let books = Arc::<Mutex<Books>>::default();
    let kept = books.clone();
    front.api.otherwise(move |seen| answer(&mut kept.lock().unwrap(), seen));
    let (mut server, mut client) = front.serve().await;
    let (mut history, mut runs, mut met) = (Vec::<(&str, Value)>::new(), HashMap::new(), BTreeSet::new());
    for step in 0..60 {
        if random.u8(..12) == 0 {
            server.kill().await.unwrap();
            let secret = format!("the-secret-number-{}", random.u8(..2));
            (server, client) = spawn(front.command(&["serve"]).env("API_TOKEN", secret)).await;
        }
        let (tool, arguments) = match history.len().checked_sub(random.usize(1..4)).filter(|_| random.bool()) {
            Some(earlier) => history[earlier].clone(),
            None => {
                let key = if random.bool() { json!({"idempotency_key": format!("k{step}")}) } else { json!({}) };
                (random.choice(["set_lamp", "charge"]).unwrap(), with(json!({"to": random.u8(..5)}), key))
            }
        };
        let mood = if random.u8(..3) == 0 { random.choice(MOODS).unwrap() } else { Mood::Sound };
        let before = {
            let mut books = books.lock().unwrap();
            books.mood = mood;
            books.done.len()
        };
        let answer = client.call(tool, arguments.clone()).await;
        let (done, context) =
            (books.lock().unwrap().done.clone(), format!("seed {seed}, step {step}, {mood:?}: {answer:?}"));
        let (ran, this) = (done.len() - before, (tool, arguments["to"].clone()));

        let total = runs.entry(format!("{tool} {arguments}")).or_insert(0);
        *total += ran;
        assert!(*total <= 1, "a call ran twice; {context}");
        let outcome = if answer["replayed"] == true { "replayed" } else { answer.outcome() };
        let is_true = match outcome {
            "ok" => ran == 1 && answer.get("not_yet_done").is_some() == (mood == Mood::Queues),
            "replayed" if arguments.get("idempotency_key").is_some() => ran == 0 && done.contains(&this),
            // With no key, a model takes the result for the present state.
            "replayed" => ran == 0 && done.last() == Some(&this),
            "ambiguous_repeat" => ran == 0 && done.contains(&this),
            "outcome_unknown" => true,
            _ => ran == 0,
        };
        assert!(is_true, "the answer is untrue; {context}");
        met.insert(outcome.to_owned());
        history.push((tool, arguments));
    }
    met
}

#[tokio::test]
async fn no_success_is_untrue_and_no_write_runs_twice_unasked() {
    let mut met = BTreeSet::new();
    for seed in 0..8 {
        met.extend(play(seed).await);
    }
    assert!(
        met.iter().eq(["ambiguous_repeat", "ok", "outcome_unknown", "rate_limited", "replayed", "upstream_refused"]),
        "{met:?}"
    );
}
