//! The handlers of `specs/lab.yaml`.

mod parts;

use std::{
    collections::BTreeMap,
    ops::Deref,
    sync::{Arc, Mutex},
};

use lab_tools::*;
use mcp_runtime::{
    Authority, Caller, Confirmed, Error, Grant, Handle, Listing, NextStep, Page, Plan, Presented, Records, Reply,
    Result, SharedStorage, mcp_tool,
};
use sqlx::{Any, AnyConnection, AnyPool};
use tokio::sync::Semaphore;

type Look<'a> = mcp_runtime::Read<'a, (), AnyConnection>;
type Shared<'a> = mcp_runtime::Write<'a, (), AnyConnection>;

#[derive(Clone)]
pub struct Lab(Arc<State>);

pub struct State {
    pub pool: AnyPool,
    /// The operation id of each run of a misbehaving handler.
    pub runs: Mutex<Vec<String>>,
    /// What `wait` waits for.
    pub gate: Semaphore,
    pub items: Mutex<BTreeMap<String, String>>,
    /// How many handles the loader was given, each time that it ran.
    pub loads: Mutex<Vec<usize>>,
    /// Part of what `send` would send, and none of what it shows.
    pub address: Mutex<String>,
}

impl Deref for Lab {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Lab {
    pub async fn open(url: &str) -> Self {
        let pool = mcp_runtime::connect(url).await.unwrap();
        sqlx::query("CREATE TABLE IF NOT EXISTS marks (word TEXT)").execute(&pool).await.unwrap();
        let items = [("it_1", "one"), ("it_2", "TWO"), ("it_3", "three")].map(|(id, name)| (id.into(), name.into()));
        let (runs, loads, address) = Default::default();
        Self(Arc::new(State { pool, runs, gate: Semaphore::new(0), items: Mutex::new(items.into()), loads, address }))
    }

    async fn behave(&self, how: Behaviour, word: &str, operation: &str) -> Result<i64> {
        self.runs.lock().unwrap().push(operation.to_owned());
        let runs = self.runs.lock().unwrap().len() as i64;
        match how {
            Behaviour::Succeed => {}
            Behaviour::Refuse => Err(ToolError::Refused { attempt: runs })?,
            Behaviour::RefusePartly => Err(Error::from(ToolError::Refused { attempt: runs }).partly_done())?,
            Behaviour::UnlistedError => Err(ToolError::Elsewhere)?,
            Behaviour::Fail => Err(std::io::Error::other(format!("failed on {word}")))?,
            Behaviour::Panic => panic!("panicked on {word}"),
            Behaviour::Unavailable => Err(Error::unavailable("The other side is down."))?,
            Behaviour::BreakSchema => return Ok(-1),
            Behaviour::Wait => self.gate.acquire().await?.forget(),
            Behaviour::WaitAndRefuse => {
                self.gate.acquire().await?.forget();
                Err(ToolError::Refused { attempt: runs })?
            }
            Behaviour::Linger => tokio::time::sleep(std::time::Duration::from_secs(6)).await,
            Behaviour::Print => println!("a stray line"),
        }
        Ok(runs)
    }
}

async fn mark(db: &mut AnyConnection, word: &str) -> Result<()> {
    sqlx::query("INSERT INTO marks VALUES ($1)").bind(word).execute(db).await?;
    Ok(())
}

impl SharedStorage for Lab {
    type Database = Any;

    fn pool(&self) -> &AnyPool {
        &self.pool
    }
}

impl Authority for Lab {
    type Actor = ();

    async fn authorize(&self, caller: &Caller) -> Result<Option<Grant<()>>> {
        let grant = Grant::new((), ["use"].into_iter().chain((caller.tenant == "misspelt").then_some("uze")));
        if caller.tenant == "slow" {
            let has_left = !self.items.lock().unwrap().contains_key("it_1");
            self.loads.lock().unwrap().push(0);
            self.gate.acquire().await?.forget();
            return Ok((!has_left).then_some(grant));
        }
        Ok(Some(if caller.tenant == "free" { grant.withhold::<Quote>("The free plan has no quotes.") } else { grant }))
    }

    async fn authenticate(&self, credential: &str, _: Option<&str>) -> Result<Option<Caller>> {
        Ok(credential.strip_prefix("key-").map(|tenant| Caller::new("key", tenant, "tester")))
    }
}

impl Records<Item> for Lab {
    type Record = (String, String);

    async fn load(&self, _: Look<'_>, handles: &[Handle<Item>]) -> Result<Vec<(String, String)>> {
        self.loads.lock().unwrap().push(handles.len());
        let items = self.items.lock().unwrap();
        Ok(handles
            .iter()
            .filter_map(|handle| Some((handle.to_string(), items.get(handle.as_str())?.clone())))
            .collect())
    }

    fn present(&self, (id, name): &(String, String)) -> Result<Presented<Item>> {
        if name == "unspeakable" {
            return Err(Error::internal("no such name"));
        }
        Ok(Presented::new(id, Item { name: name.clone() }))
    }
}

#[mcp_tool]
async fn quote(_: &Lab, input: Quote) -> Result<QuoteOutput> {
    Ok(QuoteOutput { text: input.text.into() })
}

#[mcp_tool]
impl Lab {
    async fn echo(&self, input: Echo) -> Result<EchoOutput> {
        let seen = format!("{input:?}");
        Ok(EchoOutput { values: serde_json::from_value(serde_json::to_value(input)?)?, seen })
    }

    async fn read_file(&self, cx: Look<'_>, input: ReadFile) -> Result<ReadFileOutput> {
        Ok(ReadFileOutput { path: input.file.to_string(), text: cx.root()?.read_to_string(&input.file)? })
    }

    async fn read(&self, cx: Look<'_>, input: Read) -> Result<ReadOutput> {
        mark(cx.db, "by a read").await?;
        Ok(ReadOutput { runs: self.behave(input.how, &input.word, "").await? })
    }

    async fn own_write(&self, cx: mcp_runtime::Write<'_>, input: OwnWrite) -> Result<OwnWriteOutput> {
        Ok(OwnWriteOutput { runs: self.behave(input.how, &input.word, cx.operation()).await? })
    }

    async fn slow_write(&self, input: SlowWrite) -> Result<SlowWriteOutput> {
        Ok(SlowWriteOutput { runs: self.behave(input.how, &input.word, "").await? })
    }

    async fn shared_write(&self, cx: Shared<'_>, input: SharedWrite) -> Result<SharedWriteOutput> {
        let marked = mark(cx.db, &input.word).await;
        if !input.word.ends_with("and go on") {
            marked?;
        }
        Ok(SharedWriteOutput { runs: self.behave(input.how, &input.word, "").await? })
    }

    async fn touch(&self, input: Touch) -> Result<Reply<TouchOutput>> {
        let next = NextStep::new(Quote { text: input.word.clone() })?.hint("If you like.");
        Ok(Reply::new(TouchOutput { runs: self.behave(input.how, &input.word, "").await? }).next(next))
    }

    async fn plan_send(&self, input: &Send) -> Result<Plan<String>> {
        Ok(Plan::new(format!("Send {}", input.word), self.address.lock().unwrap().clone()))
    }

    async fn send(&self, confirmed: Confirmed<Send, String>) -> Result<SendOutput> {
        Ok(SendOutput { runs: self.behave(confirmed.input().how, &confirmed.input().word, "").await? })
    }

    async fn plan_sign(&self, cx: Look<'_>, _: &Sign) -> Result<Plan<()>> {
        mark(cx.db, "by a first step").await?;
        Ok(Plan::new("Sign it", ()))
    }

    async fn sign(&self, cx: Shared<'_>, confirmed: Confirmed<Sign, ()>) -> Result<SignOutput> {
        mark(cx.db, "signed").await?;
        Ok(SignOutput { runs: self.behave(confirmed.input().how, "", "").await? })
    }

    async fn seal(&self, confirmed: Confirmed<Seal>) -> Result<SealOutput> {
        Ok(SealOutput { runs: self.behave(confirmed.input().how, "", "").await? })
    }

    async fn plan_pay(&self, input: &Pay) -> Result<Plan<()>> {
        Ok(Plan::new(format!("Pay {}", input.amount), ()))
    }

    async fn pay(&self, _: Confirmed<Pay, ()>) -> Result<PayOutput> {
        Ok(PayOutput { runs: self.behave(Behaviour::Succeed, "", "").await? })
    }

    async fn fetch(&self, cx: Look<'_>, input: Fetch) -> Result<FetchOutput> {
        mark(cx.db, "by a read").await?;
        Ok(FetchOutput { runs: self.behave(Behaviour::Succeed, &input.url, "").await? })
    }

    async fn skim_items(&self, page: Page, _: SkimItems) -> Result<Listing<(String, String)>> {
        page.slice(self.items.lock().unwrap().clone())
    }

    async fn repeat(&self, input: Repeat) -> Result<RepeatOutput> {
        Ok(RepeatOutput { text: "la".repeat(input.times as usize) })
    }

    async fn engrave(&self, input: Engrave) -> Result<EngraveOutput> {
        self.behave(Behaviour::Succeed, "", "").await?;
        Ok(EngraveOutput { text: "la".repeat(input.times as usize) })
    }

    async fn proclaim(&self, confirmed: Confirmed<Proclaim>) -> Result<ProclaimOutput> {
        self.behave(Behaviour::Succeed, "", "").await?;
        Ok(ProclaimOutput { text: "la".repeat(confirmed.input().times as usize) })
    }

    async fn issue_key(&self, _: IssueKey) -> Result<IssueKeyOutput> {
        Ok(IssueKeyOutput { name: "deploy".to_owned(), key: "sk-open-sesame".into() })
    }

    async fn list_items(&self, page: Page, _: ListItems) -> Result<Listing<(String, String)>> {
        page.slice(self.items.lock().unwrap().clone())
    }

    async fn rename_item(&self, (id, old): (String, String), input: RenameItem) -> Result<(String, String)> {
        let name = input.name.unwrap_or(old);
        self.items.lock().unwrap().insert(id.clone(), name.clone());
        Ok((id, name))
    }

    async fn shout_items(&self, items: Vec<(String, String)>, _: ShoutItems) -> Result<Vec<Result<(String, String)>>> {
        let shout = |(id, name): (String, String)| {
            if name.is_empty() {
                return Err(Error::unavailable("The other side is down."));
            }
            if name == name.to_uppercase() {
                return Err(ShoutItemsError::AlreadyLoud { name }.into());
            }
            self.items.lock().unwrap().insert(id.clone(), name.to_uppercase());
            Ok((id, name.to_uppercase()))
        };
        Ok(items.into_iter().map(shout).collect())
    }

    async fn drop_label(&self, label: Handle<Label>, _: Confirmed<DropLabel>) -> Result<()> {
        if label.as_str() == "octo/site#12" { Ok(()) } else { Err(Error::not_found(&label)) }
    }
}
