//! The lab's contract tests, on a fixture that offers almost nothing.

use mcp_runtime::testing::Fixture;

lab_tools::contract_tests!(async |kit| {
    let server = lab_tools::server(mcp_tests::Lab::open(&kit.database_url().await?).await);
    let fixture = Fixture::new(server).specs_in(std::env::var("SPECS").unwrap_or("specs".to_owned()));
    Ok(fixture.tenant("paid", "tester").records::<lab_tools::Item>(["it_1", "it_3"]))
});
