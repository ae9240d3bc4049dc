fn main() -> std::process::ExitCode {
    booking::main()
}
