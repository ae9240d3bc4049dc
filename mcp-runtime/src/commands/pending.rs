//! `pending`.

use clap::{Args, Subcommand};
use mcp_contract::{Kind, text::visible};

use super::{
    List,
    output::{local_time, print},
};
use crate::{
    admin::operator::{Operator, decisions::gone},
    base::{ServerError, stderr::say},
    engine::Outline,
    store::{self, ApprovalState, PendingAction},
};

const ID_PREFIX: &str = "act_";

/// A shorter prefix could easily name an action that came after the list was read.
const SHORTEST_PREFIX: usize = 4;
const LISTED_PREFIX: usize = 8;

#[derive(Debug, Subcommand)]
pub enum Pending {
    /// Print the previews that can still be confirmed
    List(List),
    /// Print all that one action would do
    Show(Named),
    /// Say yes to one preview
    Approve(Verdict),
    /// Say no; the same call then needs a yes
    Reject(Verdict),
}

#[derive(Debug, Args)]
pub struct Named {
    /// The action's id, or the start of it
    action: String,
}

#[derive(Debug, Args)]
pub struct Verdict {
    #[command(flatten)]
    named: Named,
    /// For the audit log; the model is told the reason for a no
    #[arg(long)]
    reason: Option<String>,
}

impl Pending {
    pub(super) async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        match self {
            Self::List(List { only, format }) => {
                let headings = ["ACTION", "TENANT", "PERSON", "WAITS FOR", "EXPIRES", "SUMMARY"];
                format.print(&operator.pending(only.tenant.as_deref()).await?, (headings, "Nothing is pending."), row)
            }
            Self::Show(named) => {
                let action = named.find(operator).await?;
                let tool = operator.engine.deps.registry.find(Kind::Tool, &action.tool).ok_or_else(gone)?;
                print(&format!("{}\n\n{:#}", about(&action), Outline::plain(&action, tool)))
            }
            Self::Approve(Verdict { named, reason }) => {
                let action = named.find(operator).await?;
                operator.because(&reason.unwrap_or_default()).approve(&action.id).await?;
                let (summary, until) = (visible(&action.summary), local_time(action.expires));
                say(&format!("Approved {}: {summary}\nIt runs once its agent confirms it, by {until}.", action.id));
                Ok(())
            }
            Self::Reject(Verdict { named, reason }) => {
                let action = named.find(operator).await?;
                operator.because(&reason.unwrap_or_default()).reject(&action.id).await?;
                say(&format!("Rejected {}: {}", action.id, visible(&action.summary)));
                Ok(())
            }
        }
    }
}

impl Named {
    async fn find(&self, operator: Operator<'_>) -> Result<PendingAction, ServerError> {
        let typed = self.action.trim().to_lowercase();
        let digits = typed.strip_prefix(ID_PREFIX).unwrap_or(&typed);
        if digits.len() < SHORTEST_PREFIX {
            return Err(ServerError(format!(
                "give at least {SHORTEST_PREFIX} characters of the id, after `{ID_PREFIX}`"
            )));
        }
        let mut matches =
            store::previews::open(operator.engine.deps.ledger()?, None, Some(&format!("{ID_PREFIX}{digits}"))).await?;
        if matches.len() > 1 {
            let some: Vec<_> = matches.iter().take(5).map(|action| action.id.as_str()).collect();
            return Err(ServerError(format!("{} actions begin so, such as {}", matches.len(), some.join(", "))));
        }
        matches.pop().ok_or_else(gone)
    }
}

fn row(action: &PendingAction) -> [String; 6] {
    let PendingAction { id, tenant, person, summary, expires, .. } = action;
    let waits_for = if action.approval == ApprovalState::Required { "approval" } else { "its agent" };
    let id = id.chars().take(ID_PREFIX.len() + LISTED_PREFIX).collect();
    [id, tenant.clone(), person.clone(), waits_for.to_owned(), local_time(*expires), summary.clone()]
}

fn about(action: &PendingAction) -> String {
    let PendingAction { id, tenant, person, tool, expires, .. } = action;
    let client = action.client.as_ref().map(|client| format!(" through {client}")).unwrap_or_default();
    visible(&format!("{id}: {person} of {tenant} asks for {tool}{client}. It expires at {}.", local_time(*expires)))
}
