fn main() -> std::process::ExitCode {
    digest_tools::server(digest::App::default()).main()
}
