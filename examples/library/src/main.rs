mod old;

use library_tools::{CountBooks, CountBooksOutput};
use mcp_runtime::{Result, mcp_tool};
use old::Shelf;

struct Library(Shelf);

#[mcp_tool]
impl Library {
    async fn count(&self, _: CountBooks) -> Result<CountBooksOutput> {
        Ok(CountBooksOutput { count: self.0.titles().len().try_into()? })
    }
}

fn main() -> std::process::ExitCode {
    let shelf = Shelf::holding(&["Emma", "Persuasion", "Sense and Sensibility"]);
    let server = library_tools::server(Library(shelf.clone()));
    server.upstream_server("old", move || shelf.clone()).main()
}
