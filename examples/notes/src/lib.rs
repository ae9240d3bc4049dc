use std::{fs, io::Write, path::PathBuf};

use mcp_runtime::{Confirmed, Result, mcp_tool};
use notes_tools::{AddNote, ClearNotes, ListNotes, ListNotesOutput};

pub struct Notes(pub PathBuf);

#[mcp_tool]
impl Notes {
    async fn list(&self, _: ListNotes) -> Result<ListNotesOutput> {
        let text = if self.0.exists() { fs::read_to_string(&self.0)? } else { String::new() };
        Ok(ListNotesOutput { notes: text.lines().rev().take(100).map(String::from).collect() })
    }

    async fn add(&self, input: AddNote) -> Result<()> {
        let line = input.text.replace('\n', " ") + "\n";
        Ok(fs::File::options().create(true).append(true).open(&self.0)?.write_all(line.as_bytes())?)
    }

    async fn clear(&self, _: Confirmed<ClearNotes>) -> Result<()> {
        Ok(fs::write(&self.0, "")?)
    }
}
