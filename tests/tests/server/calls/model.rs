//! Random sequences of calls, against a model of the guarantees that fits on a page.

use std::collections::HashMap;

use booking::services::access::Role;
use mcp_runtime::Bucket;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Debug)]
enum Step {
    Call(Call),
    /// The call that was made so many calls ago, word for word.
    Retry(usize),
    /// A colleague edits the booking.
    Edit(usize),
    ToggleRole,
    Revoke,
    Advance(u32),
}

#[derive(Clone, Debug)]
enum Call {
    Create {
        slot: usize,
        key: Option<u8>,
    },
    /// With the version of so many edits ago.
    Update {
        booking: usize,
        age: usize,
        note: u8,
    },
    Cancel(usize),
    Page(u8),
    /// The preview that was made so many previews ago.
    Confirm(usize),
}

/// A call with its references to the past resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Sent {
    Create { slot: usize, key: Option<u8> },
    Update { booking: usize, revision: usize, note: u8 },
    Preview(Action),
    Confirm(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Action {
    Cancel(usize),
    Page(u8),
}

struct Token {
    action: Action,
    revision: usize,
    made: u32,
    dead: Option<&'static str>,
}

#[derive(Default)]
struct Model {
    minute: u32,
    is_viewer: bool,
    is_revoked: bool,
    revisions: [usize; 2],
    cancelled: [bool; 2],
    slots: Vec<usize>,
    /// When each silent write last ran, whatever its key, and how many writes had run before it.
    ran: HashMap<Sent, (u32, usize)>,
    keys: HashMap<u8, (usize, u32)>,
    tokens: Vec<Token>,
    /// The token that each preview has given.
    given: Vec<usize>,
    messages: usize,
    writes: usize,
}

impl Model {
    fn answer(&mut self, sent: &Sent) -> &'static str {
        let now = self.minute;
        let is_recent = |this: &Self, sent: &Sent| this.ran.get(sent).is_some_and(|(at, _)| now < at + 10);
        let is_last = |this: &Self, sent: &Sent| this.ran[sent].1 + 1 == this.writes;
        match *sent {
            _ if self.is_revoked || self.is_viewer => "permission_denied",
            Sent::Create { slot, key } => {
                let keyless = Sent::Create { slot, key: None };
                match key.map(|key| self.keys.get(&key).filter(|(_, at)| now < at + 24 * 60)) {
                    Some(Some((first, _))) => {
                        return if *first == slot { "replayed" } else { "idempotency_key_reused" };
                    }
                    None if is_recent(self, &keyless) => {
                        return if is_last(self, &keyless) { "replayed" } else { "ambiguous_repeat" };
                    }
                    _ if self.slots.contains(&slot) => return "duplicate",
                    _ => {}
                }
                self.slots.push(slot);
                self.keys.extend(key.map(|key| (key, (slot, now))));
                self.ran.insert(keyless, (now, self.writes));
                self.wrote()
            }
            Sent::Update { booking, revision, .. } if is_recent(self, sent) => {
                if is_last(self, sent) && self.revisions[booking] == revision + 1 {
                    "replayed"
                } else {
                    "ambiguous_repeat"
                }
            }
            Sent::Update { booking, revision, .. } if revision != self.revisions[booking] => "conflict",
            Sent::Update { booking, .. } | Sent::Preview(Action::Cancel(booking)) if self.cancelled[booking] => {
                "already_cancelled"
            }
            Sent::Update { booking, .. } => {
                self.revisions[booking] += 1;
                self.ran.insert(sent.clone(), (now, self.writes));
                self.wrote()
            }
            Sent::Preview(action) => self.preview(action),
            Sent::Confirm(preview) => self.confirm(self.given[preview]),
        }
    }

    fn revision(&self, action: Action) -> usize {
        if let Action::Cancel(booking) = action { self.revisions[booking] } else { 0 }
    }

    fn preview(&mut self, action: Action) -> &'static str {
        let (revision, now) = (self.revision(action), self.minute);
        let open = self.tokens.iter().position(|it| it.action == action && it.dead.is_none() && now < it.made + 10);
        match open {
            Some(token) if self.tokens[token].revision == revision => self.tokens[token].made = now,
            _ => {
                open.into_iter().for_each(|token| self.tokens[token].dead = Some("token_expired"));
                self.tokens.push(Token { action, revision, made: now, dead: None });
            }
        }
        self.given.push(self.tokens.iter().rposition(|it| it.action == action).unwrap());
        "ok"
    }

    fn confirm(&mut self, token: usize) -> &'static str {
        let Token { action, revision, made, dead } = self.tokens[token];
        if let Some(reason) = dead.or((self.minute >= made + 10).then_some("token_expired")) {
            return reason;
        }
        if revision != self.revision(action) {
            self.tokens[token].dead = Some("token_expired");
            self.preview(action);
            return "changed_since_preview";
        }
        for token in self.tokens.iter_mut().filter(|token| token.action == action) {
            token.dead.get_or_insert("token_used");
        }
        if let Action::Cancel(booking) = action {
            (self.cancelled[booking], self.revisions[booking]) = (true, self.revisions[booking] + 1);
        }
        self.messages += 1;
        self.wrote()
    }

    fn wrote(&mut self) -> &'static str {
        self.writes += 1;
        "ok"
    }
}

/// Returns the outcomes that it met.
async fn play(steps: Vec<Step>) -> Vec<&'static str> {
    let (shop, agent) = Shop::configured(|server| server.rate_limit(Bucket::Previews, 1000)).await;
    let colleague = shop.owner_of("acme").await;
    let (mut model, mut history, mut outcomes) = (Model::default(), Vec::<Sent>::new(), Vec::new());
    let (mut versions, mut previews) = (HashMap::new(), Vec::<Value>::new());
    for step in steps {
        for booking in 0..2 {
            versions.insert((booking, model.revisions[booking]), colleague.booking(booking).await["version"].clone());
        }
        let back = |length: usize, age: usize| length.checked_sub(1).map(|last| last.saturating_sub(age));
        let sent = match step {
            Step::Call(Call::Create { slot, key }) => Some(Sent::Create { slot, key }),
            Step::Call(Call::Update { booking, age, note }) => {
                Some(Sent::Update { booking, revision: model.revisions[booking].saturating_sub(age), note })
            }
            Step::Call(Call::Cancel(booking)) => Some(Sent::Preview(Action::Cancel(booking))),
            Step::Call(Call::Page(message)) => Some(Sent::Preview(Action::Page(message))),
            Step::Call(Call::Confirm(age)) => back(previews.len(), age).map(Sent::Confirm),
            Step::Retry(age) => back(history.len(), age).map(|index| history[index].clone()),
            other => {
                interfere(other, &mut model, &shop, &agent).await;
                None
            }
        };
        let Some(sent) = sent else { continue };
        let answer = match sent {
            Sent::Create { slot, key } => {
                let key = key.map_or(json!({}), |key| json!({"idempotency_key": key.to_string()}));
                agent.call("create_booking", with(agent.draft(slot), key)).await
            }
            Sent::Update { booking, revision, note } => {
                let (handle, version) = (&agent.bookings[booking], &versions[&(booking, revision)]);
                agent
                    .call("update_booking", json!({"booking": handle, "version": version, "note": note.to_string()}))
                    .await
            }
            Sent::Preview(Action::Cancel(booking)) => agent.preview_cancel(booking).await,
            Sent::Preview(Action::Page(message)) => agent.preview_page(&message.to_string()).await,
            Sent::Confirm(token) => agent.follow(&previews[token]["next_step"]).await,
        };
        let is_old =
            matches!(sent, Sent::Confirm(preview) if model.minute >= model.tokens[model.given[preview]].made + 10);
        let (expected, outcome) =
            (model.answer(&sent), if answer["replayed"] == true { "replayed" } else { answer.outcome() });
        // Past its expiry, which refusal a token gets depends on when the purge ran.
        let is_either = is_old
            && [expected, outcome].iter().all(|code| ["token_used", "token_expired", "invalid_token"].contains(code));
        assert!(outcome == expected || is_either, "{sent:?} should be {expected}\n{answer:?}");
        previews.extend(
            [&*answer, &answer["error"]["details"]["preview"]]
                .into_iter()
                .filter(|new| new["status"] == "PREVIEW")
                .cloned(),
        );
        assert_eq!((shop.sent().await.len(), shop.writes().await.len()), (model.messages, model.writes));
        history.push(sent);
        outcomes.push(expected);
    }
    assert_eq!(shop.count("SELECT count(*) FROM bookings WHERE tenant = 'acme'").await as usize, 3 + model.slots.len());
    outcomes
}

async fn interfere(step: Step, model: &mut Model, shop: &Shop, agent: &Agent) {
    match step {
        Step::Edit(booking) if !model.cancelled[booking] => {
            let edit = sqlx::query("UPDATE bookings SET revision = revision + 1 WHERE id = $1");
            edit.bind(agent.bookings[booking].as_str()).execute(&shop.pool).await.unwrap();
            model.revisions[booking] += 1;
        }
        Step::ToggleRole => {
            model.is_viewer ^= true;
            shop.set_role(Some(if model.is_viewer { Role::Viewer } else { Role::Owner })).await;
        }
        Step::Revoke if !model.is_revoked => {
            shop.server.operator().revoke(&agent.token).await.unwrap();
            model.is_revoked = true;
        }
        Step::Advance(minutes) => {
            shop.clock.advance(minutes * MINUTE);
            model.minute += minutes;
        }
        _ => {}
    }
}

fn step() -> impl Strategy<Value = Step> {
    let call = prop_oneof![
        2 => (0..3_usize, proptest::option::of(0..2_u8)).prop_map(|(slot, key)| Call::Create { slot, key }),
        2 => (0..2_usize, 0..2_usize, 0..2_u8).prop_map(|(booking, age, note)| Call::Update { booking, age, note }),
        2 => (0..2_usize).prop_map(Call::Cancel),
        1 => (0..2_u8).prop_map(Call::Page),
        3 => (0..3_usize).prop_map(Call::Confirm),
    ];
    prop_oneof![
        60 => call.prop_map(Step::Call),
        20 => (0..4_usize).prop_map(Step::Retry),
        8 => (0..2_usize).prop_map(Step::Edit),
        3 => Just(Step::ToggleRole),
        1 => Just(Step::Revoke),
        8 => proptest::sample::select(&[1, 5, 9, 10, 24 * 60][..]).prop_map(Step::Advance),
    ]
}

#[test]
fn the_server_answers_as_the_model_does() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let met = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let config = Config {
        cases: 30,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&proptest::collection::vec(step(), 20..50), |steps| {
        let outcomes = runtime.block_on(play(steps));
        met.borrow_mut().extend(outcomes);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(met.borrow().len(), 11, "the sequences met only {met:?}");
}
