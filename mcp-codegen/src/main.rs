fn main() -> std::process::ExitCode {
    mcp_codegen::main()
}
