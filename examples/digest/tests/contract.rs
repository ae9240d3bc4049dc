use digest::{App, Desk};
use mcp_runtime::testing::{Fixture, Kit, Result};

digest_tools::contract_tests!(fixture);

async fn fixture(kit: &Kit) -> Result<Fixture> {
    std::fs::create_dir(kit.root().join("inbox"))?;
    for name in ["inbox/monday.txt", "inbox/tuesday.md", "loose.txt"] {
        std::fs::write(kit.root().join(name), kit.canary())?;
    }
    let desk = Desk::default();
    desk.begin([("earlier.txt".to_owned(), kit.canary().to_owned())].into());
    desk.summarise("All is well.".to_owned());
    let server = digest_tools::server(App(desk.clone()));
    Ok(Fixture::new(server).state(async move || Ok(format!("{:?}", desk.work()))))
}
