//! Files, and places in them.

use std::{
    cell::OnceCell,
    ops::{Deref, Range},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub const MAX_FILE_BYTES: usize = 16 << 20;

/// Every file that a diagnostic may point into.
#[derive(Default)]
pub struct Sources(Vec<Source>);

pub struct Source {
    pub path: String,
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
    /// How many characters come before each block of the text, so that a column in a long line is quick to find.
    characters: OnceCell<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

/// A span's start as people name it.
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

/// A value, and where it was written.
#[derive(Clone, Debug, Default)]
pub struct At<T> {
    pub value: T,
    pub span: Span,
}

impl Sources {
    pub fn add(&mut self, path: String, text: String) -> FileId {
        self.0.push(Source { path, text, line_starts: OnceCell::new(), characters: OnceCell::new() });
        FileId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, file: FileId) -> &Source {
        &self.0[file.0 as usize]
    }

    pub fn place(&self, span: Span) -> Place {
        let source = self.get(span.file);
        let (line, column) = source.position(span);
        Place { file: source.path.clone(), line, column }
    }
}

impl Source {
    /// The line that holds `offset`, counted from 1, and its bytes without the line break.
    pub fn line(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self
            .line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let number = starts.partition_point(|&start| start <= offset);
        let (start, next) = (starts[number - 1], starts.get(number).copied().unwrap_or(self.text.len()));
        let line = &self.text[start..next];
        (
            number,
            start..start + line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line)).len(),
        )
    }

    /// Line and column, both from 1.
    fn position(&self, span: Span) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(span.range().start);
        let (number, line) = self.line(offset);
        (number, self.characters_before(offset) - self.characters_before(line.start) + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        const BLOCK: usize = 256;
        // Every byte begins a character, but for UTF-8's continuation bytes.
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count();
        let totals = self.characters.get_or_init(|| {
            let running = self.text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
                *total += count(block);
                Some(*total)
            });
            [0].into_iter().chain(running).collect()
        });
        totals[offset / BLOCK] + count(&self.text.as_bytes()[offset - offset % BLOCK..offset])
    }
}

impl Place {
    /// Its file, as a relative URI.
    pub fn uri(&self) -> String {
        const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        utf8_percent_encode(self.file.replace('\\', "/").trim_start_matches("./"), IN_PATH).to_string()
    }
}

impl FileId {
    pub fn span(self, range: Range<usize>) -> Span {
        Span { file: self, start: range.start as u32, end: range.end as u32 }
    }
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn on<T>(self, value: T) -> At<T> {
        At { value, span: self }
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: std::fmt::Display> std::fmt::Display for At<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(formatter)
    }
}
