use mcp_runtime::testing::{Fixture, Kit, Result};
use notes::Notes;

notes_tools::contract_tests!(fixture);

async fn fixture(kit: &Kit) -> Result<Fixture> {
    let file = kit.folder().join("notes.txt");
    std::fs::write(&file, "Buy milk\n")?;
    let server = notes_tools::server(Notes(file.clone()));
    Ok(Fixture::new(server).state(async move || Ok(std::fs::read_to_string(&file)?)))
}
