//! For each operator, code and the edits that it makes of it. Edits stand between ` ; `, in any order.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod support;

use acm_faults::Kind;
use acm_source::Source;

use self::support::{all_faults, edit_of};

/// Each case is the body of a function. One that starts with `ts ` is TypeScript.
fn check(kind: Kind, cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        let (path, body) = body.strip_prefix("ts ").map_or(("a.js", *body), |body| ("a.ts", body));
        let text = format!(
            "import {{ own, OwnError }} from './own';\nasync function f(a, b) {{ {body} }}"
        );
        let source = Source::new(path, text);
        let mut found: Vec<String> =
            all_faults(&source).iter().filter(|it| it.kind == kind).map(edit_of).collect();
        let mut expected: Vec<&str> = expected.split(" ; ").filter(|it| !it.is_empty()).collect();
        found.sort();
        expected.sort_unstable();
        assert_eq!(found, expected, "{body}");
    }
}

#[test]
fn boundary() {
    check(
        Kind::Boundary,
        &[
            ("return a < b", "a < b → a <= b"),
            ("return a > 18", "a > 18 → a >= 18 ; a > 18 → a > 19"),
            ("return 18 <= a", "18 <= a → 18 < a ; 18 <= a → 17 <= a"),
            ("return (a) /* < */ < (b)", "(a) /* < */ < (b) → (a) <= (b)"),
            ("return a >= 0", "a >= 0 → a > 0"),
            ("return a.length > 0 && a.indexOf(b) > -1", ""),
            ("return a > b ? a : b", ""),
            ("if (a < 0) a = 0", ""),
            ("if (a > b) [a, b] = [b, a]", ""),
            ("if (a > b) return b; return a", ""),
            ("if (a > b) return b; return 0", "a > b → a >= b"),
            ("for (let i = 0; i < a.length; i++) b(i)", ""),
            ("const n = a.length - 1; for (let i = 0; i < n && b; i++) b(a[i])", ""),
            ("for (let i = 0; i < a; i++) b(i)", "i < a → i <= a"),
            ("if (a < 1) a = 0", "a < 1 → a <= 1"),
            ("if (!b || a.id > b.id) own(a)", ""),
            ("if (!b || a.age > b.limit) own(a)", "a.age > b.limit → a.age >= b.limit"),
            ("return Date.now() > a", ""),
        ],
    );
}

#[test]
fn comparison() {
    check(
        Kind::Comparison,
        &[
            ("return a === b", "a === b → a !== b"),
            ("return a != null", "a != null → a == null"),
            ("return typeof Blob !== 'undefined'", ""),
        ],
    );
}

#[test]
fn arithmetic() {
    check(
        Kind::Arithmetic,
        &[
            ("return (a + b) % 2", "a + b → a - b ; (a + b) % 2 → (a + b) * 2"),
            ("a *= b; b.n++; return -a", "a *= b → a /= b ; b.n++ → b.n-- ; -a → +a"),
            ("a ??= b; b += 'x'", "a ??= b → a = b ; b += 'x' → b = 'x'"),
            ("return [a + 'px', 60 * 1000, a | 0, -1]", ""),
            ("for (let i = 0; i < a; i++) b(); while (a > 0) a -= 1", ""),
            ("return a.sort((x, y) => x - y)", ""),
        ],
    );
}

#[test]
fn number() {
    check(Kind::Number, &[("return a[0] - 1", "0 → 1 ; 1 → 2"), ("return a / 1000 + 2 * 3", "")]);
}

#[test]
fn condition() {
    check(
        Kind::Condition,
        &[
            ("if (a) b()", "a → true ; a → false"),
            ("return a ? 1 : 2", "a → true ; a → false"),
            ("return a.has(b)", "a.has(b) → true ; a.has(b) → false"),
            ("while (a()) b()", "a() → false"),
            ("for (const x of a) b(x)", "a → []"),
            ("switch (a) { case 1: b(); case 2: default: own() }", "1 → Symbol()"),
            ("return <p>{a && <B />}</p>", "a → true"),
            ("if (a.length > 0) b()", "a.length > 0 → false ; a.length > 0 → true"),
            ("if (a.length > 0) a.forEach(b)", "a.length > 0 → false"),
            ("if (!a || !a.length) return []; return a.filter(b).map(b)", ""),
            (
                "if (!a || !a.length) return true; return a.every(b)",
                "a.every(b) → false ; a.every(b) → true",
            ),
            (
                "if (!a || !a.length) return true; return b",
                "!a || !a.length → false ; !a || !a.length → true",
            ),
            ("if (!a) return 0; b()", "!a → true ; !a → false"),
            ("const c = {}; if (a.b) c.b = a.b; return c", ""),
            ("if (a.b) own.b = a.b", "a.b → false ; a.b → true"),
            ("if (!a) a = true", ""),
            ("if (a !== null) { clearTimeout(a); a = null }", ""),
            ("if (Array.isArray(a)) return a[0]; b()", "Array.isArray(a) → true"),
            ("if (own(a)) return a[0]; b()", "own(a) → true ; own(a) → false"),
            ("if (a === 0) return []; b()", "a === 0 → true"),
            ("if (a === 0) return 1; b()", "a === 0 → true ; a === 0 → false"),
            ("return <p>{a && <i><b>{a}</b></i>}</p>", ""),
            ("return { ...(a && { a }) }", ""),
            ("if (typeof a !== 'number') a = Number(a)", ""),
        ],
    );
}

#[test]
fn operand() {
    check(
        Kind::Operand,
        &[
            ("if (a || b) own()", "a → false ; b → false ; a || b → a && b"),
            ("if (a && b && own) own()", "a → true ; b → true ; own → true"),
            ("if (a && (b || own)) own()", "a → true ; b || own → true ; b → false ; own → false"),
            ("if (a && a.b) own()", "a → true ; a.b → true ; a && a.b → a || a.b"),
            ("ts if (a && a.b) own()", "a.b → true ; a && a.b → a || a.b"),
            ("ts if (typeof a === 'object' && a !== null && 'n' in a && a.n) own()", "a.n → true"),
            (
                "ts if (typeof a === 'object' && a !== null && b) own()",
                "typeof a === 'object' → true ; a !== null → true ; b → true",
            ),
            (
                "ts return (c: any) => { if (c && c.n && b) own() }",
                "c → true ; c.n → true ; b → true",
            ),
            ("ts if (a && b && own) a()", "b → true ; own → true"),
            (
                "if (a) return; a = own(); if (!a && b && own) own()",
                "!a → true ; b → true ; own → true",
            ),
            ("if (typeof Blob !== 'undefined' && a && b) own()", "a → true ; b → true"),
            ("if (a && a !== '') own()", "a → true"),
            ("if (b || !a.length) return []; return a.map(own)", "b → false"),
            (
                "if (!a || a.roles.length === 0) return true; return a.roles.includes(b)",
                "!a → false ; !a || a.roles.length === 0 → !a && a.roles.length === 0 ; a.roles.length === 0 → false",
            ),
            ("return a || 'none'", ""),
            ("if (!a && b && own) a = true", "b → true ; own → true"),
        ],
    );
}

#[test]
fn fallback() {
    check(
        Kind::Fallback,
        &[
            ("return a ?? 10", "a → undefined ; 10 → 11 ; a ?? 10 → a || 10"),
            (
                "return a.admin || a.owner",
                "a.admin → undefined ; a.owner → 'wrong' ; a.owner → false",
            ),
            ("const { size = 5 } = a; return size", "5 → 6"),
            ("return a ?? []", "a → undefined"),
        ],
    );
}

#[test]
fn optional_chain() {
    check(
        Kind::OptionalChain,
        &[
            ("return a?.b?.[0].c?.()", "a?.b?.[0].c?.() → a.b[0].c()"),
            ("return [a?.b, a?.c]", "a?.b → a.b"),
            ("if (a) return a?.b; b.current?.focus()", ""),
            ("ts return own?.b", ""),
            ("ts return a.find(b)?.id", "a.find(b)?.id → a.find(b).id"),
            ("ts return (c?: C) => c?.id", "c?.id → c.id"),
        ],
    );
}

#[test]
fn value() {
    check(
        Kind::Value,
        &[
            ("return a.name", "a.name → 'wrong'"),
            ("return -1", "-1 → -2"),
            ("return a.map(b)", "a.map(b) → []"),
            ("return a ? 'x' : undefined", "'x' → 'wrong'"),
            (
                "const limit = 60 * 1000; let on = false, name = ''; name = b; own(limit, on, name)",
                "60 * 1000 → (60 * 1000) + 1 ; false → true",
            ),
            ("const router = Router(); return router", ""),
            ("return () => {}", ""),
            ("return a ? 1 : -1", ""),
        ],
    );
}

#[test]
fn member() {
    check(
        Kind::Member,
        &[(
            "return { a, n: 1, ...b, deep: { on: true }, f() {} }",
            "a → a: 'wrong' ; 1 → 2 ; b → {} ; true → false",
        )],
    );
}

#[test]
fn element() {
    check(
        Kind::Element,
        &[
            ("return ['x', a, ...b]", "'x' → 'wrong' ; a → ...[] ; b → []"),
            ("useEffect(() => {}, [a, b])", ""),
        ],
    );
}

#[test]
fn argument() {
    check(
        Kind::Argument,
        &[
            ("own(a, 'x', () => {}, null)", "a → undefined ; 'x' → 'wrong'"),
            ("return parseInt(a, 10)", "10 → 11"),
            ("return a.slice(b, own)", "own → undefined"),
            ("setTimeout(() => {}, 500); return JSON.stringify(a, null, 2)", ""),
            ("return require('x')", ""),
            ("return isNil(a)", ""),
            ("ts const { t } = useTranslation(); return own(t, a)", "a → undefined"),
            ("if (own(a)) return", ""),
            ("return (req) => own(req)", ""),
        ],
    );
}

#[test]
fn text() {
    check(
        Kind::Text,
        &[
            ("return `${a}/${b}`", "a → '' ; b → ''"),
            ("return a + '/' + b", "a → '' ; '/' → '' ; b → ''"),
            ("return own`${a}`", ""),
        ],
    );
}

#[test]
fn regex() {
    let edits = |from: &str, all: &[&str]| {
        all.iter().map(|to| format!("{from} → {to}")).collect::<Vec<_>>().join(" ; ")
    };
    check(
        Kind::Regex,
        &[
            (
                "return /^[a-z]+$/i.test(a)",
                &edits(
                    "/^[a-z]+$/i",
                    &["/[a-z]+$/i", "/^[^a-z]+$/i", "/^[a-z]$/i", "/^[a-z]+/i", "/^[a-z]+$/"],
                ),
            ),
            (r"return a.replace(/\s+/g, '-')", &edits(r"/\s+/g", &[r"/\S+/g", r"/\s/g", r"/\s+/"])),
            (r"return a.match(/^(.+)-\s*-(.*)$/)", r"/^(.+)-\s*-(.*)$/ → /^(.+)-\s-(.*)$/"),
            (r"return /\d+/.test(a)", r"/\d+/ → /\D+/"),
            (
                "return /x(?:a|b)(?!é)/.test(a)",
                &edits("/x(?:a|b)(?!é)/", &["/x(?:b)(?!é)/", "/x(?:a)(?!é)/", "/x(?:a|b)(?=é)/"]),
            ),
            (r"return /^/.test(a) && /[\]/]/.test(b)", r"/[\]/]/ → /[^\]/]/"),
        ],
    );
}

#[test]
fn statement() {
    check(
        Kind::Statement,
        &[
            (
                "await a.save(); b.n = 1; delete b.m",
                "await a.save() → undefined ; b.n = 1 → undefined ; delete b.m → undefined",
            ),
            ("if (a) return; b()", "a → false ; b() → undefined"),
            ("if (a) { own(); return } b()", "own() → undefined ; return → {} ; b() → undefined"),
            ("switch (a) { case 1: break; default: b() }", "break; → {} ; b() → undefined"),
            ("a.forEach((x) => { b(x) })", "b(x) → undefined"),
            ("a.preventDefault()", ""),
            ("if (a) { own(); return } if (b) b()", "own() → undefined ; b() → undefined"),
            (
                "ts class C { a: A; b?: B; constructor(o: O) { this.a = o.a; this.b = o.b } }",
                "this.b = o.b → undefined",
            ),
            ("let c; c = undefined; a = undefined; return c", "a = undefined → undefined"),
        ],
    );
}

#[test]
fn wrapper() {
    check(
        Kind::Wrapper,
        &[
            ("return encodeURIComponent(a)", "encodeURIComponent(a) → a"),
            ("return own(a + b).c", "own(a + b) → (a + b)"),
            ("return Math.min(a, 9)", "Math.min(a, 9) → a ; Math.min(a, 9) → 9"),
            ("return [...new Set(a)]", "new Set(a) → a"),
            ("return [Number(a), Number(b.count)]", "Number(a) → a"),
            ("own(a); if (own(a)) return String(b)", ""),
        ],
    );
}

#[test]
fn chain_link() {
    check(
        Kind::ChainLink,
        &[
            ("return a.filter(b).map(own)?.sort()", ".filter(b) → ; ?.sort() →"),
            ("return a('rows').where('id', b).first()", ".where('id', b) →"),
            ("return own.filter(a, b)", ""),
        ],
    );
}

#[test]
fn twin() {
    check(
        Kind::Twin,
        &[
            ("return Math.floor(a) + a.some(b)", "floor → ceil ; some → every"),
            ("return a.max(b) + a.replaceAll(/x/g, b)", ""),
        ],
    );
}

#[test]
fn lost_await() {
    check(
        Kind::Await,
        &[
            ("await a(); return await b()", "await a() → a()"),
            ("try { return await a() } catch {}", "await a() → a()"),
            ("const c = await a(); return c.d", "await a() → a()"),
            ("ts const c = await a(); return c.d", ""),
        ],
    );
}

#[test]
fn throw() {
    check(
        Kind::Throw,
        &[
            ("if (!a) throw new RangeError('No a')", "!a → false"),
            ("throw new OwnError('No a')", "throw new OwnError('No a') → {} ; OwnError → Error"),
            ("try { a() } catch (error) { throw error }", "error → new Error('wrong')"),
        ],
    );
}

#[test]
fn response() {
    check(
        Kind::Response,
        &[
            ("res.status(201).json(a)", "201 → 200 ; a → 'wrong'"),
            ("res.status(400).json({ error: 'No name given' })", "400 → 200"),
            ("next(a)", "a → undefined"),
        ],
    );
}

#[test]
fn middleware() {
    check(
        Kind::Middleware,
        &[(
            "router.get('/', own(a), rateLimit(), (req, res) => {})",
            "own(a) → (...all) => all[2]()",
        )],
    );
}

#[test]
fn markup() {
    check(
        Kind::Markup,
        &[(
            "return <A key={a} title=\"T\" rows={b} n={-3}>Hi {a}<B />&nbsp;<CloseIcon>{b}</CloseIcon></A>",
            "<A key={a} title=\"T\" rows={b} n={-3}>Hi {a}<B />&nbsp;<CloseIcon>{b}</… → <></> ; title=\"T\" → ; b → undefined ; Hi → ; a → null ; <B /> → <></>",
        )],
    );
}

#[test]
fn a_prop_that_turns_something_off() {
    check(
        Kind::Markup,
        &[(
            "own(<A paging={false} isOpen={false} hideTitle={false} />, <i draggable={false} />)",
            "false → undefined",
        )],
    );
}

#[test]
fn first_only() {
    check(
        Kind::FirstOnly,
        &[
            ("a.forEach((name, i) => own(name, b[i]))", "i → 0"),
            ("for (let i = 0; i < a; i++) own(b[i], b[a])", "i → 0"),
            ("for (const row of a) own(row)", "a → Array.from(a).slice(0, 1)"),
            ("return a.includes('admin')", "includes → slice(0, 1).includes"),
            (
                "return a?.some(b) || a.every(b)",
                "some → slice(0, 1).some ; every → slice(0, 1).every",
            ),
            ("Object.keys(a).forEach(own)", "forEach → slice(0, 1).forEach"),
            ("a.forEach(own); return a.find({ id: b })", ""),
            ("const all = ['x', 'y']; return all.includes(a) || a.trim().includes(b)", ""),
            ("for await (const row of a) own(row)", ""),
        ],
    );
}

#[test]
fn dependency() {
    check(
        Kind::Dependency,
        &[
            (
                "const [n, setN] = useState(0); useEffect(() => setN(a.id), [a.id, n, setN])",
                "a.id → ...[] ; n → ...[]",
            ),
            ("const t = useText(); return useMemo(() => b(t), [b, t, own])", ""),
            ("own(() => a, [a])", ""),
        ],
    );
}

#[test]
fn what_the_next_step_does_anyway() {
    check(
        Kind::ChainLink,
        &[("return a.slice().map(b)", ""), ("return a.slice().pop()", ".slice() →")],
    );
    check(
        Kind::Operand,
        &[
            ("while (b < a.length && a[b] === '-') own()", "a[b] === '-' → true"),
            ("while (b > 0 && a[b - 1] === '-') own()", "a[b - 1] === '-' → true"),
        ],
    );
}

#[test]
fn recursion() {
    check(
        Kind::Recursion,
        &[
            ("return { ...a, in: f(a.in, b) }", "f(a.in, b) → a.in"),
            ("return a.flatMap(f)", "f → (it) => it"),
            ("class A { go(n) { return [this.go(n.next, b)]; } }", "this.go(n.next, b) → n.next"),
            ("await f(a.next); return own(a, b)", ""),
        ],
    );
}

#[test]
fn a_missed_operand_stands_for_the_faults_inside_it() {
    let source = Source::new("a.js", "if (a.startsWith('x') || b > 2) go()".to_owned());
    let faults = all_faults(&source);
    let swallowed_by = |edit: &str| -> Vec<String> {
        let outer = faults.iter().find(|it| edit_of(it) == edit).unwrap();
        let inner = faults.iter().filter(|it| outer.swallows(it) && it.kind != Kind::Operand);
        inner.map(edit_of).collect()
    };
    assert_eq!(
        swallowed_by("a.startsWith('x') → false"),
        ["startsWith → endsWith", "'x' → 'wrong'"]
    );
    assert_eq!(swallowed_by("b > 2 → false"), ["b > 2 → b >= 2", "b > 2 → b > 3"]);
}
