//! Each rule, with its severity and its remedy.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Severity {
    /// Findings are listed by this rank, the gravest first.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::Error => 0,
            Self::Warning => 1,
            Self::Info => 2,
        }
    }

    /// The points that one finding costs. An error outweighs two warnings, since it can hide a broken page.
    pub(super) fn weight(self) -> f64 {
        match self {
            Self::Error => 10.0,
            Self::Warning => 4.0,
            Self::Info => 1.0,
        }
    }
}

impl Rule {
    /// Findings of one line and one severity are listed by this rank.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::MissingAwait => 0,
            Self::ConstantAssertion => 1,
            Self::SwallowedAssertion => 2,
            Self::GuardedAssertion => 3,
            Self::UnreachableAssertion => 4,
            Self::MissingMatcher => 5,
            Self::UnusedLocator => 6,
            Self::NoAssertion => 7,
            Self::FocusedTest => 8,
            Self::FixedWait => 9,
            Self::ConditionalAssertion => 10,
            Self::PagePause => 11,
            Self::WaitForNavigation => 12,
            Self::NetworkIdle => 13,
            Self::ManualTextExtraction => 14,
            Self::NestedCss => 15,
            Self::Xpath => 16,
            Self::StyleClass => 17,
            Self::SkippedTest => 18,
            Self::IndexLocator => 19,
            Self::ForcedAction => 20,
            Self::ElementHandle => 21,
            Self::SelectorCall => 22,
        }
    }

    pub(super) fn severity(self) -> Severity {
        match self {
            Self::MissingAwait
            | Self::ConstantAssertion
            | Self::SwallowedAssertion
            | Self::GuardedAssertion
            | Self::UnreachableAssertion
            | Self::MissingMatcher
            | Self::UnusedLocator
            | Self::NoAssertion
            | Self::FocusedTest
            | Self::FixedWait => Severity::Error,
            Self::ConditionalAssertion
            | Self::PagePause
            | Self::WaitForNavigation
            | Self::NetworkIdle
            | Self::ManualTextExtraction
            | Self::NestedCss
            | Self::Xpath
            | Self::StyleClass
            | Self::SkippedTest => Severity::Warning,
            Self::IndexLocator | Self::ForcedAction | Self::ElementHandle | Self::SelectorCall => {
                Severity::Info
            }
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
