//! The read, for one local user.

use mcp_runtime::{Result, mcp_tool};
use generated::*;

struct App;

#[mcp_tool]
impl App {
    // each tool
    async fn find_bookings_0(&self, input: FindBookings0) -> Result<FindBookings0Output> {
        let rows = (1..=input.limit.min(10)).map(|id| tools::find_bookings_0::RowsItem {
            id,
            guest: format!("Guest {id}"),
            status: input.status,
            nights: id % 7 + 1,
            total_cents: id * 12_500,
        });
        Ok(FindBookings0Output { rows: rows.collect() })
    }
    // end
}

fn main() -> std::process::ExitCode {
    server(App).main()
}
