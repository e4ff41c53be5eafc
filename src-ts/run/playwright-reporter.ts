// Added to the project's own reporters. It writes the shape of Playwright's JSON report, with every step.
// That reporter cannot be used: naming its file would also redirect a JSON reporter of the project's.
import fs from 'node:fs';
import type {
  FullConfig,
  FullResult,
  Reporter,
  Suite,
  TestCase,
  TestError,
  TestResult,
  TestStep,
} from '@playwright/test/reporter';

const MOST_STEPS = 300;
const MOST_CHARS = 10_000;

const errorOf = ({ message, value, location }: TestError): object => ({ message, value, location });

const stepOf = (step: TestStep & { subtitle?: string }): object => ({
  title: step.title,
  subtitle: step.subtitle,
  category: step.category,
  error: step.error && {},
  steps: step.steps.slice(-MOST_STEPS).map(stepOf),
});

const resultOf = ({ status, duration, errors, attachments, steps }: TestResult): object => ({
  status,
  duration,
  errors: errors.map(errorOf),
  steps: status === 'passed' ? [] : steps.slice(-MOST_STEPS).map(stepOf),
  attachments: attachments.map(({ name, path, body }) => ({
    name,
    path,
    body: name === 'mcp-diagnostics' ? body?.toString('base64') : undefined,
  })),
});

function specOf(test: TestCase): object {
  const [, project, , ...titles] = test.titlePath();
  const results = test.results.map(resultOf);
  return {
    id: test.id,
    title: titles.filter(Boolean).join(' › '),
    ...test.location,
    tests: [{ projectId: project, projectName: project, status: test.outcome(), results }],
  };
}

/** Half of a surrogate pair would make the JSON unreadable. */
const wellFormed = (key: string, value: unknown): unknown =>
  typeof value === 'string' && key !== 'body'
    ? Buffer.from(value.slice(0, MOST_CHARS)).toString()
    : value;

export default class ResultsReporter implements Reporter {
  #reporter: FullConfig['reporter'] = [];
  #suite?: Suite;
  readonly #errors: object[] = [];

  printsToStdio(): boolean {
    return false;
  }

  onBegin(config: FullConfig, suite: Suite): void {
    this.#reporter = config.reporter;
    this.#suite = suite;
  }

  onError(error: TestError): void {
    this.#errors.push(errorOf(error));
  }

  onEnd({ status }: FullResult): void {
    const report = {
      status,
      config: { reporter: this.#reporter.map(([name]) => [name]) },
      suites: [{ specs: this.#suite?.allTests().map(specOf) }],
      errors: this.#errors,
    };
    fs.writeFileSync(
      process.env.AUTOMATION_COVERAGE_RESULTS ?? '',
      JSON.stringify(report, wellFormed),
    );
  }
}
