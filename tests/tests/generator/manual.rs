//! The manual quotes only code and specs that are built and run.

use crate::support::*;

/// Text without its indentation and blank lines.
fn bare(text: &str) -> String {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_rust_and_yaml_block_is_from_an_example() {
    let examples = ["examples", "specs", "tests/cases", "tests/tests/server"]
        .iter()
        .flat_map(|folder| files_in(&repository().join(folder)).into_values());
    let examples: Vec<_> = examples.map(|text| bare(&text)).collect();
    let mut pages = files_in(&repository().join("docs"));
    // Their examples are run as specs.
    pages.retain(|page, _| !["lints.md", "diff-rules.md"].contains(&page.as_str()));
    pages.insert("README.md".to_owned(), std::fs::read_to_string(repository().join("README.md")).unwrap());
    let mut blocks = 0;
    for (page, text) in &pages {
        for block in text.split("```").filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("yaml\n")))
        {
            assert!(
                examples.iter().any(|example| example.contains(&bare(block))),
                "{page} has a block from no example:\n{block}"
            );
            blocks += 1;
        }
    }
    assert!(blocks > 5);
}
