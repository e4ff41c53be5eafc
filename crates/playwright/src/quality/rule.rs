//! Each rule, with its severity and its remedy.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
// The order sets the severity, and which finding of a line comes first.
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    MissingAwait,
    ConstantAssertion,
    SwallowedAssertion,
    GuardedAssertion,
    UnreachableAssertion,
    MissingMatcher,
    UnusedLocator,
    NoAssertion,
    FocusedTest,
    FixedWait,
    ConditionalAssertion,
    PagePause,
    WaitForNavigation,
    NetworkIdle,
    ManualTextExtraction,
    NestedCss,
    Xpath,
    StyleClass,
    SkippedTest,
    IndexLocator,
    ForcedAction,
    ElementHandle,
    SelectorCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Severity {
    pub(super) fn weight(self) -> f64 {
        match self {
            Self::Error => 10.0,
            Self::Warning => 4.0,
            Self::Info => 1.0,
        }
    }
}

impl Rule {
    pub(super) fn severity(self) -> Severity {
        if self <= Self::FixedWait {
            Severity::Error
        } else if self <= Self::SkippedTest {
            Severity::Warning
        } else {
            Severity::Info
        }
    }

    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::MissingAwait => "Await it, or the test goes on and may end before it settles.",
            Self::ConstantAssertion => {
                "This holds whatever the page shows: a locator or a promise is always truthy, and a count is never negative. Assert a state, as in `await expect(locator).toBeVisible()`."
            }
            Self::SwallowedAssertion => {
                "Its failure is caught and dropped. Take it out of the `catch`, `allSettled` or race, or throw the error again."
            }
            Self::GuardedAssertion => {
                "It runs only when it is already true. Remove the condition, since the assertion waits by itself."
            }
            Self::UnreachableAssertion => {
                "It never runs. Remove the exit or condition before it, or call the function that holds it."
            }
            Self::MissingMatcher => {
                "`expect` checks nothing until a matcher is called, as in `.toBeVisible()`."
            }
            Self::UnusedLocator => {
                "A locator looks for nothing until it is used. Act on it, or assert with `await expect(locator).toBeVisible()`."
            }
            Self::ConditionalAssertion => {
                "It is passed over when the element is missing. Set up the state that shows the element, and remove the condition."
            }
            Self::PagePause => "Remove it. It stops a headed run until someone resumes it.",
            Self::WaitForNavigation => {
                "Use `waitForURL` or `toHaveURL`. This misses a navigation that has already happened."
            }
            Self::ElementHandle => {
                "Use a locator, which finds the element again after the page has changed."
            }
            Self::SelectorCall => {
                "Call it on a locator, which also fails when more than one element matches."
            }
            Self::NoAssertion => "Assert what the user then sees, here or in a page object.",
            Self::FocusedTest => "Remove `.only`, which leaves every other test out.",
            Self::FixedWait => "Wait for the outcome, with a web-first assertion or `expect.poll`.",
            Self::NetworkIdle => {
                "Wait for an element or a response. An app that polls is never idle."
            }
            Self::ManualTextExtraction => {
                "Assert on the locator, with `toHaveText`, `toBeVisible`, `toHaveCount` or the like, which retry."
            }
            Self::NestedCss | Self::Xpath => {
                "Find it by role, label or text, and narrow with `filter`. This breaks when the markup changes."
            }
            Self::StyleClass => {
                "Find it by role, label or test id. The styling library changes this class name."
            }
            Self::SkippedTest => {
                "Mend the test or delete it. If it depends on something, give `test.skip` that condition."
            }
            Self::IndexLocator => {
                "Tell it from its like by name or with `filter`, and not by its place."
            }
            Self::ForcedAction => {
                "Wait until a user could act on it. `force` hides what covers or disables it."
            }
        }
    }
}
