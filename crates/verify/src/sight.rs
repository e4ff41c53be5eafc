//! What was seen of a missed fault, and the advice that follows from it.

use std::sync::LazyLock;

use acm_base::{Result, Templates};
use acm_faults::{Fault, Kind};
use acm_runners::{Comparison, Find, Witness};
use acm_survey::Needs;
use serde::{Deserialize, Serialize};
use serde_json::json;

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| acm_base::templates!("sight.txt"));

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sight {
    pub needs: Needs,
    pub witness: Option<Witness>,
    /// The title of the test that could have seen it, or else of one in which it differs to no effect.
    test: Option<String>,
    /// Of every test of the file that reaches it, it is known whether the code differs.
    is_whole: bool,
    /// How many made-up calls were tried.
    calls: usize,
}

impl Sight {
    /// `title_of` gives the title of a test by its place.
    pub(crate) fn of(
        comparisons: &[Comparison],
        is_whole: bool,
        title_of: impl Fn(usize) -> Option<String>,
    ) -> Self {
        let seen = comparisons.iter().find(|it| it.witness.is_some());
        let test = seen.or_else(|| comparisons.iter().find(|it| it.differs == Some(true)));
        Self {
            needs: if seen.is_some() { Needs::Assertion } else { Needs::Input },
            witness: seen.and_then(|it| it.witness.clone()),
            test: test.and_then(|it| title_of(it.place)),
            is_whole: is_whole && comparisons.iter().all(|it| it.differs.is_some()),
            calls: 0,
        }
    }

    /// For a fault that shares a row, and was only searched for.
    pub(crate) fn unwatched() -> Self {
        Self::of(&[], false, |_| None)
    }

    /// What a test already gets is the better witness, unless the find is that very call in a form for pasting.
    pub(crate) fn with(self, find: Find) -> Self {
        let is_pasteable =
            find.is_own_call && find.witness.as_ref().is_some_and(|it| it.call.is_some());
        let witness = if is_pasteable { find.witness } else { self.witness.or(find.witness) };
        Self { witness, calls: find.calls, ..self }
    }

    /// The test in which the fault changes something that then has no effect.
    pub fn absorbed_in(&self) -> Option<&str> {
        self.test.as_deref().filter(|_| self.needs == Needs::Input)
    }

    /// Its witness, and the test that it is from, unless it can be pasted into any.
    pub(crate) fn sighting(&self) -> Option<(&Witness, Option<&str>)> {
        let witness = self.witness.as_ref()?;
        Some((witness, self.test.as_deref().filter(|_| witness.call.is_none())))
    }

    /// A search has found no input, so it may well change nothing.
    pub fn is_fruitless(&self) -> bool {
        self.witness.is_none() && self.calls > 0
    }

    pub(crate) fn hint(&self, fault: &Fault) -> Result<String> {
        // A test that was not watched may have an input for it already.
        let if_untouched = if self.is_whole { fault.hint_if_untouched()? } else { fault.hint()? };
        let values = json!({ "sight": self, "if_absorbed": fault.hint_if_absorbed()?, "if_untouched": if_untouched, "is_undoing": fault.kind == Kind::ChangeUndone });
        TEMPLATES.render("sight.txt", values)
    }
}
