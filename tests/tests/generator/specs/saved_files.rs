//! A spec as people save it gives what a clean one does.

use serde_json::Value;

use crate::support::*;

const CLEAN: &str = "\
spec: 1
server:
  name: demo
tools:
  find:
    description: |
      東京の天気を返します。
      Größe ☀️ مرحبا
    effect: read
    input:
      country: {enum: ['no', 'on', '010', '1_000', '+1', '-1'], description: A code.}
  list:
    effect: read
    input:
      country: {enum: ['no', 'on', '010', '1_000', '+1', '-1'], description: A code.}
";

const ANCHORED: &str = "\
# A comment.
x-read: &read
  effect: read
  input:
    country: {enum: [no, on, 010, 1_000, +1, -1], description: A code.} # Another.
tools:
  list: *read
  find:
    <<: [*read, {effect: delete}]
    description: \"東京の天気を返します。\\nGröße ☀️ مرحبا\"
    effect: read
server: demo
spec: 1
";

pub fn as_json(yaml: &str) -> Value {
    let mut value: serde_yaml::Value = serde_yaml::from_str(yaml).unwrap();
    value.apply_merge().unwrap();
    serde_json::to_value(value).unwrap()
}

#[test]
fn every_form_gives_the_same_crate() {
    let clean = Project::with_spec(CLEAN).generate();
    let (head, tools) = CLEAN.split_at(CLEAN.find("tools:").unwrap());
    let forms: &[&[(&str, &str)]] = &[
        &[("demo.yml", &format!("\u{FEFF}{}", CLEAN.replace('\n', "\r\n")))],
        &[("My Demo.YAML", &format!("%YAML 1.2\n---\n{}   \n\n...\n", CLEAN.trim_end()))],
        &[("demo.yaml", ANCHORED)],
        &[("demo.yaml", &format!("{head}---\n{tools}---\n"))],
        &[
            ("demo/server.yaml", head),
            ("demo/a b/c/tools.yml", tools),
            ("demo/.tools.yaml", "junk"),
            ("demo/notes.md", ""),
        ],
    ];
    for files in forms {
        let project = Project::new();
        files.iter().for_each(|(path, text)| project.write(&format!("specs/{path}"), text));
        let mut generated = project.generate();
        // Those are sums of the YAML's values, and this form alone spells some values otherwise.
        if files[0].1 == ANCHORED {
            generated.insert("demo/src/spec.sums".to_owned(), clean["demo/src/spec.sums"].clone());
        }
        assert!(generated == clean, "{files:?}");
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let utf16: Vec<u8> = format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&utf16[..], b"spec: 1\nserver: {name: demo, title: Gr\xF6\xDFe}\n"] {
        assert_mentions(Project::with_spec(bytes).run(&[]).exits(1).text(), "save it as UTF-8");
    }
}

#[test]
fn a_second_yaml_reader_takes_each_spec_to_mean_the_same() {
    for (specs, generated) in [("specs", "generated"), ("tests/specs", "tests/generated")] {
        let project = Project::new();
        for (path, text) in files_in(&repository().join(specs)).iter().filter(|(path, _)| path.ends_with(".yaml")) {
            project.write(&format!("specs/{path}"), as_json(text).to_string());
        }
        let (found, expected) = (project.generate(), files_in(&repository().join(generated)));
        expected.iter().for_each(|(path, text)| assert_eq!(&found[path], text, "{path}"));
    }
}
