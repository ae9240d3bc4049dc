//! The lab as a process, for what shows only there: stdout and the log.

use std::process::ExitCode;

use mcp_tests::Lab;

fn main() -> ExitCode {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    if std::env::var_os("SHOW_ENV").is_some() {
        let env = lab_tools::Env::load().unwrap();
        println!("{env:?}, a key of {} bytes", env.lab_key.expose().len());
        return ExitCode::SUCCESS;
    }
    let lab = runtime.block_on(Lab::open(&std::env::var("DATABASE_URL").unwrap()));
    lab_tools::server(lab).main()
}
