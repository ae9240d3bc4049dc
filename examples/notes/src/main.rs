fn main() -> std::process::ExitCode {
    notes_tools::server(notes::Notes("notes.txt".into())).main()
}
