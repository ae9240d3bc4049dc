//! The lab's forms, tasks, blocks and resources.

use std::{io::Read as _, time::Duration};

use lab_tools::*;
use mcp_runtime::{Block, Confirmed, Contents, Context, Error, Plan, Reply, Result, Write, mcp_tool};

use crate::{Lab, Look, Shared, mark};

impl Lab {
    async fn toil<Mode, Db>(&self, cx: Context<'_, Mode, (), Db>, wait: bool) -> Result<i64> {
        self.runs.lock().unwrap().push("toil".to_owned());
        [1, 1, 2].into_iter().for_each(|done| cx.progress(done, 3, "Toiling"));
        while wait && self.gate.try_acquire().map(|permit| permit.forget()).is_err() {
            if cx.is_cancelled() {
                return Err(Error::cancelled());
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(self.runs.lock().unwrap().len() as i64)
    }
}

#[mcp_tool]
impl Lab {
    async fn greet(&self, cx: Look<'_>, _: Greet) -> Result<GreetOutput> {
        Ok(GreetOutput { asked: format!("{:?}", cx.ask::<Contact>()?) })
    }

    async fn register(&self, cx: Shared<'_>, _: Register) -> Result<RegisterOutput> {
        let asked = cx.ask::<Contact>()?.accepted()?.name;
        mark(cx.db, &asked).await.map(|()| RegisterOutput { asked })
    }

    async fn plan_invite(&self, cx: Look<'_>, _: &Invite) -> Result<Plan<InvitePreview>> {
        Ok(Plan::new("Invite", InvitePreview { to: cx.ask::<Contact>()?.accepted()?.name }))
    }

    async fn invite(&self, cx: Write<'_>, _: Confirmed<Invite, InvitePreview>) -> Result<InviteOutput> {
        Ok(InviteOutput { asked: format!("{:?}", cx.ask::<Contact>()?) })
    }

    async fn crunch(&self, cx: Look<'_>, input: Crunch) -> Result<CrunchOutput> {
        Ok(CrunchOutput { runs: self.toil(cx, input.wait).await? })
    }

    async fn ponder(&self, _: Ponder) -> Result<()> {
        self.behave(Behaviour::Wait, "", "").await.map(drop)
    }

    async fn grind(&self, cx: Write<'_>, input: Grind) -> Result<GrindOutput> {
        Ok(GrindOutput { runs: self.toil(cx, input.wait).await? })
    }

    async fn blast(&self, cx: Write<'_>, confirmed: Confirmed<Blast>) -> Result<BlastOutput> {
        Ok(BlastOutput { runs: self.toil(cx, confirmed.input().wait).await? })
    }

    async fn draw(&self, input: Draw) -> Result<Reply<()>> {
        let is_loud = input.region.is_some_and(|region| region == "loud");
        Ok(Reply::new(()).block(if is_loud {
            Block::audio(b"la", "audio/wav")
        } else {
            Block::image(include_bytes!("../hosts/dot.png"), "image/png")
        }))
    }

    async fn sheet(&self, item: (String, String), _: ItemSheet) -> Result<(String, String)> {
        Ok(item)
    }

    async fn item_ids(&self, input: ItemSheetCompletion) -> Result<Vec<String>> {
        Ok(self.items.lock().unwrap().keys().filter(|id| id.starts_with(&input.typed)).cloned().collect())
    }

    async fn bytes(&self, cx: Look<'_>, input: FileBytes) -> Result<Contents> {
        let mut bytes = Vec::new();
        cx.root()?.open(&input.file)?.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}
