//! Cuts a list into pages that fit an answer. A cursor holds an offset and a digest, so any process
//! can go on from it.

use std::hash::Hash;
use std::ops::Range;
use std::sync::atomic::Ordering;

use acm_base::{Error, Result, digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::fit;

const DEFAULT_LIMIT: u32 = 50;
/// This room is kept for the `warnings` key, and for what the page adds around its rows.
const SLACK_CHARS: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Paging {
    /// Most rows on a page. Default 50.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
    /// The last page's nextCursor.
    cursor: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    /// The length of the main list, over all pages.
    pub total: usize,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

pub(crate) struct Pager<'a> {
    call: &'a Call<'a>,
    rows: usize,
    start: usize,
    limit: usize,
    /// This many of the first rows take time to make.
    costly: usize,
    digest: String,
}

impl Paging {
    pub fn is_first_page(&self) -> bool {
        self.cursor.is_none()
    }

    /// `contents` must change whenever the list does, so that an old cursor is refused.
    pub fn over<'a>(&self, call: &'a Call, rows: usize, contents: impl Hash) -> Result<Pager<'a>> {
        let digest = digest((&call.question, rows, contents));
        let start = match self.cursor.as_deref().map(|cursor| cursor.split_once('-')) {
            None => Some(0),
            Some(parts) => parts
                .filter(|(_, given)| *given == digest)
                .and_then(|(start, _)| start.parse().ok())
                .filter(|&start| start < rows),
        };
        let start = start.ok_or_else(|| {
            Error::invalid_input(
                "The `cursor` is from a call with other arguments, or the files have changed since.",
                "Call again without `cursor`, and keep the other arguments the same from page to page.",
            )
        })?;
        Ok(Pager {
            call,
            rows,
            start,
            limit: self.limit.unwrap_or(DEFAULT_LIMIT) as usize,
            costly: 0,
            digest,
        })
    }
}

impl Pager<'_> {
    /// The index of this page's first row.
    pub fn start(&self) -> usize {
        self.start
    }

    /// Marks the first `rows` as slow to make. Such a row is not made where even the smallest so far would no
    /// longer fit.
    pub fn with_costly(self, rows: usize) -> Self {
        Self { costly: rows, ..self }
    }

    /// Fills a page from rows that are all made already.
    pub fn fill_from<R: Serialize + Clone, A: Serialize>(
        &self,
        rows: Vec<R>,
        assemble: impl Fn(Vec<R>, Page) -> A,
    ) -> Result<A> {
        self.fill(|index| Ok(rows[index].clone()), assemble)
    }

    /// Makes rows until the answer is full, and always one. `assemble` puts them into the answer.
    pub fn fill<R: Serialize, A: Serialize>(
        &self,
        mut row: impl FnMut(usize) -> Result<R>,
        assemble: impl Fn(Vec<R>, Page) -> A,
    ) -> Result<A> {
        let page = |next: Option<usize>| Page {
            total: self.rows,
            next_cursor: next.map(|next| format!("{next}-{}", self.digest)),
        };
        let mut used = fit::size(&assemble(Vec::new(), page(Some(self.rows))))
            + fit::size(&self.call.warnings())
            + SLACK_CHARS;
        let (mut rows, mut smallest) = (Vec::new(), None);
        let most = self.call.settings.max_answer_chars;
        for index in self.start..self.rows.min(self.start + self.limit) {
            self.call.cancel.check()?;
            if index < self.costly && smallest.is_some_and(|size| used + size > most) {
                break;
            }
            let made = row(index)?;
            let size = fit::size(&made) + 1;
            (used, smallest) = (used + size, Some(size.min(smallest.unwrap_or(size))));
            if used > most && !rows.is_empty() {
                break;
            }
            rows.push(made);
        }
        let end = self.start + rows.len();
        self.call.next_page.store(end < self.rows, Ordering::Relaxed);
        Ok(assemble(rows, page((end < self.rows).then_some(end))))
    }
}

/// Cuts `0..length` into pieces that each fit half an answer, at `chars` for an element. A file with more
/// lines than a page holds continues in a further row, so that its lists stay whole.
pub(crate) fn pieces(
    call: &Call,
    length: usize,
    chars: usize,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let step = (call.settings.max_answer_chars / 2 / chars).max(1);
    (0..length.max(1)).step_by(step).map(move |start| start..length.min(start + step))
}
