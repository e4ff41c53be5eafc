//! What gets no fault, and what only looks like it.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod support;

use acm_source::{Source, Span};

use self::support::{all_faults, edit_of};

/// The edits that lie between `«` and `»`.
fn edits_in(marked: &str) -> Vec<String> {
    let (start, end) = (marked.find('«').unwrap(), marked.find('»').unwrap() - '«'.len_utf8());
    let source = Source::new("a.tsx", marked.replace(['«', '»'], ""));
    let faults = all_faults(&source);
    let inside = faults
        .iter()
        .filter(|it| Span::new(start as u32, end as u32).contains_inclusive(it.edit.span));
    inside.map(edit_of).collect()
}

#[test]
fn logging_telemetry_styling_and_wording_have_no_fault() {
    let cases = [
        "«console.warn(a + 1)»",
        "«if (a > 1) { console.warn(1) } else for (const x of a) console.debug(x)»",
        "import pino from 'pino'; const out = pino(); «out.flush(a)»",
        "const say = require('debug')('x'); «say(a)»",
        "import { LoggerService } from 'b'; function f(out: LoggerService) { «out.info(a)»; }",
        "import { Logger } from 'winston'; type O = { out: Logger }; function f({ out }: O) { «out.info(a)»; }",
        "import { Logger } from 'winston'; class A { constructor(private out: Logger) {} f() { «this.out.info(a)»; } }",
        "import { Logger } from 'winston'; function f(out: Logger) { g(«out, { out }»); }",
        "import { coreServices } from 'b'; f({ deps: { out: coreServices.logger }, init({ out }) { «out.info(a)»; } })",
        "import { useAnalytics } from 'b'; const sink = useAnalytics(); «sink.send(a)»",
        "function f(ctx) { «ctx.logger?.child({}).warn(a)»; }",
        "function note(text) { console.warn(text); } «note(a)»",
        "function f() { «const start = Date.now() - a; let n = 0; n += a;» console.log(start, n); return b; }",
        "function save(order) { «console.log('Saving', order.id)»; put(order); }",
        "«console.warn(`Left ${a + 1}`,» purge(a))",
        "import { inspect } from 'node:util'; const pad = (n) => `0${n}`; «console.warn(inspect(a), pad(a))»",
        "import chalk from 'chalk'; «console.warn(chalk.red(a + 1))»",
        "function check(name) { throw new Error(`No ${name}`); } check(«'id'»)",
        "const a = <B «className={b ? 'x' : 'y'} sx={{ m: 1 }} slots={{ rootStyle: b }}» />",
        "import { Box } from '@mui/material'; «const w = a * 2; const b = <Box width={w} />»",
        "import { makeStyles } from '@mui/styles'; «const useS = makeStyles({ a: 1 }); useS(a)»",
        "import { useTheme } from '@mui/material'; const theme = useTheme(); export const a = «shade(theme, b)»",
        "export const A = ({ «width = '100%'» }) => <p style={{ width }} />",
        "const Icon = find(a); export const b = <Icon «fontSize={a}» />",
        "import cx from 'clsx'; «export const a = cx(b && 'on')»",
        "«const a: React.CSSProperties = { top: 1 }»",
        "class E extends Error { constructor() { «super(`It is ${a}`)»; } }",
        "import { z } from 'zod'; export const a = z.string().min(1, «'Give a name'»)",
        "import { z } from 'zod'; export const a = z.string().refine(isName, { message: «'Give a name'» })",
        "export const a = { type: 'string', «description: 'The name'» }",
        "«module.exports = { a }; exports.a = a»",
        "«if (import.meta.vitest) { it('a', b) }»",
    ];
    for text in cases {
        assert_eq!(edits_in(text), [""; 0], "{text}");
    }
}

#[test]
fn a_name_alone_silences_nothing() {
    let cases = [
        "function f(log) { «log.push(a)»; }",
        "function f(log) { return «log.error(a)»; }",
        "const log = { info(x) { save(x); } }; «log.info(a)»",
        "function f(console) { «console.save(a)»; }",
        "import { log } from './journal'; «log(a)»",
        "function f(meter) { «meter.charge(a)»; }",
        "export const style = «a + 1»",
        "export const a = { style: «'currency'» }",
        "import { Badge } from './Badge'; const a = <Badge color={«b»} />",
        "import { trace } from '@opentelemetry/api'; trace.getTracer('x').startActiveSpan('y', () => { «save(a)»; })",
        "const n = «purge(a)»; console.log(n)",
        "async function f() { console.log(«await save(a)»); }",
        "import { HttpError } from './e'; throw new HttpError(«'E_GONE'», 404)",
        "export const a = { description: «'The name'» }",
        "export const a = { type: 'invoice', description: «'Please pay'» }",
        "export const a = { type: 'string', description: `Pay ${«b * 2»} now` }",
        "import { z } from 'zod'; export const a = z.string().startsWith(«'Dear '»)",
        "const span = make(); «span.setAttribute('href', a)»",
        "import chalk from 'chalk'; export const a = chalk.red(«b * 2»)",
        "import { Label } from '@mui/material'; const a = <Label direction={«b.order»} />",
        "import { Day } from 'intl'; const a = <Day dateStyle={«b ? 'long' : 'short'»} />",
    ];
    for text in cases {
        assert!(!edits_in(text).is_empty(), "{text}");
    }
}

#[test]
fn work_in_a_log_and_what_a_program_prints_have_faults() {
    let cases = [
        "console.warn('Purged', purge(rows, «days - 30»))",
        "console.warn(`Left ${«a && purge(b)»}`)",
        "console.warn({ left: «rows.splice(2)».length })",
        "function f(ctx) { ctx.logger.info('Next', «++count»); }",
        "throw new Error(`No luck: ${rollBack(«a - 1»)}`)",
        "import * as Sentry from '@sentry/node'; «Sentry.withScope(work)»",
        "export function report(rows) { const sum = «rows[0] + rows[1]»; console.log(`Total ${sum}`); close(); }",
        "export function report(sum) { «console.log('Total', sum)»; }",
        "function run() { console.log(«a + b»); return 0; }",
        "function run() { console.log(«a + b»); return b; } run(process.argv)",
    ];
    for text in cases {
        assert!(!edits_in(text).is_empty(), "{text}");
    }
}
