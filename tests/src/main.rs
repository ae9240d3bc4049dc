//! The lab as a process, for what shows only there: stdout and the log.

use std::process::ExitCode;

use mcp_tests::Lab;

#[tokio::main]
async fn main() -> ExitCode {
    if std::env::var_os("SHOW_ENV").is_some() {
        let env = lab_tools::Env::load().unwrap();
        println!("{env:?}, a key of {} bytes", env.lab_key.expose().len());
        return ExitCode::SUCCESS;
    }
    let server = lab_tools::server(Lab::open(&std::env::var("DATABASE_URL").unwrap()).await);
    if std::env::var_os("CALL_MAIN").is_some() { server.main() } else { server.run().await }
}
