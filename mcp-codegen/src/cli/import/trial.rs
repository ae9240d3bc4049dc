//! Finds the tools that a spec can have, when some of them are faulty.

use crate::project::Project;

/// A failure may name tools that are at fault.
type Verdict = Result<(), Vec<String>>;

/// As many of `names` as pass `test` together.
pub fn sound<'a>(names: &[&'a str], test: &mut dyn FnMut(&[&'a str]) -> Verdict) -> Vec<&'a str> {
    let Err(blamed) = test(names) else { return names.to_vec() };
    let rest: Vec<_> = names.iter().copied().filter(|name| !blamed.iter().any(|it| it == name)).collect();
    match names.split_at(names.len() / 2) {
        _ if rest.len() < names.len() => sound(&rest, test),
        ([], _) => Vec::new(),
        (first, second) => {
            let first = sound(first, test);
            let mut beside_first = |more: &[&'a str]| test(&[&first, more].concat());
            let second = sound(second, &mut beside_first);
            [first, second].concat()
        }
    }
}

/// The errors of a spec, each with the name of the entry in whose lines it is.
pub fn faults(Project { sources, diagnostics, .. }: Project) -> Vec<(String, String)> {
    let errors = diagnostics.sorted().into_iter().filter(|found| found.is_error());
    let with_name = |found: crate::compile::diagnostic::Diagnostic| {
        let (source, line) = (sources.get(found.span.file), sources.place(found.span).line);
        let of_operation = source.text.lines().nth(3).and_then(|line| line.strip_prefix("    name: "));
        let keys = source.text.lines().take(line).filter_map(|line| line.strip_prefix("  ")?.strip_suffix(':'));
        let name = of_operation.or(keys.filter(|key| !key.starts_with(' ')).last());
        (name.unwrap_or_default().trim_matches('"').to_owned(), found.message)
    };
    errors.map(with_name).collect()
}
