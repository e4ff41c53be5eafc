use crate::LineKind;

/// Maps byte offsets to line numbers. Only `\n` ends a line, as in git.
#[derive(Debug, Default)]
pub(crate) struct LineIndex {
    starts: Vec<u32>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let after_breaks = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        Self { starts: std::iter::once(0).chain(after_breaks).collect() }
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
    let line = line.trim();
    if line.is_empty() {
        LineKind::Blank
    } else if line.bytes().all(|byte| b"{}[]();, ".contains(&byte)) {
        LineKind::Punctuation
    } else {
        LineKind::Inert
    }
}
