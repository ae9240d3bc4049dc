//! Each way to misuse `#[mcp_tool]` fails to compile, with an error of ours on the user's own line.

use serde_json::Value;

use crate::support::*;

#[test]
fn every_misuse_is_a_compile_error_at_its_place() {
    let cases = files_in(&repository().join("tests/cases/misuse"));
    let mut manifest = "[package]\nname = 'misuse'\nedition = '2024'\n\n".to_owned();
    for file in cases.keys() {
        let path = repository().join("tests/cases/misuse").join(file);
        manifest += &format!("[[bin]]\nname = '{}'\npath = {path:?}\n\n", file.trim_end_matches(".rs"));
    }
    let shop = repository().join("tests/generated/shop");
    manifest += &format!("[dependencies]\nmcp-runtime.workspace = true\nshop-tools.path = {shop:?}\n");
    let checked =
        Workspace::new("misuse", &manifest).cargo(&["check", "--bins", "--keep-going", "--message-format=json"]);
    let messages = serde_json::Deserializer::from_slice(&checked.0.stdout).into_iter::<Value>().map(Result::unwrap);
    let errors: Vec<_> = messages.filter(|message| message["message"]["level"] == "error").collect();
    assert!(!errors.is_empty(), "{}", String::from_utf8_lossy(&checked.0.stderr));

    let mut failures = Vec::new();
    for (file, source) in &cases {
        let own: Vec<_> = errors
            .iter()
            .filter(|error| error["target"]["name"] == file.trim_end_matches(".rs"))
            .map(|error| &error["message"])
            .collect();
        let line_of = |error: &Value| {
            let primary = error["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
            primary["line_start"]
                .as_u64()
                .filter(|_| primary["file_name"].as_str().is_some_and(|name| name.ends_with(file)))
        };
        let expected: Vec<_> = (1..)
            .zip(source.lines())
            .flat_map(|(line, text)| text.split("//~").skip(1).map(move |part| (line, part.trim())))
            .collect();
        let is_met = |&(line, part): &(u64, &str)| {
            own.iter().any(|error| line_of(error) == Some(line) && error["message"].as_str().unwrap().contains(part))
        };
        let is_foreseen = |error: &&Value| {
            expected
                .iter()
                .any(|(line, part)| line_of(error) == Some(*line) || error["message"].as_str().unwrap().contains(part))
        };
        if expected.is_empty() || !expected.iter().all(is_met) || !own.iter().all(is_foreseen) {
            let rendered: String = own.iter().map(|error| error["rendered"].as_str().unwrap()).collect();
            failures.push(format!("{file} expects {expected:?}, and got:\n{rendered}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
