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
    if std::env::var_os("EMBED_NOTES").is_some() {
        let server = notes_tools::server(notes::Notes("notes.txt".into())).start().await.unwrap();
        return server.serve_stdio().await.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let server = lab_tools::server(Lab::open(&std::env::var("DATABASE_URL").unwrap()).await);
    if std::env::var_os("EMBED_LAB").is_some() {
        return server.start().await.unwrap().serve_stdio().await.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if std::env::var_os("CALL_MAIN").is_some() { server.main() } else { server.run().await }
}
