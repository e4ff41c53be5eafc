use crate::LineKind;

/// Maps byte offsets to line numbers. Only `\n` ends a line, as in git.
#[derive(Debug, Default)]
pub struct LineIndex {
    starts: Vec<u32>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let after_breaks =
            memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset as u32 + 1);
        Self { starts: std::iter::once(0).chain(after_breaks).collect() }
    }

    /// Gives the lines of the text that was indexed, each with its line break.
    pub fn lines<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let starts = self.starts.iter().map(|&start| start as usize);
        let ends = starts.clone().skip(1).chain([text.len()]);
        starts.zip(ends).map(|(start, end)| &text[start..end]).filter(|line| !line.is_empty())
    }

    pub fn start_of(&self, line: u32) -> u32 {
        self.starts.get((line as usize).wrapping_sub(1)).copied().unwrap_or(0)
    }

    pub fn line_of(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }
}

/// What a line is, before anything is known to run on it.
pub(crate) fn kind_by_look(line: &str) -> LineKind {
    let line = line.trim_ascii();
    if line.is_empty() {
        LineKind::Blank
    } else if line.bytes().all(|byte| b"{}[]();, ".contains(&byte)) {
        LineKind::Punctuation
    } else {
        LineKind::Inert
    }
}
