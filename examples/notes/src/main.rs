fn main() -> std::process::ExitCode {
    // A host chooses the working folder, and may choose one that cannot be written.
    let file = std::env::home_dir().unwrap_or_default().join(".notes.txt");
    notes_tools::server(notes::Notes(file)).main()
}
