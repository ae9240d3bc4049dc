//! The command line.

mod config;
mod diff;
mod explain;
mod generate;
mod import;
mod init;
mod joined;
mod lint;
mod progress;
mod report;
#[cfg_attr(not(feature = "serve"), path = "serving/absent.rs")]
mod serving;
mod stubs;

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, CommandFactory, Parser, Subcommand};
use report::{Format, Report};

use crate::{
    Failure,
    compile::{model::Server, spec, text},
    project::{Project, disk, editor},
};

const EXAMPLES: &str = "\
Examples:
  mcp-codegen init shop    a new project
  mcp-codegen              specs/ to generated/
  mcp-codegen stubs        handlers for new tools
  mcp-codegen serve        a spec whose tools call an API
  mcp-codegen check        for CI

Exit status: 0 fine, 1 findings, 2 could not run.";

/// Generates guarded MCP servers from YAML specs
#[derive(Parser)]
#[command(name = "mcp-codegen", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    folders: Folders,
    /// How to print the outcome
    #[arg(long, global = true, default_value = "text")]
    format: Format,
}

#[derive(Args)]
struct Folders {
    /// The folder of specs
    #[arg(long, global = true, value_name = "DIR", default_value = "specs")]
    specs: PathBuf,
    /// The folder of generated crates
    #[arg(long, global = true, value_name = "DIR", default_value = "generated")]
    out: PathBuf,
}

#[derive(Subcommand)]
enum Command {
    /// Make a project, or add a server to this workspace; with stubs, if it has a spec already
    #[command(after_help = "Example:\n  mcp-codegen init shop && cd shop && cargo test")]
    Init(init::Init),
    /// Write a crate for each spec (the default)
    Generate {
        /// Do so again whenever a spec changes
        #[arg(long)]
        watch: bool,
    },
    /// Add handlers for what has none, to the end of one file
    #[command(after_help = "Examples:\n  mcp-codegen stubs\n  mcp-codegen stubs shop --into src/orders.rs")]
    Stubs(stubs::Stubs),
    /// Serve a spec whose tools all have a binding, or run an operator's command on its ledger
    #[command(
        after_help = "Examples:\n  mcp-codegen serve shop\n  mcp-codegen serve shop --http 8080\n  mcp-codegen serve shop audit --since today"
    )]
    Serve(Box<serving::Serve>),
    /// Serve made-up answers to a spec's tools, through the real guards
    #[command(after_help = "Examples:\n  mcp-codegen mock shop\n  mcp-codegen mock shop --http 8080 --allow-anonymous")]
    Mock(Box<serving::Mock>),
    /// List the tools of a spec's mock, a command or a URL
    #[command(after_help = "Examples:\n  mcp-codegen list\n  mcp-codegen list -- target/debug/shop serve")]
    List(serving::List),
    /// Call one tool of a spec's mock, a command or a URL
    #[command(
        after_help = "Examples:\n  mcp-codegen call add_note text=Milk\n  mcp-codegen call list_notes --url http://127.0.0.1:8080/mcp"
    )]
    Call(serving::Call),
    /// Ask a model what people might ask, and see whether it picks the right tools
    #[command(after_help = "Example:\n  mcp-codegen eval --url http://127.0.0.1:8080/v1 --model NAME --threshold 0.9")]
    Eval(serving::Eval),
    /// Fail on a faulty spec, a denied lint or stale output, and write nothing
    Check,
    /// Find what is unsafe, unclear or too much for some clients
    Lint(lint::Lint),
    /// Explain a lint, a rule of `diff` or an error, with an example
    Explain {
        /// Without one, all lints are explained; with `diff`, all its rules
        rule: Option<String>,
    },
    /// Say whether a change breaks callers, lets a model do more harm, or costs more context
    #[command(
        after_help = "Examples:\n  mcp-codegen diff --base origin/main\n  mcp-codegen diff before.json after.json"
    )]
    Diff(diff::Diff),
    /// Write a spec from a running server, a saved tools/list or an OpenAPI document
    #[command(after_help = "Examples:
  mcp-codegen import --name files -- npx -y @modelcontextprotocol/server-filesystem .
  mcp-codegen import https://api.example.com/mcp --name shop --header \"Authorization: Bearer $TOKEN\"
  mcp-codegen import openapi.yaml --name shop --tag Orders --operation getCustomer")]
    Import(import::Import),
    /// Print an imported tool with your decisions in it, as a plain spec
    #[command(after_help = "Example:\n  mcp-codegen show search_issues --server gitea")]
    Show(joined::Joined),
    /// Replace an imported tool with that plain spec, which no longer follows the API
    Eject(joined::Joined),
    /// Print what a client, or the MCP registry, needs to know of a server
    #[command(
        after_help = "Examples:\n  mcp-codegen config vscode\n  mcp-codegen config codex --url https://api.example.com/mcp --oauth\n  mcp-codegen config registry > server.json"
    )]
    Config(config::Config),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(mcp-codegen completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of a spec file, for editors
    Schema,
}

/// Runs the command on this process's command line.
pub fn main() -> ExitCode {
    let Cli { command, folders, format } = Cli::parse();
    let report = match command.unwrap_or(Command::Generate { watch: false }) {
        Command::Generate { watch: false } => generate::generate(&folders),
        Command::Generate { watch: true } => generate::watch(&folders, |report| _ = print(report, format)),
        Command::List(list) => list.run(&folders),
        Command::Call(call) => call.run(&folders),
        Command::Eval(eval) => eval.run(&folders),
        Command::Check => generate::check(&folders),
        Command::Import(import) => import.run(&folders),
        Command::Show(joined) => joined.show(&folders),
        Command::Eject(joined) => joined.eject(&folders),
        Command::Init(init) => init.run(&folders),
        Command::Stubs(stubs) => stubs.run(&folders),
        Command::Serve(serve) => serve.run(&folders),
        Command::Mock(mock) => mock.run(&folders),
        Command::Config(config) => config.run(&folders),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Lint(lint) => lint.run(&folders),
        Command::Explain { rule } => explain::explain(rule.as_deref()).map(|(json, page)| Report::document(json, page)),
        Command::Diff(diff) => diff.run(&folders),
        Command::Schema => Ok(Report::document(spec::editor_schema(), editor::schema())),
    };
    print(report, format)
}

fn print(report: Result<Report, Failure>, format: Format) -> ExitCode {
    match report {
        Ok(report) => report.print(format),
        Err(Failure(reason)) => report::print_failure(&reason, format),
    }
}

fn completions(shell: clap_complete::Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mcp-codegen", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    Report::document(serde_json::json!({"script": script}), script)
}

/// Runs `work` on the named server, unless a spec is faulty.
fn with_server(
    folders: &Folders,
    name: Option<&str>,
    work: impl FnOnce(&Server) -> Result<Report, Failure>,
) -> Result<Report, Failure> {
    let project = Project::load(disk::specs(&folders.specs)?);
    if project.diagnostics.errors() > 0 { Ok(Report::of(project)) } else { work(choose_server(&project, name)?) }
}

/// The server of that name, or the only one.
fn choose_server<'a>(project: &'a Project, name: Option<&str>) -> Result<&'a Server, Failure> {
    let known = text::quoted(project.servers.iter().map(|server| &server.name));
    match (name, &project.servers[..]) {
        (None, [server]) => Ok(server),
        (None, _) => Err(Failure(format!("name one of the servers: {known}"))),
        (Some(name), servers) => {
            let server = servers.iter().find(|server| *server.name == name);
            server.ok_or_else(|| Failure(format!("there is no server `{name}`; there are {known}")))
        }
    }
}

/// Why `serve` does not start without `--allow-unreviewed`.
fn refusal(server: &Server) -> Option<String> {
    let unreviewed: Vec<_> = server.tools.values().filter(|it| it.unreviewed.is_some()).map(|it| &it.name).collect();
    (!unreviewed.is_empty()).then(|| {
        let names = text::some_of(&unreviewed);
        format!(
            "nobody has checked the effect of {names}; set each and remove its `unreviewed`, or pass --allow-unreviewed"
        )
    })
}

#[cfg(not(feature = "serve"))]
fn needs_serve(what: &str) -> Failure {
    Failure(format!("{what} needs the `serve` feature; build mcp-codegen without --no-default-features"))
}
