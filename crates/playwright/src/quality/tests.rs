//! The rules that a spec breaks, and the points that they cost.

use super::*;

fn rules_broken_by(code: &str) -> Vec<Rule> {
    let text =
        format!("test('t', async ({{ page }}) => {{ const a = page.getByRole('row'); {code} }});");
    let source = Arc::new(Source::new("a.spec.ts", text));
    let judgements = judge::calls_of(&source, &Names::of(&[Arc::clone(&source)]));
    let files = [File { calls: source.calls().unwrap(), source, judgements }];
    let graph = CallGraph::new(&files);
    let indexes = 0..files[0].calls.sites.len();
    indexes.flat_map(|index| rules::broken_by(&files[0], index, &graph)).collect()
}

#[test]
fn each_rule_tells_a_mistake_from_its_sound_twin() {
    for (rule, mistake, sound) in [
        (Rule::MissingAwait, "a.click();", "await a.click();"),
        (Rule::MissingAwait, "a.fill('x');", "list.fill('x');"),
        (Rule::FocusedTest, "test.only('u', () => {});", "test('u', () => {});"),
        (Rule::FixedWait, "await page.waitForTimeout(9);", "await page.waitForURL('/');"),
        (Rule::FixedWait, "await sleep(9);", "while (isBusy()) { await sleep(9); }"),
        (Rule::PagePause, "await page.pause();", "await player.pause();"),
        (
            Rule::NetworkIdle,
            "await page.waitForLoadState('networkidle');",
            "await page.waitForLoadState('load');",
        ),
        (
            Rule::ManualTextExtraction,
            "expect(await a.textContent()).toBe('x');",
            "await expect(a).toHaveText('x');",
        ),
        (Rule::SkippedTest, "test.skip();", "test.skip(isMobile, 'no menu');"),
        (Rule::IndexLocator, "await a.nth(2).click();", "await a.nth(row).click();"),
        (Rule::IndexLocator, "await a.first().click();", "await expect(a.first()).toBeVisible();"),
        (Rule::ForcedAction, "await a.click({ force: true });", "await a.click({ force: false });"),
        (Rule::ElementHandle, "await page.$('p');", "await $('p');"),
        (Rule::SelectorCall, "await page.click('p');", "await page.locator('p').click();"),
    ] {
        assert_eq!(rules_broken_by(mistake), [rule], "{mistake}");
        assert_eq!(rules_broken_by(sound), [], "{sound}");
    }
}

#[test]
fn a_selector_is_brittle_where_it_spells_out_the_markup() {
    for (selector, rule) in [
        ("//div/p", Some(Rule::Xpath)),
        ("main > ul li", Some(Rule::NestedCss)),
        ("main li, nav li", None),
        ("li[title='one two three']", None),
        ("text=one two three", None),
        (".MuiButton-root", Some(Rule::StyleClass)),
        ("li:nth-child(2)", Some(Rule::IndexLocator)),
    ] {
        assert_eq!(selectors::rule_broken_by(selector), rule, "{selector}");
    }
}

#[test]
fn the_score_follows_the_formula_of_the_manual() {
    let finding = |rule: Rule, is_reached| Finding {
        rule,
        severity: rule.severity(),
        file: String::new(),
        line: 1,
        code: String::new(),
        remedy: rule.remedy(),
        is_reached,
    };
    for (asserting_pct, semantic_pct, findings, score) in [
        (100.0, None, vec![], 100),
        (50.0, None, vec![], 50),
        (0.0, Some(100.0), vec![], 0),
        (100.0, Some(50.0), vec![], 80),
        (100.0, None, vec![finding(Rule::FixedWait, true)], 82),
        (100.0, None, vec![finding(Rule::SkippedTest, true)], 91),
        (100.0, None, vec![finding(Rule::IndexLocator, true)], 97),
        (100.0, None, vec![finding(Rule::FixedWait, false)], 97),
        (100.0, None, vec![finding(Rule::FixedWait, true); 10], 52),
    ] {
        assert_eq!(points(asserting_pct, semantic_pct, &findings), score, "{findings:?}");
    }
}
